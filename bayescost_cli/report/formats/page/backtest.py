"""Period by period: the cost, the challengers, the actions' shares and each constraint's use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from bayescost_cli.report.document import largest
from bayescost_cli.report.formats.page.canvas import Placed, Plot, shortened
from bayescost_cli.report.formats.page.charts import MOST_NAMED, LineChart, Series, in_currency, of_many
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.constraints.figures import reads_truth, side_of
from bayescost_cli.report.topics.periods import Timeline, bounds_by_group, timeline_of
from bayescost_cli.report.topics.versus import Entrants, own_name

_LETTERS_ACROSS = 46


def backtest_plots(report: Report) -> Iterator[Placed]:
    summary = report.summary
    if not (timeline := timeline_of(summary)) or len(timeline.names) < 2:
        return
    plots = _Plots(report, timeline)
    if cost := plots.cost():
        yield Placed("groups", "backtest-cost", cost)
    if (entrants := Entrants(report)).figures:
        yield Placed("groups", "backtest-versus", plots.versus(entrants))
    yield Placed("groups", "backtest-shares", plots.shares())
    for name, figures in (summary["constraints"] or {}).items():
        if figures["expected" if figures["confidence"] is None else "realized"] is not None:
            yield Placed("groups", f"backtest-constraint-{name}", plots.use(name))


class _Plots:
    def __init__(self, report: Report, timeline: Timeline) -> None:
        self._report, self._summary = report, report.summary
        self._timeline, self._period = timeline, timeline.period
        self._groups = list((report.summary["groups"] or {}).values())

    def cost(self) -> Plot | None:
        realized = self._report.signed(
            group["realized"] and group["realized"]["mean"] for group in self._groups
        )
        expected = self._report.signed(group["expected"]["mean"] for group in self._groups)
        series = [Series("Realized", realized, "main"), Series("Expected", expected)]
        if not (series := [each for each in series if set(each.values) != {None}]):
            return None
        caption = "Expected is what was predicted, over all rows"
        caption += "; realized is over those with a label." if series[0].role == "main" else "."
        noun = self._report.noun.capitalize()
        y_label = in_currency(f"{noun} per row", self._report.currency)
        return self._plot(f"{noun} by {self._period}", caption, series, y_label)

    def versus(self, entrants: Entrants) -> Plot:
        own = "the rule" if self._summary["counterfactual"] else own_name(self._summary)
        more = of_many(len(entrants.figures), "other models")
        if not (costs := entrants.extra_costs(self._groups)):
            sizes = [group["rows"] for group in self._groups]
            series = [
                Series(name, [rows and rows / size for rows, size in zip(line, sizes, strict=True)])
                for name, line in entrants.changed_rows(self._groups).items()
            ][:MOST_NAMED]
            caption = f"Without fair labels, this shows how far each differs, not which is better.{more}"
            title = f"Rows that each model would decide unlike {own}, by {self._period}"
            return self._plot(title, caption, series, "Share of rows", is_share=True)
        series = [Series(name, list(accumulate(cost or 0 for cost in line))) for name, line in costs.items()]
        caption = f"Each line is a running total; where it falls, that model did better than {own}."
        if entrants.is_reweighted:
            caption += " It holds for this test set's class shares."
        if any(None in line for line in costs.values()):
            caption += " A period whose labels cannot tell adds nothing."
        what = "Extra cost" if self._report.sign > 0 else "Gain forgone"
        y_label = in_currency(f"{what} so far", self._report.currency)
        return self._plot(
            f"Each model against {own}, over time", caption + more, series[:MOST_NAMED], y_label
        )

    def shares(self) -> Plot:
        """The commonest action takes the rest, and its line would flatten the others."""
        counts = {action: rows for action, rows in self._summary["decisions"].items() if rows}
        commonest = max(counts, key=counts.__getitem__)
        caption = "Of each period's rows."
        if len(counts) > 1 and counts[commonest] > self._summary["rows"] / 2:
            del counts[commonest]
            caption = f"The rows that got {commonest}, the commonest action, are not drawn."
        actions = largest(list(counts), list(counts.values()), MOST_NAMED)
        series = [Series(action, [group["shares"][action] for group in self._groups]) for action in actions]
        caption += of_many(len(counts), "actions")
        return self._plot(f"Actions by {self._period}", caption, series, "Share of rows", is_share=True)

    def use(self, name: str) -> Plot:
        figures = (self._summary["constraints"] or {})[name]
        uses = [(group["constraints"] or {})[name] for group in self._groups]
        expected, realized = [use["expected"] for use in uses], [use["realized"] for use in uses]
        if figures["confidence"] is not None:  # only labels can judge a guarantee
            series = [Series("Realized", realized, "main")]
        elif reads_truth(name, self._report.whole):
            series = [Series("Expected", expected, "main"), Series("Realized", realized)]
        else:
            series = [Series(name, expected, "main")]
        caption = f"Its bound is not one for each {self._period}, so none is drawn."
        if set(bounds := bounds_by_group(self._summary, name)) != {None}:
            series.append(Series(side_of(figures).capitalize(), bounds, "bound"))
            is_own = set(self._summary["columns"]["by"]) <= set(figures["per"])
            caption = "The dashed line is the bound"
            caption += "." if is_own else f", which no single {self._period} must keep."
        y_label = f"{shortened(name, 20)} ({figures['kind']})"
        return self._plot(f"{name} by {self._period}", caption, series, y_label, figures["is_share"])

    def _plot(
        self, title: str, caption: str, series: Sequence[Series], y_label: str, is_share: bool = False
    ) -> Plot:
        places, spaced = self._with_breaks([each for each in series if set(each.values) != {None}])
        chart = LineChart(places, spaced, self._period.capitalize(), y_label, self._ticks(), is_share)
        return chart.plot(title, caption)

    def _with_breaks(self, series: Sequence[Series]) -> tuple[list[int], list[Series]]:
        """No line crosses a period without rows."""
        known = self._timeline.places
        places = sorted({*known, *(place + 1 for place in known[:-1])})
        lookups = [dict(zip(known, each.values, strict=True)) for each in series]
        return places, [
            replace(s, values=list(map(at.get, places))) for s, at in zip(series, lookups, strict=True)
        ]

    def _ticks(self) -> list[tuple[float, str]]:
        names, places = self._timeline.names, self._timeline.places
        room, ticks = places[-1] * (len(names[0]) + 5) / _LETTERS_ACROSS, list[tuple[float, str]]()
        for place, name in zip(places, names, strict=True):
            if not ticks or place - ticks[-1][0] >= room:
                ticks.append((place, name))
        return ticks
