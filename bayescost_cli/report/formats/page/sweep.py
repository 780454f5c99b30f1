"""Each param's sweep: a decision curve, costs against the param, or the worth of a bound."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayescost_cli.report.formats.page.canvas import Placed, Plot
from bayescost_cli.report.formats.page.charts import MOST_NAMED, LineChart, Series, in_currency, of_many
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.sweep import Curves, curves_of


def sweep_plots(report: Report) -> Iterator[Placed]:
    for curves in sorted(curves_of(report), key=lambda curves: curves.is_bound):
        drawable = {step["value"] for step in curves.steps if step["expected"] is not None}
        if len(drawable) > 1:
            yield Placed(curves.place, f"sweep-{curves.param}", _plot(report, curves))


def _plot(report: Report, curves: Curves) -> Plot:
    summary, param, is_partial = report.summary, curves.param, report.whole.is_partly_labelled
    series, expected = _realized(curves), [step["expected"] for step in curves.steps]
    what, y_label = f"Realized {report.noun}", f"Total {report.noun}"
    if not series:
        what, series = f"Expected {report.noun}", [Series("Expected by the scores", expected, "main")]
    elif curves.is_reweighted:
        y_label = f"{report.noun.capitalize()} per row"
    elif is_partial:
        y_label += " of the labelled rows"
    elif curves.is_bound and not curves.is_benefit:
        series.append(Series("Expected by the scores", expected, "guide"))
    better = "lower" if report.sign > 0 else "higher"
    caption = f"Every row is decided anew at each value; {better} is better."
    if curves.is_benefit:
        what, y_label = "Decision curve: net benefit", "Net benefit per row"
        caption = "Every row is decided anew at each value; scores are worth using above every dashed line."
    else:
        series = [replace(each, values=report.signed(each.values)) for each in series]
    if curves.is_bound:
        caption += " Where a line is flat, loosening the bound buys nothing more."
    if curves.lines and curves.is_reweighted:
        caption += " The classes are as common as priors.deploy says."
    order = sorted(range(len(curves.steps)), key=lambda at: curves.steps[at]["value"])
    chart = LineChart(
        [curves.steps[at]["value"] for at in order],
        [Series(each.name, [each.values[at] for at in order], each.role) for each in series],
        param,
        in_currency(y_label, summary["currency"]),
        y_range=None
        if curves.is_bound
        else _range(series, curves.is_benefit, -1 if curves.is_benefit else report.sign),
        from_zero=False,
    )
    caption += of_many(len(summary["versus"] or ()) if curves.lines else 0, "other models")
    return chart.plot(f"{what} against {param}", caption)


def _realized(curves: Curves) -> list[Series]:
    lines = curves.shown_lines
    return [
        *(Series(line.name, line.values, "main") for line in lines if line.role == "champion"),
        *[Series(line.name, line.values) for line in lines if line.role == "challenger"][:MOST_NAMED],
        *(Series(line.name, line.values, "guide") for line in lines if line.role == "constant"),
    ]


def _range(series: Sequence[Series], is_benefit: bool, sign: int) -> tuple[float, float] | None:
    """One action for all can do so badly that it would flatten the other lines, so it runs off the plot."""
    costs = [[sign * value for value in each.values if value is not None] for each in series]
    every = [cost for line in costs for cost in line]
    scored = [cost for each, line in zip(series, costs, strict=True) if each.role != "guide" for cost in line]
    constants = [min(line) for each, line in zip(series, costs, strict=True) if each.role == "guide" and line]
    best, worst = min(every), max(*scored, min(constants, default=min(every)))
    if is_benefit:  # a poor model's losses at a high threshold are of no more interest
        worst = min(max(worst, 0), -best / 4) if best < 0 else worst
    if not (span := worst - best):
        return None
    ends = sign * (best - 0.05 * span), sign * min(worst + 0.25 * span, max(every) + 0.05 * span)
    return min(ends), max(ends)
