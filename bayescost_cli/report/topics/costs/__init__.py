"""What the decisions cost, beside the other ways to decide."""

from collections.abc import Iterator

from bayescost_cli.report.document import Paragraph
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics.costs import figures
from bayescost_cli.report.topics.costs.headline import headline
from bayescost_cli.report.topics.costs.table import cost_section


def _words(report: Report, _: Room) -> Iterator[Passage]:
    if not report.whole.rows:
        yield Passage("answer/costs", [Paragraph("There are no rows to decide.", "lead")])
    elif not report.summary["counterfactual"]:  # an experiment has a headline and a table of its own
        yield Passage("answer/costs", headline(report))
        yield Passage("costs", cost_section(report), report.noun.capitalize())


TOPIC = Topic(
    sums=figures.SUMS,
    count=figures.count_expected,
    count_labelled=figures.count_realized,
    figures=figures.figures,
    words=_words,
    merge=figures.merge,
)
