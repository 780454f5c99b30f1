"""How many rows were counted, and how many were not."""

from collections.abc import Iterator
from typing import TypedDict

from bayescost_cli.core.errors import counted
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.sample import NOT_COUNTED, Sample
from bayescost_cli.report.schema import Figures, Summary
from bayescost_cli.report.tally import Over, sums_over
from bayescost_cli.report.topic import Passage, Topic


class GroupKeys(TypedDict):
    rows: int


class SettingKeys(TypedDict):
    classes: list[str]
    actions: list[str]
    currency: str | None


class Keys(SettingKeys):
    bad_rows: int
    undecided_rows: int
    empty_rows: int | None


def _figures(sample: Sample) -> GroupKeys:
    if no_scores := sample.context.no_scores:
        sample.null(no_scores, "expected", "calibration")
    if sample.no_labels and not sample.has_labels:
        sample.null(sample.no_labels, "realized", "calibration")
    return {"rows": sample.rows}


def _whole_figures(whole: Sample, _: Figures) -> Keys:
    if (empty := whole.sums.get("empty_rows")) is None:
        whole.null(NOT_COUNTED, "empty_rows")
    return {
        "bad_rows": int(whole.sums["bad_rows"]),
        "undecided_rows": int(whole.sums["undecided_rows"]),
        "empty_rows": None if empty is None else int(empty),
        "classes": whole.setting["classes"],
        "actions": whole.setting["actions"],
        "currency": whole.setting["currency"],
    }


def _uncounted(summary: Summary) -> Iterator[Block]:
    for count, noun, why in (
        (summary["bad_rows"], "bad row", ""),
        (summary["undecided_rows"], "row", " with no decision"),
        (summary["empty_rows"], "empty row", ""),
    ):
        if count:
            yield Paragraph(f"Not counted: {counted(count, noun)}{why}.", "warning")


TOPIC = Topic(
    sums={
        **sums_over(Over.RARE_ROWS, "bad_rows", "undecided_rows", "hidden_rows"),
        **sums_over(Over.ALL_ROWS, "empty_rows"),
    },
    figures=_figures,
    whole_figures=_whole_figures,
    words=lambda report, _: [Passage("answer/uncounted", _uncounted(report.summary))],
)
