"""The cells of class × action, as the JSON report lists them."""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import figure
from bayescost_cli.report.cells import MOST_CELLS_LISTED
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import Cell, Setting
from bayescost_cli.report.tally import Sums


def shares(sample: Sample) -> dict[str, float | None]:
    """Of the rows, by action."""
    if not sample.rows:
        sample.null("there are no rows", "shares")
    return dict(
        zip(
            sample.context.actions,
            map(figure, (sample.sums["decisions"] / sample.rows).tolist()),
            strict=True,
        )
    )


def confusion(whole: Sums, setting: Setting) -> dict[str, dict[str, float]]:
    return {
        truth: dict(zip(setting["actions"], map(_count, weights), strict=True))
        for truth, weights in zip(setting["classes"], whole["cells_weight"].tolist(), strict=True)
    }


def cells(rows: Floats, costs: Floats, setting: Setting) -> list[Cell]:
    """Those that have rows, the costliest first. Costs and gains have their shares of all that moved."""
    truths, actions = np.nonzero(rows)
    order = np.argsort(-np.abs(costs[truths, actions]), kind="stable")[:MOST_CELLS_LISTED]
    moved = float(np.abs(costs).sum())
    return [
        {
            "truth": setting["classes"][truth],
            "action": setting["actions"][action],
            "rows": _count(float(rows[truth, action])),
            "cost": figure(costs[truth, action]),
            "share": figure(float(costs[truth, action]) / moved) if moved else None,
        }
        for truth, action in zip(truths[order], actions[order], strict=True)
    ]


def _count(weight: float) -> float:
    return int(weight) if weight.is_integer() else figure(weight) or 0
