"""What the decisions cost, beside the other ways to decide."""

from bayescost_cli.report.topic import Topic
from bayescost_cli.report.topics.costs import figures, words
from bayescost_cli.report.topics.costs.figures import BaselineKeys as BaselineKeys
from bayescost_cli.report.topics.costs.figures import GroupKeys as GroupKeys

TOPIC = Topic(
    sums=figures.SUMS,
    count=figures.count_expected,
    count_labelled=figures.count_realized,
    figures=figures.figures,
    words=words.passages,
    merge=figures.merge,
)
