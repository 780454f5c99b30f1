"""What one set of decisions loses against a better one."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.inputs.cases import Decided


def regret(taken: Indices, best: Decided | None) -> Floats:
    """How many rows were not given their `best` action, and what that loses by its expected costs."""
    if best is None:
        return np.full(2, np.nan)
    differs, values, weights = (
        np.flatnonzero(taken != best.actions),
        best.cases.expected.values,
        best.cases.weights,
    )
    losses = values[taken[differs], differs] - values[best.actions[differs], differs]
    return np.array([len(differs), losses.sum() if weights is None else losses @ weights[differs]])
