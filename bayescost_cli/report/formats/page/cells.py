"""The cost of each cell of truth × action: a heat map while it fits, else bars for the largest."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column_style, number, percent
from bayescost_cli.report.formats.page.bars import Bar, bars_height, draw_bars
from bayescost_cli.report.formats.page.canvas import BLUE, GREEN, INK, MUTED, Plot, letters_wide, shortened
from bayescost_cli.report.summary import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 12
_MOST_BARS = 10
_LETTERS_ACROSS = 50
_LONGEST_CLASS = 14
_NARROWEST_COLUMN = 5  # letters
_EMPTY = "#f2f6fa"


def cells_plot(report: Report) -> Plot | None:
    summary = report.summary
    kind, costs = cell_costs(report)
    if costs is None or not costs.any() or not np.isfinite(costs).all():
        return None
    classes, actions, currency = summary["classes"], summary["actions"], summary["currency"]
    title = f"{kind} cost by truth and action" + (f", in {currency}" if currency else "")
    order = np.argsort(-np.abs(costs), axis=None, kind="stable")[: min(_MOST_BARS, np.count_nonzero(costs))]
    largest = [divmod(cell, len(actions)) for cell in order.tolist()]
    description = "The largest cells: " + "; ".join(
        f"{actions[action]} when the truth is {classes[truth]}, {number(costs[truth, action])}"
        for truth, action in largest
    )
    gains = ", and green is a gain." if (costs < 0).any() else "."
    room = (_LETTERS_ACROSS - min(max(map(letters_wide, classes)), _LONGEST_CLASS)) // len(actions) - 1
    if figures := _heat_map_figures(costs, room):
        caption = f"Each cell adds up the rows of one true class that got one action; darker is larger{gains}"
        height = 0.6 + len(classes) * (0.6 if len(classes) <= 4 else 0.34)
        names = [shortened(name, _LONGEST_CLASS) for name in classes], [shortened(a, room) for a in actions]
        return Plot(title, caption, description, height, partial(_draw_heat_map, costs, figures, *names))
    groups = [
        (
            f"{shortened(classes[truth], 21)} → {shortened(actions[action], 21)}",
            [Bar(costs[truth, action], BLUE if costs[truth, action] > 0 else GREEN)],
        )
        for truth, action in largest
    ]
    caption = "Each bar is a true class → the action that it got"
    if len(largest) < np.count_nonzero(costs):
        share = np.abs(costs.flat[order]).sum() / np.abs(costs).sum()
        caption += f"; these largest cells make up {percent(share)} of the whole"
    caption += gains
    return Plot(title, caption, description, bars_height(groups), partial(draw_bars, groups=groups))


def cell_costs(report: Report) -> tuple[str, Floats | None]:
    """As (class, action)."""
    realized, sums = report.summary["realized"], report.tally.overall
    if realized and realized["rows"]:
        return "Realized", sums["cells_cost"]
    return "Expected", sums.get("cells_expected_cost")


def _heat_map_figures(costs: Floats, room: int) -> list[str] | None:
    """Row by row, or None if they would not fit in columns of this many letters."""
    if len(costs) > _MOST_CLASSES or room < _NARROWEST_COLUMN:
        return None
    values = costs.ravel().tolist()
    style = column_style(values)
    figures = [style(value) if value else "0" for value in values]
    return figures if max(map(len, figures)) <= room else None


def _draw_heat_map(
    costs: Floats, figures: Sequence[str], classes: Sequence[str], actions: Sequence[str], axes: "Axes"
) -> None:
    from matplotlib.colors import to_rgb

    # The root keeps smaller cells in sight beside one that dominates.
    depths = np.sqrt(np.abs(costs) / np.abs(costs).max())
    # Neither dark nor white text reads well on a middle tone, so the scale skips those.
    is_dark = depths > 0.7
    depths = np.where(is_dark, 0.5 + depths / 2, 0.8 * depths)[..., None]
    hues = np.where((costs < 0)[..., None], to_rgb(GREEN), to_rgb(BLUE))
    axes.pcolormesh(depths * hues + (1 - depths) * to_rgb(_EMPTY), edgecolors="white", linewidth=2)
    for (cell, cost), figure in zip(np.ndenumerate(costs), figures, strict=True):
        colour = "white" if is_dark[cell] else INK if cost else MUTED
        axes.text(cell[1] + 0.5, cell[0] + 0.5, figure, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(actions)) + 0.5, actions)
    axes.set_yticks(np.arange(len(classes)) + 0.5, classes)
    axes.set(xlabel="Action", ylabel="Truth", ylim=(len(classes), 0))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.tick_params(labelcolor=INK)
    axes.spines[:].set_visible(False)
