"""`--propensity` in learning: a row that was unlikely to get its action stands for those that did not."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import Warn, counted, quoted
from bayescost_cli.inputs.truth import Truth

_NEVER_CAPPED = 20
_DEVIATIONS = 4
_NEGLIGIBLE_SHARE = 0.05


def reaches(
    propensities: Floats, actions: Indices, teaches: Mask, truth: Truth, by_action: bool, warn: Warn
) -> Floats:
    """The factors for the weights of the rows that teach. All arrays are of the rows that were decided.

    They average 1; `by_action`, within each action, so that a plain 90 to 10 split changes no weight.
    """
    factors = np.ones(len(teaches))
    if not by_action and teaches.all():  # nothing is hidden, so weights would only add noise
        return factors
    for action in np.unique(actions[teaches]).tolist():
        _check_count(1 / propensities[actions == action], len(actions), truth.actions.names[action], warn)
    found = 1 / propensities[teaches]
    kinds = np.unique(actions[teaches] * by_action, return_inverse=True)[1]
    sizes = np.bincount(kinds)
    # A little bias for much less noise (Ionides, 2008). The floor spares a table of a few rows.
    most = np.maximum(len(actions) / np.sqrt(sizes), _NEVER_CAPPED)[kinds]
    if cut := int(np.count_nonzero(found > most)):
        warn(f"the propensity is so small in {counted(cut, 'row')} that the model caps the weight")
    found = np.minimum(found, most)
    factors[teaches] = (found / (np.bincount(kinds, found) / sizes)[kinds]).round(12)
    return factors


def _check_count(found: Floats, rows: int, action: str, warn: Warn) -> None:
    share = found.sum() / rows
    chance = _DEVIATIONS * np.sqrt(found @ (found - 1) / share) / rows
    if abs(share - 1) > max(chance, _NEGLIGIBLE_SHARE):
        cause = "too small" if share > 1 else "too large, or the model can only guess at the other rows"
        stand = f"the rows that got {quoted(action)} stand for {percent(share)} of all"
        warn(f"by their propensities, {stand}: those are {cause}")
