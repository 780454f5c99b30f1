"""Drift: how far the scores, decisions and features lie from those of earlier rows. It needs no labels."""

from typing import TypedDict

from bayescost_cli.report.topic import Passage, Topic
from bayescost_cli.report.topics.drift import figures, histograms
from bayescost_cli.report.topics.drift.figures import Drift
from bayescost_cli.report.topics.drift.histograms import ReferenceFacts


class SettingKeys(TypedDict):
    reference: ReferenceFacts | None


class Keys(SettingKeys):
    drift: Drift | None


TOPIC = Topic(
    sums=histograms.SUMS,
    whole_figures=lambda whole, _: Keys(
        drift=figures.figures(whole.context.tally, whole, whole.setting), reference=whole.setting["reference"]
    ),
    words=lambda report, room: [
        Passage("drift", figures.words(report.summary, room.most_rows // 3), "Drift")
    ],
    warnings=lambda report: figures.warnings(report.summary),
    merge=lambda merge: SettingKeys(reference=figures.merged(merge.tally, merge.settings, merge.notes)),
)
