"""Learning what each action does to the outcome, and whether it pays to choose each row's action.

Effects are far smaller than what drives the outcome. So the usual model is fitted first, blind to the
actions, and the effects are learnt from what it leaves unexplained, each kind only if the rows bear it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri
from threadpoolctl import threadpool_limits

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.models.estimator import Effect, Estimator
from bayescost_cli.models.fitting.contrasts import ContrastFit, contrasts, learn_lines, learn_trees
from bayescost_cli.models.fitting.folds import FoldKeys, Folds
from bayescost_cli.models.fitting.methods import Fit, Progress
from bayescost_cli.models.fitting.sample import Amounts, Outcomes, Pieces, Sample
from bayescost_cli.models.fitting.stack import Form, Stack, fit_stack, own
from bayescost_cli.models.model import Method

_FALSE_ALARMS = 0.03  # for each kind of effect
# Of total held-out log loss, for effects that depend on the features. Actions that are known to have
# an effect hardly ever have the same on everyone, so those need less proof.
_LEAST_GAIN = {False: 4.0, True: 1.0}
_MOST_CONTRASTS_FOR_TREES = 24
_STANDARD_ERRORS = 1.96


@dataclass(frozen=True)
class Targeting:
    action: int  # the best for all rows alike
    share: float  # of the class under that action, or the mean amount
    gain: float  # in that, from giving each row its own best
    interval: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Effects:
    effects: tuple[Effect, ...]
    held_out: Floats  # (action, class, row) scores
    differ: bool  # whether the actions were found to change the outcome at all
    targeting: list[Targeting]  # by class


def fit_effects(
    shared: Fit,
    matrix: Floats,
    outcomes: Outcomes,
    names: Sequence[str],
    taken: Indices,
    fold_keys: FoldKeys,
    seed: int,
    progress: Progress,
) -> Effects:
    """The weights must make the actions independent of the rows, as a plain experiment's are."""
    assert shared.held_out is not None
    model, scores = shared.model, shared.held_out.copy()
    scores[:, ~shared.judged] = model.log_posteriors(matrix[~shared.judged])
    if isinstance(outcomes, Amounts):
        outcomes = replace(outcomes, dispersion=outcomes.dispersion_around(scores))
    else:
        scores -= scores.mean(axis=0)
    pieces = Pieces.of(matrix.T, outcomes)
    scores = scores[:, pieces.rows]
    taken, fold_keys = taken[pieces.rows], fold_keys.select(pieces.rows)
    weights = pieces.outcomes.with_mean_weight_one().weights
    outcomes = replace(pieces.outcomes, weights=weights / np.mean(weights**2))  # uneven ones prove less
    sample = Sample(model.features, model.scaling.apply(matrix[pieces.rows]), outcomes)
    folds, count = Folds.deal(outcomes, seed, fold_keys), len(names)

    progress(task := "Fitting the actions' effects")
    with threadpool_limits(1):
        form, stack = _levels(scores, outcomes, taken, count)
        wanted = list(contrasts(own(stack.scores(scores, form), taken), outcomes, taken))
        members = [] if model.method is Method.BOOSTING else [learn_lines(sample, wanted, count, folds)]
        has_few_contrasts = len(wanted) <= _MOST_CONTRASTS_FOR_TREES
        if model.method is Method.BOOSTING or (model.method is Method.AUTO and has_few_contrasts):
            members.append(learn_trees(sample, wanted, count, folds, seed, lambda: progress(task)))
        fuller = replace(form, members=[member.held_out for member in members])
        better = fit_stack(scores, outcomes, taken, count, fuller)
        if better.loss < stack.loss - _LEAST_GAIN[form.differs]:
            form, stack = fuller, better
        held_out = stack.scores(scores, form)
        for train, held in folds:
            part = fit_stack(
                scores[:, train], outcomes.select(train), taken[train], count, form.select(train)
            )
            held_out[:, :, held] = part.scores(scores[:, held], form.select(held))

    judged = folds.judged
    chances = np.stack([outcomes.expected(each[:, judged]) for each in held_out], axis=1)
    log = outcomes.select(judged), taken[judged], fold_keys.select(judged).groups
    return Effects(
        tuple(_effect(name, action, stack, members) for action, name in enumerate(names)),
        held_out[..., pieces.firsts],
        form.differs,
        [_judge_targeting(each, label, *log) for label, each in enumerate(chances)],
    )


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
    return Effect(name, float(stack.scales[action]), Estimator(intercepts, terms))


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
    return Targeting(best, float(values[best] @ weights), gain, (gain - reach, gain + reach))
