"""The constraints: what is used of each bound, what more would be worth, and what they cost."""

from typing import TypedDict

from bayescost_cli.report.schema import ConstraintName
from bayescost_cli.report.topic import Passage, Topic
from bayescost_cli.report.topics.constraints import counting, figures, standing, words
from bayescost_cli.report.topics.constraints.schema import (
    ConstraintFacts,
    ConstraintFigures,
    ConstraintsCost,
    Gap,
    Measured,
)


class GroupKeys(TypedDict):
    constraints: dict[ConstraintName, Measured] | None


class SettingKeys(TypedDict):
    constraints: dict[ConstraintName, ConstraintFacts] | None
    constraints_cost: Gap | None


class Keys(TypedDict):
    constraints: dict[ConstraintName, ConstraintFigures] | None
    constraints_cost: ConstraintsCost | None


TOPIC = Topic(
    sums=counting.SUMS,
    count=lambda tally, rows: counting.count(tally, rows.decisions, rows.add),
    figures=lambda sample: GroupKeys(
        constraints=figures.measured(sample, sample.context.whole, sample.setting)
    ),
    whole_figures=lambda whole, _: Keys(
        constraints=figures.figures(whole.context.tally, whole, whole.setting),
        constraints_cost=figures.total_cost(whole.sums, whole.setting),
    ),
    words=lambda report, room: [
        Passage("constraints", words.words(report.summary, room.most_rows), "Constraints")
    ],
    table_warnings=lambda tally, setting: figures.warnings(tally.tables, setting["constraints"]),
    merge=lambda merge: SettingKeys(
        constraints=standing.merged(merge.settings, merge.notes),
        constraints_cost=standing.merged_gap(merge.settings),
    ),
)
