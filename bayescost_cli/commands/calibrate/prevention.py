"""Actions that prevent the outcome, as a review prevents a chargeback, so that the default label is false."""

from dataclasses import replace

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import Warn, counted, quoted
from bayescost_cli.core.tails import poisson_tail
from bayescost_cli.inputs.truth import Truth
from bayescost_cli.inputs.vocabulary import MISSING
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.rule.posteriors import bayes

_FEWEST_OUTCOMES = 10
_MOST_LEFT = 2 / 3  # of the outcomes that are due, for an action to count as preventing them
_FALSE_ALARMS = 0.002
_PARTS = (0.25, 1)  # of an action's rows, the safest first


def without_prevented(examples: Examples, scores: Floats, default: int, truth: Truth, warn: Warn) -> Examples:
    """Take the labels from the rows of each such action. `scores` are log posteriors, as (class, row).

    The yardstick is the action whose rows score safest. Leaving out the others' rows on a false alarm costs
    only precision, since the actions were chosen without knowing the outcomes.
    """
    actions = np.unique(examples.actions[examples.is_training & (examples.actions != MISSING)]).tolist()
    if len(actions) < 2:
        return examples
    risks = 1 - np.exp(scores[default])
    rows = {action: examples.is_training & (examples.actions == action) for action in actions}
    safest = min(actions, key=lambda action: risks[rows[action]].mean())
    happened = examples.labels != default
    if not _FEWEST_OUTCOMES <= happened[rows[safest]].sum() < rows[safest].sum():
        return examples
    due = _due(risks, happened, examples.weights, rows[safest])
    noise, labels = 1 / happened[rows[safest]].sum(), examples.labels.copy()
    for action in actions:
        if action != safest and _falls_short(rows[action], risks, due, happened, noise):
            labels[rows[action]] = MISSING
            name, seen = quoted(truth.actions.names[action]), happened[rows[action]]
            warn(
                f"{name} seems to prevent the outcome: {seen.sum():,} of its {counted(len(seen), 'row')} had "
                f"one, not {due[rows[action]].sum():,.0f} or more. They are left out; take it out of observed"
            )
    return replace(examples, labels=labels)


def _due(risks: Floats, happened: Mask, weights: Floats, known: Mask) -> Floats:
    """Give each row's chance of an outcome by the `known` rows. A riskier row counts as their riskiest."""
    from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration

    capped = risks.clip(1e-12, min(risks[known].max(), 1 - 1e-12))
    raw = np.log([1 - capped, capped])
    outcomes = Outcomes(happened[known].astype(np.intp), weights[known], 2)
    calibration = fit_calibration([raw[:, known]], outcomes, choose_floor(raw[:, known], outcomes))
    return np.asarray(bayes(calibration.apply([raw]))[0][1])


def _falls_short(rows: Mask, risks: Floats, due: Floats, happened: Mask, noise: float) -> bool:
    """`noise` is the relative variance of the count of outcomes that `due` was learnt from."""
    for part in _PARTS:
        chosen = rows & (risks <= np.quantile(risks[rows], part))
        expected, seen = float(due[chosen].sum()), int(happened[chosen].sum())
        step = 1 + 2 * noise * expected
        chance = poisson_tail(seen - expected, expected * step, step) if seen < _MOST_LEFT * expected else 1
        if chance < _FALSE_ALARMS:
            return True
    return False
