"""A block's tally: the report's own sums, and those that only a run knows of."""

import numpy as np

from bayescost_cli.deciding.binding import Reading
from bayescost_cli.deciding.whole_input import Choices
from bayescost_cli.decision.arrays import Floats, Indices, Mask, pick
from bayescost_cli.decision.rule import ExpectedCosts
from bayescost_cli.report.counting import Cases, count, count_regret
from bayescost_cli.report.tally import Tally

FOR_THIS_RUN_ONLY = ("formula_cells", "sweep", "likelihoods", "barred_decided", "barred_compare")
"""These mean nothing beside another run's, so they are not stored."""


def tally_of(reading: Reading, choices: Choices, with_bins: bool) -> Tally:
    rows, cases = reading.rows, reading.cases
    tally = count(cases, choices.actions, with_bins)
    sweep = zip(reading.swept, choices.swept, strict=True)
    tally.overall |= {
        "bad_rows": _how_many(rows.bad),
        "undecided_rows": _how_many(rows.left_out),
        "formula_cells": np.array([values.sum() for values in cases.costs.varying.values()]),
        "sweep": np.array([_regret(cases, expected, choices.actions, best) for expected, best in sweep]),
    }
    if reading.log_likelihoods is not None:
        tally.overall["likelihoods"] = np.exp(reading.log_likelihoods).sum(axis=1)
    for flag, taken in (("decided", reading.decided), ("compare", cases.current)):
        if taken is not None and cases.costs.allowed is not None:
            tally.overall[f"barred_{flag}"] = _how_many(~pick(cases.costs.allowed, taken))
    return tally


def _how_many(rows: Mask | None) -> Floats:
    return np.array(0 if rows is None else np.count_nonzero(rows), np.float64)


def _regret(cases: Cases, expected: ExpectedCosts | None, taken: Indices, best: Indices | None) -> Floats:
    return (
        np.full(2, np.nan) if expected is None or best is None else count_regret(cases, expected, taken, best)
    )
