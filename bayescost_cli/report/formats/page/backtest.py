"""Period by period: the cost, the challengers, the actions' shares and each constraint's use."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from bayescost_cli.report.document import Series, largest
from bayescost_cli.report.formats.page.canvas import Placed, shortened
from bayescost_cli.report.formats.page.charts import MOST_NAMED, in_currency, line_chart, of_many
from bayescost_cli.report.schema import Figures
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.constraints.figures import reads_truth, side_of
from bayescost_cli.report.topics.periods import bounds_by_group, timeline_of
from bayescost_cli.report.topics.versus import Entrants, own_name

_LETTERS_ACROSS = 46


class _Lines(NamedTuple):
    subject: str
    caption: str
    series: Sequence[Series]
    y_label: str
    is_share: bool = False


def backtest_plots(report: Report) -> Iterator[Placed]:
    summary = report.summary
    if not (timeline := timeline_of(summary)) or len(timeline.names) < 2:
        return
    groups, known, period = list((summary["groups"] or {}).values()), timeline.places, timeline.period
    plots = {"cost": _cost(report, groups), "versus": _versus(report, groups)}
    plots["shares"] = _shares(report, groups)
    plots |= {f"constraint-{name}": _use(report, groups, name) for name in summary["constraints"] or ()}
    room, ticks = known[-1] * (len(timeline.names[0]) + 5) / _LETTERS_ACROSS, dict[float, str]()
    for place, name in zip(known, timeline.names, strict=True):
        if not ticks or place - max(ticks) >= room:
            ticks[place] = name
    places = sorted({*known, *(place + 1 for place in known[:-1])})  # no line crosses a period without rows
    for key, (subject, caption, series, y_label, is_share) in plots.items():
        drawn = [
            each._replace(values=list(map(dict(zip(known, each.values, strict=True)).get, places)))
            for each in series
            if set(each.values) != {None}
        ]
        if any(each.role != "bound" for each in drawn):
            labels = period.capitalize(), y_label
            plot = line_chart(f"{subject} by {period}", caption, places, drawn, labels, ticks, is_share)
            yield Placed("groups", f"backtest-{key}", plot)


def _cost(report: Report, groups: Sequence[Figures]) -> _Lines:
    series = [
        Series("Realized", report.signed(g["realized"] and g["realized"]["mean"] for g in groups), "main"),
        Series("Expected", report.signed(g["expected"]["mean"] for g in groups)),
    ]
    noun, caption = (
        report.noun.capitalize(),
        "Expected is over all rows, and realized over those with a label.",
    )
    return _Lines(noun, caption, series, in_currency(f"{noun} per row", report.currency))


def _versus(report: Report, groups: Sequence[Figures]) -> _Lines:
    entrants = Entrants(report)
    own = "the rule" if report.summary["counterfactual"] else own_name(report.summary)
    more = of_many(len(entrants.figures), "other models")
    if not (costs := entrants.extra_costs(groups)):
        series = [
            Series(name, [rows and rows / group["rows"] for rows, group in zip(line, groups, strict=True)])
            for name, line in entrants.changed_rows(groups).items()
        ]
        caption = f"Without fair labels, this shows how far each differs, not which is better.{more}"
        return _Lines(f"Rows decided unlike {own}", caption, series[:MOST_NAMED], "Share of rows", True)
    series = [Series(name, list(accumulate(cost or 0 for cost in line))) for name, line in costs.items()]
    caption = f"Each line is a running total; where it falls, that model did better than {own}."
    if entrants.is_reweighted:
        caption += " It holds for this test set's class shares."
    if any(None in line for line in costs.values()):
        caption += " A period whose labels cannot tell adds nothing."
    y_label = in_currency("Extra cost so far" if report.sign > 0 else "Gain forgone so far", report.currency)
    return _Lines(f"Each model against {own}", caption + more, series[:MOST_NAMED], y_label)


def _shares(report: Report, groups: Sequence[Figures]) -> _Lines:
    """The commonest action takes the rest, and its line would flatten the others."""
    counts = {action: rows for action, rows in report.summary["decisions"].items() if rows}
    commonest = max(counts, key=counts.__getitem__)
    caption = "Of each period's rows."
    if len(counts) > 1 and counts[commonest] > report.summary["rows"] / 2:
        del counts[commonest]
        caption = f"The rows that got {commonest}, the commonest action, are not drawn."
    actions = largest(counts, MOST_NAMED)
    series = [Series(action, [group["shares"][action] for group in groups]) for action in actions]
    return _Lines("Actions", caption + of_many(len(counts), "actions"), series, "Share of rows", True)


def _use(report: Report, groups: Sequence[Figures], name: str) -> _Lines:
    figures, by = (report.summary["constraints"] or {})[name], report.summary["columns"]["by"]
    uses = [(group["constraints"] or {})[name] for group in groups]
    expected, realized = [use["expected"] for use in uses], [use["realized"] for use in uses]
    if figures["confidence"] is not None:  # only labels can judge a guarantee
        series = [Series("Realized", realized, "main")]
    elif reads_truth(name, report.whole):
        series = [Series("Expected", expected, "main"), Series("Realized", realized)]
    else:
        series = [Series(name, expected, "main")]
    series.append(Series(side_of(figures).capitalize(), bounds_by_group(report.summary, name), "bound"))
    is_own = set(by) <= set(figures["per"]) and set(series[-1].values) != {None}
    caption = "The dashed line is the bound." if is_own else "Its bound is not one for each period."
    return _Lines(name, caption, series, f"{shortened(name, 20)} ({figures['kind']})", figures["is_share"])
