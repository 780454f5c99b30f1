"""What the decisions cost, beside the other ways to decide."""

from collections.abc import Iterator

from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics.costs import figures
from bayescost_cli.report.topics.costs.headline import headline
from bayescost_cli.report.topics.costs.table import cost_section


def _words(report: Report, _: Room) -> Iterator[Passage]:
    yield Passage("answer/costs", headline(report))
    if not (report.summary["counterfactual"] and report.whole.context.no_scores):
        yield Passage("costs", cost_section(report), report.noun.capitalize())


TOPIC = Topic(
    sums=figures.SUMS,
    count=figures.count_expected,
    count_labelled=figures.count_realized,
    figures=figures.figures,
    words=_words,
    merge=figures.merge,
)
