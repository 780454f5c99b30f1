"""A model that is judged on the rows that it learnt from, where it looks better than it is."""

from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.tails import poisson_tail
from bayescost_cli.inputs.doubts.doubt import Doubt

if TYPE_CHECKING:
    from bayescost_cli.models.sketch import Sketch

DOUBT = Doubt(
    "training",
    "Over 3% of the labelled rows are a model's own training rows. The run goes on, but the figures that "
    "they would flatter are `null`, and `price` gives no guarantee",
)

FLATTERED = (
    "the model was fitted on some of these very rows, where it looks better than it is; "
    "judge it on other rows, or on the file that fit --held-out writes"
)

_FEW = 0.03
_BY_CHANCE = 1e-4


def evidence(sketch: "Sketch", matrix: Floats) -> Floats:
    """Count the rows that the sketch knows, and how many it would if all were new, or all old."""
    return np.array([sketch.count_known(matrix), sketch.chance * len(matrix), sketch.own * len(matrix)])


def why_flattered(sums: Floats | None) -> str | None:
    """Judge the total of `evidence`."""
    known, if_new, if_old = (0, 0, 0) if sums is None else sums.tolist()
    if known < 2 or known - if_new <= _FEW * if_old:
        return None
    return FLATTERED if poisson_tail(known - if_new, if_new, 1) < _BY_CHANCE else None
