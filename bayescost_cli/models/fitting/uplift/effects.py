"""From a model that is blind to the actions to one with an effect for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri
from threadpoolctl import threadpool_limits

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.models.effect import Effect
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.folds import Folds, Ties
from bayescost_cli.models.fitting.methods import Fit, Progress
from bayescost_cli.models.fitting.repeats import Pieces
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.fitting.uplift.contrasts import Contrast, Member, contrasts
from bayescost_cli.models.fitting.uplift.lines import learn_lines
from bayescost_cli.models.fitting.uplift.stack import Form, Stack, fit_stack, own
from bayescost_cli.models.fitting.uplift.targeting import Targeting, judge_targeting
from bayescost_cli.models.fitting.uplift.trees import learn_trees
from bayescost_cli.models.model import Method
from bayescost_cli.rule.posteriors import bayes

_FALSE_ALARMS = 0.03  # for each kind of effect
# Of total held-out log loss, for effects that depend on the features. Actions that are known to have
# an effect hardly ever have the same on everyone, so those need less proof.
_LEAST_GAIN = {False: 4.0, True: 1.0}
_MOST_CONTRASTS_FOR_TREES = 24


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
    ties: Ties,
    seed: int,
    progress: Progress,
) -> Effects:
    """The weights must make the actions independent of the rows, as a plain experiment's are."""
    assert shared.held_out is not None
    model, scores = shared.model, shared.held_out.copy()
    scores[:, ~shared.judged] = model.log_posteriors(matrix[~shared.judged])
    pieces = Pieces.of(matrix.T, outcomes)
    scores, taken, ties = (
        (scores - scores.mean(axis=0))[:, pieces.rows],
        taken[pieces.rows],
        ties.select(pieces.rows),
    )
    weights = pieces.outcomes.with_mean_weight_one().weights
    outcomes = replace(pieces.outcomes, weights=weights / np.mean(weights**2))  # uneven ones prove less
    sample = Sample(model.features, model.scaling.apply(matrix[pieces.rows]), outcomes)
    folds, count = Folds.deal(outcomes, seed, ties), len(names)

    progress(task := "Fitting the actions' effects")
    with threadpool_limits(1):
        form, stack = _levels(scores, outcomes, taken, count)
        wanted = list(contrasts(own(stack.scores(scores, form), taken), outcomes, taken))
        members = _members(model.method, sample, wanted, count, folds, seed, lambda: progress(task))
        fuller = replace(form, members=[member.held_out for member in members])
        if (better := fit_stack(scores, outcomes, taken, count, fuller)).loss < stack.loss - _LEAST_GAIN[
            form.differs
        ]:
            form, stack = fuller, better
        held_out = stack.scores(scores, form)
        for taught, held in folds:
            part = fit_stack(
                scores[:, taught], outcomes.select(taught), taken[taught], count, form.select(taught)
            )
            held_out[:, :, held] = part.scores(scores[:, held], form.select(held))

    judged = folds.judged
    chances = np.stack([bayes(each[:, judged])[0] for each in held_out], axis=1)
    log = outcomes.select(judged), taken[judged], ties.select(judged).groups
    return Effects(
        tuple(_effect(name, action, stack, members) for action, name in enumerate(names)),
        held_out[..., pieces.firsts],
        form.differs,
        [judge_targeting(each, label, *log) for label, each in enumerate(chances)],
    )


def _members(
    method: Method,
    sample: Sample,
    wanted: Sequence[Contrast],
    count: int,
    folds: Folds,
    seed: int,
    progress: Callable[[], None],
) -> list[Member]:
    members = [] if method is Method.BOOSTING else [learn_lines(sample, wanted, count, folds)]
    if method is Method.BOOSTING or (method is Method.AUTO and len(wanted) <= _MOST_CONTRASTS_FOR_TREES):
        members.append(learn_trees(sample, wanted, count, folds, seed, progress))
    return members


def _levels(scores: Floats, outcomes: Outcomes, actions: Indices, count: int) -> tuple[Form, Stack]:
    """Biases and then scales of the actions' own, each where the likelihood ratio is beyond chance."""
    form = Form()
    stack = fit_stack(scores, outcomes, actions, count, form)
    for change, freedom in (("biases", (count - 1) * (outcomes.classes - 1)), ("scales", count - 1)):
        fuller = Form(form.biases or change == "biases", change == "scales")
        better = fit_stack(scores, outcomes, actions, count, fuller)
        if 2 * (stack.loss - better.loss) > chdtri(freedom, _FALSE_ALARMS):
            form, stack = fuller, better
    return form, stack


def _effect(name: str, action: int, stack: Stack, members: Sequence[Member]) -> Effect:
    factors = zip(
        members, stack.factors.tolist(), strict=False
    )  # there are none if the members gain too little
    parts = [member.estimator(action, factor) for member, factor in factors if factor]
    intercepts = stack.biases[action] + sum(part.intercepts for part in parts)
    terms = tuple(term for part in parts for term in part.terms)
    return Effect(name, float(stack.scales[action]), Estimator(intercepts, terms))
