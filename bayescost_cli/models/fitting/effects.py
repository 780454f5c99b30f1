"""Learning what each action does to the outcome, and whether it pays to choose each row's action.

Effects are far smaller than what drives the outcome. So the usual model is fitted first, blind to the
actions, and the effects are learnt from what it leaves unexplained, each kind only if the rows bear it out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.listener import Listener
from bayescost_cli.models.estimator import Effect
from bayescost_cli.models.fitting.contrasts import ContrastFit, contrasts, learn_lines, learn_trees
from bayescost_cli.models.fitting.folds import FoldKeys, Folds
from bayescost_cli.models.fitting.result import Fit, Targeting
from bayescost_cli.models.fitting.sample import Amounts, Outcomes, Sample
from bayescost_cli.models.fitting.stack import Form, Stack, fit_stack, own
from bayescost_cli.models.model import AmountModel, Method

_FALSE_ALARMS = 0.03  # for each kind of effect
# Of total held-out log loss, for effects that depend on the features. Actions that are known to have
# an effect hardly ever have the same on everyone, so those need less proof.
_LEAST_GAIN = {False: 4.0, True: 1.0}
_MOST_CONTRASTS_FOR_TREES = 24
_STANDARD_ERRORS = 1.96


def fit_effects(
    shared: Fit,
    sample: Sample,
    names: Sequence[str],
    taken: Indices,
    keys: FoldKeys,
    seed: int,
    listener: Listener,
) -> Fit:
    """The weights must make the actions independent of the rows, as a plain experiment's are."""
    listener.progress("Fitting the actions' effects")
    model, outcomes, scores = shared.model, sample.outcomes, shared.held_out.copy()
    scores[:, ~shared.judged] = model.scores(sample.columns[:, ~shared.judged])
    if isinstance(outcomes, Amounts):
        outcomes = replace(outcomes, dispersion=outcomes.dispersion_around(scores))
    else:
        scores -= scores.mean(axis=0)
    weights = outcomes.with_mean_weight_one().weights
    outcomes = replace(outcomes, weights=weights / np.mean(weights**2))  # uneven ones prove less
    sample, folds, count = replace(sample, outcomes=outcomes), Folds.deal(outcomes, seed, keys), len(names)

    form, stack = _levels(scores, outcomes, taken, count)
    wanted = list(contrasts(own(stack.scores(scores, form), taken), outcomes, taken))
    members = [] if model.method is Method.BOOSTING else [learn_lines(sample, wanted, count, folds)]
    if not members or (model.method is Method.AUTO and len(wanted) <= _MOST_CONTRASTS_FOR_TREES):
        members.append(learn_trees(sample, wanted, count, folds))
    fuller = replace(form, members=[member.held_out for member in members])
    better = fit_stack(scores, outcomes, taken, count, fuller)
    if better.loss < stack.loss - _LEAST_GAIN[form.differs]:
        form, stack = fuller, better
    held_out = stack.scores(scores, form)
    for train, held in folds:
        part = fit_stack(scores[:, train], outcomes.select(train), taken[train], count, form.select(train))
        held_out[:, :, held] = part.scores(scores[:, held], form.select(held))

    chances = np.stack([outcomes.expected(each[:, folds.judged]) for each in held_out], axis=1)
    log = outcomes.select(folds.judged), taken[folds.judged], keys.select(folds.judged).groups
    targeting = [_judge_targeting(each, label, *log) for label, each in enumerate(chances) if form.differs]
    effects = tuple(_effect(name, action, stack, members) for action, name in enumerate(names))
    if isinstance(model, AmountModel):
        held_out = model.link.means(held_out)
    return Fit(replace(model, effects=effects), shared.members, held_out, shared.judged, tuple(targeting))


def _levels(scores: Floats, outcomes: Outcomes, actions: Indices, count: int) -> tuple[Form, Stack]:
    """Biases and then scales of the actions' own, each where the likelihood ratio is beyond chance."""
    form = Form()
    stack = fit_stack(scores, outcomes, actions, count, form)
    for change, freedom in (("biases", (count - 1) * max(outcomes.classes - 1, 1)), ("scales", count - 1)):
        fuller = Form(form.biases or change == "biases", change == "scales")
        better = fit_stack(scores, outcomes, actions, count, fuller)
        if 2 * (stack.loss - better.loss) > chdtri(freedom, _FALSE_ALARMS):
            form, stack = fuller, better
    return form, stack


def _effect(name: str, action: int, stack: Stack, members: Sequence[ContrastFit]) -> Effect:
    # There are no factors if the members gain too little.
    factors = zip(members, stack.factors.tolist(), strict=False)
    parts = [member.estimator(action, factor) for member, factor in factors if factor]
    intercepts = stack.biases[action] + sum(part.intercepts for part in parts)
    terms = tuple(term for part in parts for term in part.terms)
    return Effect(intercepts, terms, action=name, scale=float(stack.scales[action]))


def _judge_targeting(
    chances: Floats, label: int, outcomes: Outcomes, taken: Indices, groups: Indices | None
) -> Targeting:
    """The estimate is doubly robust, from the class's held-out (action, row) chances."""
    weights = outcomes.weights / outcomes.weights.sum()
    shares, values = np.bincount(taken, weights), chances.copy()
    surprises = outcomes.observed(label) - pick(chances, taken)
    values[taken, np.arange(len(taken))] += surprises / shares[taken]
    best = int((values @ weights).argmax())
    gains = pick(values, chances.argmax(axis=0)) - values[best]
    gain = float(gains @ weights)
    misses = weights * (gains - gain)
    by_group = misses if groups is None else np.bincount(groups, misses)
    reach = _STANDARD_ERRORS * float(np.linalg.norm(by_group))
    return Targeting(best, float(values[best] @ weights), gain, gain - reach)
