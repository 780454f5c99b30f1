"""Every topic's stages in turn: from rows to a tally, from that to figures, and from those to words.

In the topics, `w` is a row's weight, and 1 without weights.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import cast

import numpy as np

from bayescost_cli.core.errors import Warn
from bayescost_cli.inputs.cases import Decisions, written
from bayescost_cli.inputs.doubts.scores import REVERSED
from bayescost_cli.report.block import DecidedRows, Extras, Inputs
from bayescost_cli.report.contents import DETAILS, PLACES, SUMS, TOPICS
from bayescost_cli.report.document import Paragraph, Section
from bayescost_cli.report.sample import Context, Sample
from bayescost_cli.report.schema import FORMAT, Figures, Setting, Summary
from bayescost_cli.report.tally import MOST_GROUPS, Keyed, Tally
from bayescost_cli.report.topic import Passage, Report, Room

_OPENING_KEYS = ("rows", "bad_rows", "undecided_rows", "empty_rows", "classes", "actions", "currency")
_CLOSING_KEYS = ("groups", "undefined", "warnings", "columns", "worst_cell", "merged", "run")
_SHOWN_WITHOUT_ROWS = ("answer", "sources")


def count(
    decisions: Decisions, uncounted: Mapping[str, int], extras: Extras, inputs: Inputs | None = None
) -> Tally:
    """`uncounted` says how many rows of the block are not among the decisions, by the reason."""
    cases, rows = written(decisions).cases, DecidedRows.of(decisions, extras, inputs)
    overall = {name: np.array(float(number)) for name, number in uncounted.items()}
    tally = Tally(Keyed.of(cases.group_names, {}), overall, rules=SUMS)
    for topic in TOPICS:
        topic.count(tally, rows)
    if cases.hidden is not None:
        tally.by_group["hidden_rows"] = rows.add.unweighted().total(cases.hidden.astype(np.float64))
    if labelled := rows.labelled():
        for topic in TOPICS:
            topic.count_labelled(tally, labelled)
    return tally


@np.errstate(all="ignore")
def summarize(tally: Tally, setting: Setting, warn: Warn) -> Report:
    """The report's warnings are the setting's own list, so `warn` is to add to that."""
    for message in (message for topic in TOPICS for message in topic.table_warnings(tally, setting)):
        warn(message)
    tally.drop(*(name for name, table in tally.tables.items() if len(table.groups) > MOST_GROUPS))
    context = Context(tally, setting)
    whole = Sample(context.whole, context)
    report = Report(_summary(whole), whole)
    for message in (message for topic in TOPICS for message in topic.warnings(report)):
        warn(message)
    return report


def _summary(whole: Sample) -> Summary:
    each = [topic.figures(whole) for topic in TOPICS]
    figures = _joined(each, whole)
    summary: dict[str, object] = {"format": FORMAT, **dict.fromkeys(_OPENING_KEYS)}
    for topic, keys in zip(TOPICS, each, strict=True):
        summary |= {**keys, **topic.whole_figures(whole, figures)}
    summary |= {"groups": _groups(whole.context), "undefined": whole.undefined}
    for key in _CLOSING_KEYS:
        summary[key] = summary.pop(key)
    return cast(Summary, summary)


def _joined(each: Iterable[Mapping[str, object]], sample: Sample) -> Figures:
    figures = {key: value for keys in each for key, value in keys.items()}
    return cast(Figures, figures | {"undefined": sample.undefined})


def _groups(context: Context) -> dict[str, Figures] | None:
    if "by" not in context.setting["columns"]:
        return None
    grouped = context.tally.grouped
    rows = grouped.sums["decisions"].sum(axis=1)
    names = sorted((name for name, at in grouped.groups.items() if rows[at]), key=_natural_order)
    samples = ((name, Sample(grouped.group(name), context, len(names))) for name in names)
    return {name: _joined((topic.figures(sample) for topic in TOPICS), sample) for name, sample in samples}


def _natural_order(name: str) -> list[tuple[int, str]]:
    """`week 2` comes before `week 10`."""
    parts = re.split(r"0*([0-9]+)", name.lower())
    return [(len(part) * (index % 2), part) for index, part in enumerate(parts)] + [(-1, name)]


@np.errstate(all="ignore")
def sections_of(report: Report, room: Room) -> list[Section]:
    passages = [passage for topic in TOPICS for passage in topic.words(report, room)]
    for text in report.summary["warnings"]:
        if REVERSED in text or room.is_stored:
            place = "answer/reversed" if REVERSED in text else "answer/warnings"
            passages.append(Passage(place, [Paragraph(f"Warning: {text}.", "warning")]))
    passages = [passage for passage in passages if not (room.is_brief and passage.place in DETAILS)]
    passages.sort(key=lambda passage: PLACES.index(passage.place))
    sections = []
    for key, (first, *others) in groupby(passages, lambda passage: passage.place.partition("/")[0]):
        if report.summary["rows"] or key in _SHOWN_WITHOUT_ROWS:
            blocks = [block for passage in (first, *others) for block in passage.blocks]
            sections.append(Section(first.title, blocks, key))
    return [section for section in sections if section.blocks]
