"""What was read, and what made the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from bayescost_cli.core.digits import figure, money, number
from bayescost_cli.core.errors import counted, listed, quoted
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.sample import challengers_of, flattery
from bayescost_cli.report.schema import ActionName, ClassName, ParamName, Setting
from bayescost_cli.report.tally import Over, sums_over
from bayescost_cli.report.topic import Merge, Part, Passage, Report, Room, Topic


class ModelStamp(TypedDict):
    file: str
    sha256: str


class Run(TypedDict):
    version: str | None
    inputs: list[str]
    stopped: bool | None  # by a signal, before the input ended
    replayed: int | None  # the rows that --state knew already
    flags: dict[str, Any] | None
    costs: dict[str, Any] | None
    params: dict[ParamName, Any] | None
    model: ModelStamp | None
    versus_models: list[ModelStamp] | None


class Merged(TypedDict):
    reports: list[str]
    fingerprints: list[str] | None  # by which a later merge knows those reports again
    notes: list[str]


class WorstCell(TypedDict):
    truth: ClassName
    action: ActionName
    cost: float | None  # the mean, where it is a formula over columns
    formula: str | None


class LabelCounts(TypedDict):
    matched: int
    unmatched: int


class Keys(TypedDict):
    labels: LabelCounts | None
    default_labels: list[str] | None  # the classes that --label-default gave
    warnings: list[str]
    columns: dict[str, list[str]]  # what they were read as -> their names
    worst_cell: WorstCell | None  # of a matrix of classes
    merged: Merged | None
    run: Run


def _words(report: Report, room: Room) -> Iterator[Passage]:
    run = report.summary["run"]
    if run["stopped"] and not room.is_stored:  # there, a warning says so
        text = "The run was stopped before the input ended."
        yield Passage("answer/uncounted", [Paragraph(text, "warning")])
    if replayed := run["replayed"]:
        text = f"Sent again: {counted(replayed, 'row')}, decided as before and not charged to a bound twice."
        yield Passage("answer/uncounted", [Paragraph(text)])
    yield Passage("sources", _sources(report), "What was read")
    if room.is_stored:
        yield Passage("sources", _makers(run))


def _sources(report: Report) -> Iterator[Block]:
    summary = report.summary
    read = [f"{role} {listed(names, 6)}" for role, names in summary["columns"].items()]
    yield Paragraph(f"Columns: {'; '.join(read)}.")
    if worst := summary["worst_cell"]:
        cost = money(worst["cost"], report.currency)
        if formula := worst["formula"]:
            cost = formula if worst["cost"] is None else f"{cost} on average (formula: {formula})"
        case = f"deciding {worst['action']} when the truth is {worst['truth']}"
        yield Paragraph(f"Dearest case: {case} costs {cost}.")
    if labels := summary["labels"]:
        yield Paragraph(f"Labels file: {labels['matched']:,} matched, {labels['unmatched']:,} unmatched.")
    if trusted := report.flags.get("trust"):
        yield Paragraph(f"Not checked, because of --trust: {trusted[0].replace(',', ', ')}.")
    if merged := summary["merged"]:
        yield Paragraph(f"Merged from {counted(len(merged['reports']), 'report')}.")
        yield from (Paragraph(f"{note}.", "warning") for note in merged["notes"])


def _makers(run: Run) -> Iterator[Block]:
    yield Paragraph(f"Input: {listed(run['inputs'], 6)}.")
    if params := run["params"]:
        values = (f"{name} = {v if isinstance(v, str) else number(v)}" for name, v in params.items())
        yield Paragraph(f"Params: {', '.join(values)}.")
    for model in filter(None, [run["model"], *(run["versus_models"] or ())]):
        yield Paragraph(f"Model: {model['file']} (SHA-256 {model['sha256'][:12]}).")
    if run["version"]:
        yield Paragraph(f"Made by bayescost {run['version']}.", "note")


def _warnings(report: Report) -> Iterator[str]:
    """Tell of a model that was given its own training rows. The sample withholds its figures."""
    for name in (None, *challengers_of(report.whole.sums)):
        if flattery(report.whole.sums, name):
            yield (
                f"{'the model' if name is None else quoted(name)} was fitted on some of these very rows, so "
                "they cannot judge it; use other rows or the file that fit --held-out writes, or pass "
                "--trust training to see the figures anyway"
            )


def _merge(merge: Merge) -> dict[str, object]:
    defaults = {name for setting in merge.settings for name in setting["default_labels"] or ()}
    return {
        "labels": _labels(merge.settings),
        "default_labels": sorted(defaults) or None,
        "worst_cell": _worst_cell(merge.parts),
    }


def _worst_cell(parts: Sequence[Part]) -> WorstCell | None:
    """A formula's cost is its mean over the runs that name the same cell."""
    filled = [part for part in parts if part.rows] or parts
    cells = [(cell, part.rows) for part in filled if (cell := part.setting["worst_cell"])]
    worst = max((cell for cell, _ in cells), key=lambda cell: cell["cost"] or 0, default=None)
    if not worst or not worst["formula"] or worst["cost"] is None:
        return worst
    alike = [(cell["cost"] or 0, rows) for cell, rows in cells if {**cell, "cost": worst["cost"]} == worst]
    total = sum(cost * rows for cost, rows in alike)
    return {**worst, "cost": figure(total / sum(rows for _, rows in alike))}


def _labels(settings: Sequence[Setting]) -> LabelCounts | None:
    """Runs that joined one file leave unmatched only what none of them matched."""
    matched = Counter[tuple[str, int]]()
    for setting in settings:
        if labels := setting["labels"]:
            files = (setting["run"]["flags"] or {}).get("labels")
            name = str([files] if isinstance(files, str) else files)  # 0.2 took one file
            matched[name, labels["matched"] + labels["unmatched"]] += labels["matched"]
    found = sum(min(count, size) for (_, size), count in matched.items())
    return {"matched": found, "unmatched": sum(size for _, size in matched) - found} if matched else None


TOPIC = Topic(
    sums=sums_over(Over.RARE_ROWS, "training"),
    whole_figures=lambda whole, _: {key: whole.setting.get(key) for key in Keys.__annotations__},
    words=_words,
    warnings=_warnings,
    merge=_merge,
)
