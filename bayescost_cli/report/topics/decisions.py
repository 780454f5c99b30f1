"""How many rows got each action, and how many were not counted."""

from collections.abc import Iterator
from typing import TypedDict

from bayescost_cli.core.digits import DASH, column, figure, percent
from bayescost_cli.core.errors import counted
from bayescost_cli.report.block import DecidedRows
from bayescost_cli.report.document import Block, Paragraph, largest, rest, table
from bayescost_cli.report.sample import NOT_COUNTED, Context, Sample
from bayescost_cli.report.schema import ActionName, Figures
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics import amounts


class GroupKeys(TypedDict):
    rows: int
    decisions: dict[ActionName, int]
    shares: dict[ActionName, float | None]


class SettingKeys(TypedDict):
    classes: list[str]
    actions: list[str]
    currency: str | None


class Keys(SettingKeys):
    bad_rows: int
    undecided_rows: int
    empty_rows: int | None


def _figures(sample: Sample) -> GroupKeys:
    sample.null(sample.context.no_scores, "expected", "calibration")
    if not sample.has_labels:
        sample.null(sample.no_labels, "realized", "calibration")
    return {"rows": sample.rows, "decisions": sample.by_action("decisions"), "shares": shares(sample)}


def shares(sample: Sample) -> dict[str, float | None]:
    if not sample.rows:
        sample.null("there are no rows", "shares")
    each = (sample.sums["decisions"] / sample.rows).tolist()
    return dict(zip(sample.context.actions, map(figure, each), strict=True))


def _count(tally: Tally, rows: DecidedRows) -> None:
    if rows.add.is_weighted:
        tally.by_group["decision_weights"] = rows.add.by(rows.actions, len(rows.expected))


def printed_shares(sums: Sums, context: Context) -> dict[str, str]:
    """Where the rows are the possible outcomes, an action's share is its chance."""
    amounts = sums.get("decision_weights" if context.rows_are_outcomes else "decisions")
    if amounts is None or not amounts.any():
        return dict.fromkeys(context.actions, DASH)
    each = map(figure, amounts / amounts.sum())
    return dict(zip(context.actions, map(percent, each), strict=True))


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


def _words(report: Report, room: Room) -> Iterator[Passage]:
    title = "Decisions taken" if report.whole.context.were_taken else "Decisions"
    yield Passage("answer/uncounted", _uncounted(report))
    yield Passage("decisions", _table(report, room.most_rows), title)


def _table(report: Report, most_rows: int) -> Iterator[Block]:
    decisions = report.summary["decisions"]
    if written := amounts.range_of(report.summary):
        yield table({"Actions": [written]}, amounts.sizes_of([decisions]))
        return
    actions = largest(decisions, most_rows)
    printed = printed_shares(report.whole.sums, report.whole.context)
    share = "Chance" if report.whole.context.rows_are_outcomes else "Share"
    figures = {"Rows": column(decisions[a] for a in actions), share: [printed[a] for a in actions]}
    if report.whole.is_partly_labelled:
        labelled = report.whole.by_action("labelled_by_action")
        figures["Labelled"] = column(labelled[action] for action in actions)
    yield table({"Action": actions}, figures)
    yield from rest(len(decisions) - len(actions), "rarer action")


def _uncounted(report: Report) -> Iterator[Block]:
    summary, fallback = report.summary, report.flags.get("fallback")
    kinds = (
        (summary["bad_rows"], "bad row", f" that got {fallback}" if fallback else ""),
        (summary["undecided_rows"], "row", " with no decision"),
        (summary["empty_rows"], "empty row", ""),
    )
    if uncounted := [counted(count, noun) + why for count, noun, why in kinds if count]:
        yield Paragraph(f"Not counted: {'; '.join(uncounted)}.", "warning")


TOPIC = Topic(
    sums={
        **sums_over(Over.RARE_ROWS, "bad_rows", "undecided_rows", "hidden_rows"),
        **sums_over(Over.ALL_ROWS, "empty_rows", "decision_weights"),
    },
    count=_count,
    figures=_figures,
    whole_figures=_whole_figures,
    words=_words,
)
