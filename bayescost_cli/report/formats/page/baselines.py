"""The cost of these decisions beside that of the other ways to decide."""

from functools import partial

from bayescost_cli.core.digits import number
from bayescost_cli.report.formats.page.bars import Bar, Groups, bars_height, draw_bars
from bayescost_cli.report.formats.page.canvas import BLUE, GREY, PALE_BLUE, PALE_GREY, Plot
from bayescost_cli.report.summary import Report
from bayescost_cli.report.topics.costs.rivals import fair_measure, rivals


def baselines_plot(report: Report) -> Plot | None:
    groups = baseline_bars(report)
    values = [bar.value for _, bars in groups for bar in bars]
    if not any(values):
        return None
    caption = (
        "A gain is a negative cost, so further left is better" if min(values) < 0 else "Shorter is cheaper"
    )
    is_reweighted = fair_measure(report.summary) == "deploy_mean"
    if is_reweighted:
        caption += "; these are the realized costs, with the classes reweighted to the deploy priors."
    elif not _has_realized(report):
        caption += "; these are the costs that the scores predict."
    elif _is_by_row(report):
        caption += "; expected is the mean over all rows, and realized over those with a label."
    else:
        caption += "; expected is what the scores predicted, and realized is what the labels show."
    currency = report.summary["currency"]
    title = "Cost a row" if is_reweighted or _is_by_row(report) else "Total cost"
    description = "; ".join(
        f"{name}: {', '.join(f'{number(bar.value)} {bar.remark}' for bar in bars)}" for name, bars in groups
    )
    return Plot(
        f"{title} against the baselines" + (f", in {currency}" if currency else ""),
        caption,
        f"Bar chart. {description}.",
        bars_height(groups),
        partial(draw_bars, groups=groups),
    )


def baseline_bars(report: Report) -> Groups:
    summary, sums = report.summary, report.tally.whole()
    if summary["realized"] and fair_measure(summary) == "deploy_mean":
        means = [("These decisions", summary["realized"]["deploy_mean"], BLUE)]
        means += [(name, each["deploy_mean"], GREY) for name, _, each in rivals(summary)]
        return [(name, [Bar(mean, colour, "reweighted")]) for name, mean, colour in means if mean is not None]
    realized = summary["realized"]["total"] if summary["realized"] and _has_realized(report) else None
    totals = [("These decisions", summary["expected"]["total"], realized)]
    totals += [(name, each["expected"], each["realized"]) for name, _, each in rivals(summary)]
    weights = [1.0, 1.0]
    if _is_by_row(report):
        weights = [float(sums["weight"]), float(sums["labelled_weight_powers"][0])]
    groups = []
    for position, (name, *pair) in enumerate(totals):
        pale, full = (PALE_GREY, GREY) if position else (PALE_BLUE, BLUE)
        colours = (full if realized is None else pale, full)
        bars = [
            Bar(total / weight, colour, kind)
            for total, weight, colour, kind in zip(
                pair, weights, colours, ("expected", "realized"), strict=True
            )
            if total is not None
        ]
        if bars:
            groups.append((name, bars))
    return groups


def _has_realized(report: Report) -> bool:
    """Where the labelled rows are a biased sample, there is nothing to hold their cost against."""
    return fair_measure(report.summary) != "expected"


def _is_by_row(report: Report) -> bool:
    """Totals over different rows cannot stand side by side."""
    realized = report.summary["realized"]
    return realized is not None and _has_realized(report) and realized["rows"] < report.summary["rows"]
