"""Where the cost stands against other ways to decide, and which cells of truth × action it comes from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from rich.cells import cell_len

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column_style, number, percent
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Plot, shortened
from bayescost_cli.report.formats.page.charts import Bar, Groups, bar_chart, in_currency
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.rivals import rivals
from bayescost_cli.report.topics.costs.table import compared_costs

_MOST_CLASSES = 12
_MOST_BARS = 10
_LETTERS_ACROSS = 50
_LONGEST_CLASS = 14
_NARROWEST_COLUMN = 5  # letters
_EMPTY = "#f2f6fa"
_MEASURES = {
    "expected": "; these are predicted, not seen.",
    "realized": "; expected is what was predicted, and realized is what the labels show.",
    "deploy_mean": "; these are by the labels, with the classes as common as priors.deploy says.",
}


def baselines_plot(report: Report) -> Plot | None:
    groups = baseline_bars(report)
    if not any(bar.value for _, bars in groups for bar in bars):
        return None
    caption = "Shorter is cheaper" if report.sign > 0 else "Further right is better"
    caption += _MEASURES[report.whole.measure]
    if not all(rival.keeps_bounds for rival in rivals(report)[:-1]):
        caption += " Not all the other ways keep the bounds."
    what = f"{report.noun.capitalize()} per row" if _is_per_row(report) else f"Total {report.noun}"
    listed = (
        f"{name}: {', '.join(f'{number(bar.value)} {bar.remark}' for bar in bars)}" for name, bars in groups
    )
    title = in_currency(f"{what} of each way to decide", report.currency)
    return bar_chart(title, caption, f"Bar chart. {'; '.join(listed)}.", groups)


def _is_per_row(report: Report) -> bool:
    """Totals over different rows do not compare."""
    whole = report.whole
    is_of_fewer = whole.measure == "realized" and whole.is_partly_labelled
    return is_of_fewer or whole.measure == "deploy_mean" or whole.goes_by_evidence


def baseline_bars(report: Report) -> Groups:
    others, whole = rivals(report), report.whole
    kinds = compared_costs(report, others)
    if whole.measure == "expected":
        kinds.pop("Realized", None)
    weights = {}
    if whole.measure == "realized" and _is_per_row(report):
        weights = {"Expected": whole.sums["weight"], "Realized": whole.sums["labelled_weight_powers"][0]}
    groups: list[tuple[str, list[Bar]]] = [
        (name, []) for name in (report.own_name, *(r.name for r in others))
    ]
    for kind, costs in kinds.items():
        is_pale = kind == "Expected" and "Realized" in kinds
        own, other = (Colour.PALE_BLUE, Colour.PALE_GREY) if is_pale else (Colour.BLUE, Colour.GREY)
        remark = kind.lower() if len(kinds) > 1 else ""
        for position, ((_, bars), cost) in enumerate(zip(groups, report.signed(costs), strict=True)):
            if cost is not None:
                bars.append(Bar(cost / float(weights.get(kind, 1)), other if position else own, remark))
    return [(name, bars) for name, bars in groups if bars]


def cells_plot(report: Report) -> Plot | None:
    """It is a heat map while that fits, and else bars for the largest cells."""
    summary = report.summary
    if not summary["classes"]:
        return None
    kind, costs = cell_costs(report)
    if costs is None or not costs.any() or not np.isfinite(costs).all():
        return None
    classes, actions, signed = summary["classes"], summary["actions"], report.sign * costs
    title = in_currency(f"{kind} {report.noun} by true class and action", report.currency)
    order = np.argsort(-np.abs(costs), axis=None, kind="stable")[: min(_MOST_BARS, np.count_nonzero(costs))]
    largest = [divmod(cell, len(actions)) for cell in order.tolist()]
    description = "The largest cells: " + "; ".join(
        f"{actions[action]} when the truth is {classes[truth]}, {number(signed[truth, action])}"
        for truth, action in largest
    )
    gains = "; blue is a cost, and green a gain." if (costs < 0).any() else "."
    room = (_LETTERS_ACROSS - min(max(map(cell_len, classes)), _LONGEST_CLASS)) // len(actions) - 1
    if figures := _heat_map_figures(signed, room):
        caption = f"Each cell adds up the rows of one true class that got one action; darker is larger{gains}"
        height = 0.6 + len(classes) * (0.6 if len(classes) <= 4 else 0.34)
        names = [shortened(name, _LONGEST_CLASS) for name in classes], [shortened(a, room) for a in actions]
        return Plot(title, caption, description, height, partial(_draw_heat_map, costs, figures, *names))
    groups = [
        (
            f"{shortened(classes[truth], 21)} → {shortened(actions[action], 21)}",
            [Bar(signed[truth, action], Colour.BLUE if costs[truth, action] > 0 else Colour.GREEN)],
        )
        for truth, action in largest
    ]
    caption = "Each bar is a true class → the action that it got"
    if len(largest) < np.count_nonzero(costs):
        share = np.abs(costs.flat[order]).sum() / np.abs(costs).sum()
        caption += f"; these largest cells make up {percent(share)} of the whole"
    caption += gains
    return bar_chart(title, caption, description, groups)


def cell_costs(report: Report) -> tuple[str, Floats | None]:
    """The costs are by (class, action), and realized if any row has a label."""
    realized, sums = report.summary["realized"], report.tally.overall
    if realized and realized["cells"]:
        return "Realized", sums["cells_cost"]
    return "Expected", sums.get("cells_expected_cost")


def _heat_map_figures(costs: Floats, room: int) -> list[str] | None:
    """The texts go row by row. There are none if they would not fit in columns of this many letters."""
    if len(costs) > _MOST_CLASSES or room < _NARROWEST_COLUMN:
        return None
    values = costs.ravel().tolist()
    style = column_style(values)
    figures = [style(value) if value else "0" for value in values]
    return figures if max(map(len, figures)) <= room else None


def _draw_heat_map(
    costs: Floats, figures: Sequence[str], classes: Sequence[str], actions: Sequence[str], axes: Axes
) -> None:
    from matplotlib.colors import to_rgb

    # The root keeps smaller cells in sight beside one that dominates.
    depths = np.sqrt(np.abs(costs) / np.abs(costs).max())
    # Neither dark nor white text reads well on a middle tone, so the scale skips those.
    is_dark = depths > 0.7
    depths = np.where(is_dark, 0.5 + depths / 2, 0.8 * depths)[..., None]
    hues = np.where((costs < 0)[..., None], to_rgb(Colour.GREEN), to_rgb(Colour.BLUE))
    axes.pcolormesh(depths * hues + (1 - depths) * to_rgb(_EMPTY), edgecolors="white", linewidth=2)
    for (cell, cost), figure in zip(np.ndenumerate(costs), figures, strict=True):
        on_pale = Colour.INK if cost else Colour.MUTED
        colour = "white" if is_dark[cell] else on_pale
        axes.text(cell[1] + 0.5, cell[0] + 0.5, figure, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(actions)) + 0.5, actions)
    axes.set_yticks(np.arange(len(classes)) + 0.5, classes)
    axes.set(xlabel="Action", ylabel="True class", ylim=(len(classes), 0))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.tick_params(labelcolor=Colour.INK)
    axes.spines[:].set_visible(False)
