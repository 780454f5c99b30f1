"""The main figures of each value of --by."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from bayescost_cli.core.digits import DASH, column, column_style, percent
from bayescost_cli.core.errors import counted
from bayescost_cli.core.texts import JOINT
from bayescost_cli.report.document import Block, Paragraph, largest, rest, side_by_side, table, with_intervals
from bayescost_cli.report.schema import Amount, Figures, Summary
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics import amounts, versus
from bayescost_cli.report.topics.constraints.figures import side_of
from bayescost_cli.report.topics.counterfactual.words import savings_of
from bayescost_cli.report.topics.decisions import printed_shares
from bayescost_cli.report.topics.periods import Timeline, bounds_by_group, timeline_of
from bayescost_cli.report.topics.rates import named_rates

_MOST_ACTIONS = 6

Columns = dict[str, Sequence[str]]


def _words(report: Report, room: Room) -> Iterator[Passage]:
    summary = report.summary
    if not (groups := summary["groups"]):
        return
    if timeline := timeline_of(summary):
        names = list(groups)[-room.most_rows :] if room.is_brief else list(groups)
        others = [*rest(len(groups) - len(names), f"earlier {timeline.period}"), *_absent(timeline)]
    else:
        totals = {name: _realized(g)["total"] or g["expected"]["total"] or 0 for name, g in groups.items()}
        names = largest({name: abs(total) for name, total in totals.items()}, room.most_rows)
        others = [*rest(len(groups) - len(names), "group with a smaller total", "groups with smaller totals")]
    by, shown = JOINT.join(summary["columns"]["by"]), [groups[name] for name in names]
    first: Columns = {by: [name or "(empty)" for name in names]}
    costs = _costs(report, shown)
    notes = (Paragraph(text, "note") for text in _notes(report, costs))
    yield Passage("groups", [table(first, costs), *notes, *others], f"By {by}")
    yield Passage("groups/detail", versus.group_table(report, by, first[by], shown))
    yield Passage("groups/detail", chain(_shares(report, first, names), _uses(summary, first, names)))
    yield Passage("groups/detail", chain(_rates(report, first, shown), _savings(summary, first, shown)))


def _absent(timeline: Timeline) -> Iterator[Block]:
    if timeline.absent:
        after = next(at for at, place in enumerate(timeline.places) if place != at) - 1
        text = f"No rows in {counted(timeline.absent, timeline.period)}, first after {timeline.names[after]}."
        yield Paragraph(text, "note")


def _realized(group: Figures) -> Amount:
    return group["realized"] or {"total": None, "mean": None, "interval": None}


def _costs(report: Report, groups: Sequence[Figures]) -> Columns:
    seen, is_seen = [_realized(group) for group in groups], bool(report.summary["realized"])
    expected = [group["expected"] for group in groups]
    return {
        "Rows": column(group["rows"] for group in groups),
        f"Expected {report.noun}": column(report.signed(each["total"] for each in expected)),
        f"Realized {report.noun}": column(report.signed(each["total"] for each in seen)),
        "Per row": column(report.signed(each["mean"] for each in (seen if is_seen else expected))),
        "Calibration": [versus.calibration_word(group["calibration"]) for group in groups],
    }


def _notes(report: Report, costs: Mapping[str, Sequence[str]]) -> Iterator[str]:
    if report.whole.labelled_rows and report.whole.is_partly_labelled:
        yield "Realized and per row are of the labelled rows only."
    if any(DASH in cells and set(cells) != {DASH} for cells in costs.values()):
        yield "A dash: the group's labels cannot tell. The JSON report says why."
    if "miscalibrated" in costs["Calibration"]:
        young = "Default labels whose outcomes are not in yet look miscalibrated."
        chance = "Chance alone flags up to about one group in twenty."
        yield f"{young} {chance}" if report.summary["default_labels"] else chance


def _shares(report: Report, first: Columns, names: Sequence[str]) -> Iterator[Block]:
    if amounts.range_of(report.summary):
        counts = [(report.summary["groups"] or {})[name]["decisions"] for name in names]
        yield Paragraph("The actions in each group:")
        yield table(first, amounts.sizes_of(counts))
        return
    decisions = report.summary["decisions"]
    groups = [printed_shares(report.tally.grouped.group(name), report.whole.context) for name in names]
    actions = largest(decisions, _MOST_ACTIONS)
    yield Paragraph("The share of each group's rows that got each action:")
    yield table(first, {action: [group[action] for group in groups] for action in actions})
    yield from rest(len(decisions) - len(actions), "rarer action")


def _uses(summary: Summary, first: Columns, names: Sequence[str]) -> Iterator[Block]:
    groups, columns = summary["groups"] or {}, list[tuple[str, Sequence[str]]]()
    for constraint, figures in (summary["constraints"] or {}).items():
        bounds = dict(zip(groups, bounds_by_group(summary, constraint), strict=True))
        measured = [(groups[name]["constraints"] or {})[constraint] for name in names]
        uses = [each["expected"] if figures["confidence"] is None else each["realized"] for each in measured]
        style = percent if figures["is_share"] else column_style([*uses, *bounds.values()])
        columns.append((constraint, list(map(style, uses))))
        if any(bound is not None for bound in bounds.values()):
            columns.append((side_of(figures), [style(bounds[name]) for name in names]))
    if columns:
        has_guarantee = any(each["confidence"] for each in (summary["constraints"] or {}).values())
        aside = ", and a guarantee's by the labels" if has_guarantee else ""
        yield Paragraph(f"Each constraint's sum or mean by the scores{aside}:")
        yield from side_by_side(*next(iter(first.items())), columns)


def _rates(report: Report, first: Columns, groups: Sequence[Figures]) -> Iterator[Block]:
    rates = [group["realized"] and group["realized"]["rates"] for group in groups]
    named = [each for each in named_rates(report) if each.name != "NPV"]
    headers = {f"{each.name.split()[0]} of {each.action}": each for each in named}
    columns = {header: [percent(rate.of(own)["value"]) for own in rates] for header, rate in headers.items()}
    if any(set(cells) - {DASH} for cells in columns.values()):
        yield Paragraph(f"Each group's rates, with {named[0].truth} as the positive class:")
        yield table(first, columns)


def _savings(summary: Summary, first: Columns, groups: Sequence[Figures]) -> Iterator[Block]:
    """Every group of a log is held against the first action, which is most often to do nothing."""
    action = summary["actions"][0]
    others = [log["always"][action] for group in groups if (log := group["counterfactual"])]
    for title, savings in savings_of(others).items():
        if any(saving and saving["mean"] is not None for saving in savings):
            yield Paragraph(f"{title}, against always choosing {action}:")
            yield table(first, with_intervals("Per row", savings))


TOPIC = Topic(words=_words)
