"""What the decisions cost, beside the other ways to decide."""

from bayescost_cli.report.topic import Passage, Topic
from bayescost_cli.report.topics.costs import figures, savings, words
from bayescost_cli.report.topics.costs.figures import GroupKeys as GroupKeys
from bayescost_cli.report.topics.costs.figures import Keys as Keys

TOPIC = Topic(
    sums=figures.SUMS | savings.SUMS,
    count=figures.count_expected,
    count_labelled=figures.count_realized,
    figures=figures.figures,
    whole_figures=figures.whole_figures,
    words=lambda report, _: [
        Passage("answer/costs", words.headline(report.summary)),
        Passage("costs", words.cost_table(report.summary), "Cost"),
    ],
)
