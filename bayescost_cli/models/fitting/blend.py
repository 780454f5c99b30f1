"""The default method: several estimators, weighed by how well they do on rows that they did not see."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.fitting.calibrating import fit_calibration
from bayescost_cli.models.fitting.sample import Outcomes

_FLOOR_BELOW_RAREST_CLASS = 10.0
_STANDARD_ERRORS_TO_JOIN = 2.5  # more than 2, as the candidate's weight is fitted on the same rows
_LEAST_GAIN_TO_JOIN = 2.0  # of total log loss


def blend_floor(outcomes: Outcomes) -> float:
    """No member can outvote the others by being absurdly sure."""
    return float(outcomes.log_priors.min()) - _FLOOR_BELOW_RAREST_CLASS


def choose_members(
    regulars: Mapping[str, Floats], candidates: Mapping[str, Floats], outcomes: Outcomes
) -> list[str]:
    """By their held-out scores. A candidate must gain beyond chance, since every fitted weight adds noise."""
    outcomes = outcomes.with_mean_weight_one()

    def losses_of(scores: Sequence[Floats]) -> Floats:
        return outcomes.log_losses(fit_calibration(scores, outcomes, blend_floor(outcomes)).apply(scores))

    members = dict(regulars)
    losses = losses_of(list(members.values()))
    for name, candidate in candidates.items():
        gains = losses - losses_of([*members.values(), candidate])
        standard_error = np.sqrt(len(gains)) * gains.std()
        if gains.sum() > max(_STANDARD_ERRORS_TO_JOIN * standard_error, _LEAST_GAIN_TO_JOIN):
            members[name] = candidate
            losses -= gains
    return list(members)
