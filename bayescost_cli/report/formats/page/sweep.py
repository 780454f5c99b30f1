"""Each param's sweep: a decision curve, costs against the param, or the worth of a bound."""

from collections.abc import Iterator, Sequence

from bayescost_cli.report.document import Series
from bayescost_cli.report.formats.page.canvas import Placed, Plot
from bayescost_cli.report.formats.page.charts import MOST_NAMED, in_currency, line_chart, of_many
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.sweep import Curves, curves_of


def sweep_plots(report: Report) -> Iterator[Placed]:
    for curves in curves_of(report):
        if len({step["value"] for step in curves.steps if step["expected"] is not None}) > 1:
            yield Placed(curves.place, f"sweep-{curves.param}", _plot(report, curves))


def _plot(report: Report, curves: Curves) -> Plot:
    lines, expected = curves.lines, [step["expected"] for step in curves.steps]
    rivals = [line for line in lines if line.role == "rival"]
    series = [line for line in lines if line not in rivals[MOST_NAMED:]]
    what, y_label = f"Realized {report.noun}", f"Total {report.noun}"
    good = "lower is better" if report.sign > 0 else "higher is better"
    if not series:
        what, series = f"Expected {report.noun}", [Series("Expected by the scores", expected, "main")]
    elif curves.is_benefit:
        what, y_label = "Decision curve: net benefit", "Net benefit per row"
        good = "scores are worth using above every dashed line"
    elif curves.is_reweighted:
        y_label = f"{report.noun.capitalize()} per row"
    elif report.whole.is_partly_labelled:
        y_label += " of the labelled rows"
    elif curves.is_bound:
        series.append(Series("Expected by the scores", expected, "guide"))
    caption = f"Every row is decided anew at each value; {good}."
    if lines and curves.is_reweighted:
        caption += " The classes are as common as priors.deploy says."
    caption += of_many(len(rivals), "other models")
    places, order = zip(*sorted((step["value"], at) for at, step in enumerate(curves.steps)), strict=True)
    for position, each in enumerate(series):
        values = [each.values[at] for at in order]
        series[position] = each._replace(values=values if curves.is_benefit else report.signed(values))
    labels = curves.param, in_currency(y_label, report.currency)
    y_range = _range(series, curves, -1 if curves.is_benefit else report.sign)
    return line_chart(f"{what} against {curves.param}", caption, places, series, labels, y_range=y_range)


def _range(series: Sequence[Series], curves: Curves, sign: int) -> tuple[float, float] | None:
    """One action for all can do so badly that it would flatten the other lines, so it runs off the plot."""
    lines = [(each.role, [sign * value for value in each.values if value is not None]) for each in series]
    every = [cost for _, costs in lines for cost in costs]
    scored = [cost for role, costs in lines if role != "guide" or curves.is_bound for cost in costs]
    constants = [min(costs) for role, costs in lines if role == "guide" and costs]
    best, worst = min(every), max(*scored, min(constants or every))
    if curves.is_benefit and best < 0:  # a poor model's losses at a high threshold are of no more interest
        worst = min(max(worst, 0), -best / 4)
    if not (span := worst - best):
        return None
    ends = sign * (best - 0.05 * span), sign * min(worst + 0.25 * span, max(every) + 0.05 * span)
    return min(ends), max(ends)
