"""The report's table of contents: its topics, their keys, and where their words go."""

from collections.abc import Sequence

from bayescost_cli.report.schema import GroupName
from bayescost_cli.report.topic import Topic
from bayescost_cli.report.topics import (
    amounts,
    bins,
    calibration,
    constraints,
    costs,
    counterfactual,
    decisions,
    drift,
    exploring,
    groups,
    limits,
    outcomes,
    priors,
    sources,
    sweep,
    ties,
    versus,
)
from bayescost_cli.report.topics.costs import figures as cost_figures

# In the order of their keys in the JSON report.
TOPICS: Sequence[Topic] = (
    decisions.TOPIC,
    costs.TOPIC,
    outcomes.TOPIC,
    calibration.TOPIC,
    amounts.TOPIC,
    counterfactual.TOPIC,
    versus.TOPIC,
    priors.TOPIC,
    limits.TOPIC,
    constraints.TOPIC,
    exploring.TOPIC,
    sweep.TOPIC,
    drift.TOPIC,
    bins.TOPIC,
    groups.TOPIC,
    ties.TOPIC,
    sources.TOPIC,
)

SUMS = {name: merging for topic in TOPICS for name, merging in topic.sums.items()}

# In the order that people ask. Those that share the word before a slash make one section.
PLACES = (
    "answer/reversed",
    "answer/contest", "answer/costs", "answer/bounds", "answer/exploring", "answer/uncounted",
    "answer/calibration", "answer/warnings",
    "counterfactual", "versus", "costs", "decisions", "confusion", "quantiles", "rates", "accuracy",
    "limits", "constraints", "constraints/detail", "cells", "sweep", "bounds",
    "drift", "drift/detail", "priors", "priors/detail", "groups", "groups/detail", "sources",
)  # fmt: skip

# `decide` prints the answer, the counts, the bounds, and what a flag asked for. It leaves these to a report.
DETAILS = {
    "counterfactual", "costs", "confusion", "quantiles", "rates", "accuracy", "constraints/detail",
    "cells", "drift/detail", "priors/detail", "groups/detail", "sources",
}  # fmt: skip


class _EverySample(decisions.GroupKeys, calibration.GroupKeys, counterfactual.GroupKeys, versus.GroupKeys):
    undefined: dict[str, str]  # the path of a null figure -> why


class Figures(_EverySample, cost_figures.GroupKeys, constraints.GroupKeys):
    """The keys of one group."""


class Summary(
    _EverySample,
    decisions.Keys,
    cost_figures.BaselineKeys,
    outcomes.Keys,
    versus.Keys,
    priors.Keys,
    limits.Keys,
    constraints.Keys,
    exploring.Keys,
    sweep.Keys,
    drift.Keys,
    sources.Keys,
):
    """The JSON report. Every format renders this one result, and gates are checked against it."""

    format: int
    groups: dict[GroupName, Figures] | None


class Setting(
    decisions.SettingKeys,
    priors.Keys,
    limits.SettingKeys,
    constraints.SettingKeys,
    exploring.SettingKeys,
    sweep.SettingKeys,
    drift.SettingKeys,
    sources.Keys,
):
    """What a report says that is no sum over rows. A key that older reports lack must allow None."""
