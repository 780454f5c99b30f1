"""What other decisions would have cost, from a log in which chance had a part in each action."""

from bayescost_cli.report.topic import Topic
from bayescost_cli.report.topics.counterfactual import figures, words
from bayescost_cli.report.topics.counterfactual.figures import GroupKeys as GroupKeys

TOPIC = Topic(
    sums=figures.SUMS,
    count=figures.count,
    figures=figures.figures,
    words=words.passages,
    warnings=words.warnings,
)
