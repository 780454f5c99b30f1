"""What other decisions would have cost, from a log in which chance had a part in each action."""

from collections.abc import Iterator
from typing import TypedDict

from bayescost_cli.core.texts import JOINT
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics.counterfactual import figures, words
from bayescost_cli.report.topics.counterfactual.figures import Counterfactual


class GroupKeys(TypedDict):
    counterfactual: Counterfactual | None


def _words(report: Report, room: Room) -> Iterator[Passage]:
    by = JOINT.join(report.summary["columns"].get("by", ()))
    yield Passage("counterfactual", words.tables(report.summary, room.most_rows), "Did it pay")
    yield Passage("groups/counterfactual", words.group_tables(report.summary, by, room.most_rows))


def _warnings(report: Report) -> Iterator[str]:
    if report.summary["counterfactual"] and not report.summary["merged"]:  # which repeats its parts' warnings
        yield from words.warnings(report.summary)


TOPIC = Topic(
    sums=figures.SUMS,
    count=lambda tally, rows: figures.count(tally, rows.decisions, rows.add),
    figures=lambda sample: GroupKeys(counterfactual=figures.figures(sample)),
    words=_words,
    warnings=_warnings,
)
