"""Where the cost stands against other ways to decide, and which cells of truth × action it comes from."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column_style, number, percent
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Plot, letters_wide, shortened
from bayescost_cli.report.formats.page.charts import Bar, Groups, bar_chart
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.rivals import rivals

_MOST_CLASSES = 12
_MOST_BARS = 10
_LETTERS_ACROSS = 50
_LONGEST_CLASS = 14
_NARROWEST_COLUMN = 5  # letters
_EMPTY = "#f2f6fa"


def baselines_plot(report: Report) -> Plot | None:
    groups = baseline_bars(report)
    values = [bar.value for _, bars in groups for bar in bars]
    if not any(values):
        return None
    summary, measure = report.summary, report.whole.measure
    caption = (
        "A gain is a negative cost, so further left is better" if min(values) < 0 else "Shorter is cheaper"
    )
    title = "Total cost"
    if measure == "deploy_mean":
        title = "Cost a row"
        caption += "; these are the realized costs, with the classes reweighted to the deploy priors."
    elif measure == "expected":
        caption += "; these are the costs that the scores predict."
    elif report.whole.is_partly_labelled:
        title = "Cost a row"
        caption += "; expected is the mean over all rows, and realized over those with a label."
    else:
        caption += "; expected is what the scores predicted, and realized is what the labels show."
    title += " against the baselines" + _in(summary["currency"])
    listed = (
        f"{name}: {', '.join(f'{number(bar.value)} {bar.remark}' for bar in bars)}" for name, bars in groups
    )
    return bar_chart(title, caption, f"Bar chart. {'; '.join(listed)}.", groups)


def baseline_bars(report: Report) -> Groups:
    summary, sums = report.summary, report.tally.whole()
    measure = report.whole.measure
    if summary["realized"] and measure == "deploy_mean":
        means = [("These decisions", summary["realized"]["deploy_mean"], Colour.BLUE)]
        means += [(name, each["deploy_mean"], Colour.GREY) for name, _, each, _ in rivals(report)]
        return [(name, [Bar(mean, colour, "reweighted")]) for name, mean, colour in means if mean is not None]
    realized = summary["realized"]["total"] if summary["realized"] and measure == "realized" else None
    totals = [("These decisions", summary["expected"]["total"], realized)]
    totals += [(name, each["expected"], each["realized"]) for name, _, each, _ in rivals(report)]
    weights = [1.0, 1.0]
    if measure == "realized" and report.whole.is_partly_labelled:  # totals of different rows do not compare
        weights = [float(sums["weight"]), float(sums["labelled_weight_powers"][0])]
    groups = []
    for position, (name, *pair) in enumerate(totals):
        pale, full = (Colour.PALE_GREY, Colour.GREY) if position else (Colour.PALE_BLUE, Colour.BLUE)
        colours = (full if realized is None else pale, full)
        kinds = zip(pair, weights, colours, ("expected", "realized"), strict=True)
        bars = [Bar(total / per, colour, kind) for total, per, colour, kind in kinds if total is not None]
        if bars:
            groups.append((name, bars))
    return groups


def _in(currency: str | None) -> str:
    return f", in {currency}" if currency else ""


def cells_plot(report: Report) -> Plot | None:
    """It is a heat map while that fits, and else bars for the largest cells."""
    summary = report.summary
    if not summary["classes"]:
        return None
    kind, costs = cell_costs(report)
    if costs is None or not costs.any() or not np.isfinite(costs).all():
        return None
    classes, actions, currency = summary["classes"], summary["actions"], summary["currency"]
    title = f"{kind} cost by truth and action" + _in(currency)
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
            [Bar(costs[truth, action], Colour.BLUE if costs[truth, action] > 0 else Colour.GREEN)],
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
    axes.set(xlabel="Action", ylabel="Truth", ylim=(len(classes), 0))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.tick_params(labelcolor=Colour.INK)
    axes.spines[:].set_visible(False)
