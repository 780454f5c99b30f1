"""One report from the reports of shards or days."""

from collections.abc import Collection, Iterable
from typing import Any

from bayescost_cli.core.errors import BayescostError, Place, Warn, listed
from bayescost_cli.report.contents import SUMS
from bayescost_cli.report.merging.overlap import Overlaps
from bayescost_cli.report.merging.settings import merged_setting
from bayescost_cli.report.merging.stored import StoredReport
from bayescost_cli.report.summary import summarize
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topic import Part, Report, all_agree


def merge_reports(reports: Iterable[StoredReport], warn: Warn, free_flags: Collection[str] = ()) -> Report:
    """Only one tally is held at a time. The runs may differ in `free_flags` without a note."""
    parts: list[Part] = []
    total, overlaps, warnings = Tally(rules=SUMS), Overlaps(), list[str]()
    for report in reports:
        sums = report.tally.whole()
        parts.append(Part(report.name, report.setting, float(sums["decisions"].sum()), float(sums["weight"])))
        _require_addable(parts[0], parts[-1])
        for warning in overlaps.admit(report):
            warnings.append(warning)
            warn(warning)
        is_grouped = all_agree(part.setting["columns"].get("by") for part in parts)
        if not is_grouped:
            total = total.ungrouped()
        total.add(report.tally if is_grouped else report.tally.ungrouped(), are_runs=True)
    setting = merged_setting(parts, overlaps.fingerprints, total, free_flags)
    setting["warnings"] += warnings
    if "compare" not in setting["columns"]:
        total.drop("expected_current", "realized_current", "saving_current", "class_saving/current")
        total.drop("current_decisions", "labelled_by_current", "stakes/current")

    def record(warning: str) -> None:
        setting["warnings"].append(warning)
        warn(warning)

    return summarize(total, setting, record)


def _require_addable(first: Part, other: Part) -> None:
    def show(value: Any) -> str:
        return "not given" if value is None else listed([value] if isinstance(value, str) else value)

    for key, verb in (("classes", "are"), ("actions", "are"), ("currency", "is")):
        ours, theirs = other.setting.get(key), first.setting.get(key)
        if ours != theirs:
            message = f"its {key} {verb} {show(ours)}, but {show(theirs)} in {first.name}"
            hint = "reports can be added up only with the same classes and actions, in order, and currency"
            raise BayescostError(message, Place(other.name), hint)
