"""Without scores, a constant stands in for `L`: the policy's mean cost, which is known only at the end.

The estimate is then `x − constant × g`, with `g` a row's reach less 1. These sums give its moments.
"""

from math import comb

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.intervals import MOMENTS
from bayescost_cli.report.topics.counterfactual.log import Estimate

_MIXED = [(i, j - k, k) for i, j in MOMENTS for k in range(1, j + 1)]
"""The (i, j, k) of each `Σ wⁱ xʲ gᵏ`."""


def control_sums(values: Floats, estimate: Estimate, add: Adder) -> Floats:
    """`values` are the estimate's own, or a difference from them."""
    surplus = estimate.reaches - estimate.needs
    xs, gs = (1.0, values, values * values), (1.0, surplus, surplus * surplus, surplus * surplus * surplus)
    mixed = [add.total(np.multiply(xs[j], gs[k]), i) for i, j, k in _MIXED]
    return np.stack(
        [add.total(estimate.values * estimate.needs), add.total(estimate.reaches), *mixed], axis=-1
    )


def controlled(moments: Floats, control: Floats) -> Floats:
    cost, reached, *listed = control.tolist()
    constant, mixed = np.float64(cost / reached if reached else 0.0), dict(zip(_MIXED, listed, strict=True))
    changes = [
        sum(comb(j, k) * (-constant) ** k * mixed[i, j - k, k] for k in range(1, j + 1)) for i, j in MOMENTS
    ]
    return moments + np.array(changes, np.float64)
