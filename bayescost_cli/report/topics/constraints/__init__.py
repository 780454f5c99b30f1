"""The constraints: what is used of each bound, what more would be worth, and what they cost."""

from bayescost_cli.report.topic import Topic
from bayescost_cli.report.topics.constraints import counting, figures, words
from bayescost_cli.report.topics.constraints.figures import GroupKeys as GroupKeys
from bayescost_cli.report.topics.constraints.figures import Keys as Keys
from bayescost_cli.report.topics.constraints.figures import SettingKeys as SettingKeys

TOPIC = Topic(
    sums=counting.SUMS,
    count=counting.count,
    figures=figures.figures,
    whole_figures=figures.whole_figures,
    words=words.passages,
    table_warnings=figures.warnings,
    merge=figures.merged,
)
