"""Whether the scores can be trusted."""

from bayescost_cli.report.topic import Passage, Topic
from bayescost_cli.report.topics.calibration import figures, words
from bayescost_cli.report.topics.calibration.figures import GroupKeys as GroupKeys

TOPIC = Topic(
    sums=figures.SUMS,
    count_labelled=figures.count,
    figures=figures.figures,
    words=lambda report, _: [Passage("answer/calibration", words.verdict(report))],
)
