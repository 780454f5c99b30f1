"""One report from the reports of shards or days."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import Any, cast

from bayescost_cli.core.errors import BayescostError, Place, Warn, listed, quoted
from bayescost_cli.report.contents import SUMS, TOPICS
from bayescost_cli.report.merging.overlap import Overlaps
from bayescost_cli.report.merging.stored import StoredReport
from bayescost_cli.report.schema import Setting
from bayescost_cli.report.summary import summarize
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topic import Merge, Part, Report, all_agree, common
from bayescost_cli.report.topics.constraints.counting import shared_bounds
from bayescost_cli.report.topics.sources import Run

_MOST_VALUES = 4
_LONGEST_VALUE = 60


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
        for table in report.tally.tables.values():
            if "bound" in table.sums:
                table.sums["shared_bound"] = shared_bounds(table)
        is_grouped = all_agree(part.setting["columns"].get("by") for part in parts)
        if not is_grouped:
            total = total.ungrouped()
        total.add(report.tally if is_grouped else report.tally.ungrouped(), are_runs=True)
    setting = _merged_setting(parts, overlaps.fingerprints, total, free_flags)
    setting["warnings"] += warnings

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


def _merged_setting(
    parts: Sequence[Part], fingerprints: list[str], tally: Tally, free_flags: Collection[str]
) -> Setting:
    notes = list(_differences(parts, free_flags))
    settings = [part.setting for part in parts]
    columns = defaultdict[str, list[str]](list)
    for role, names in (item for setting in settings for item in setting["columns"].items()):
        columns[role] = list(dict.fromkeys([*columns[role], *names]))
    if not all_agree(setting["columns"].get("by") for setting in settings):
        del columns["by"]
        notes.append("The groups are left out, as the runs differ in --by")
    if not all_agree("compare" in setting["columns"] for setting in settings):
        del columns["compare"]
        notes.append("The current decisions are left out, as the runs differ in --compare")
    earlier = [setting["merged"] for setting in settings if setting["merged"]]
    names = [name for p in parts for name in (p.setting["merged"] or {"reports": [p.name]})["reports"]]
    merged: Setting = {
        **settings[0],
        "columns": dict(columns),
        "warnings": [f"{part.name}: {text}" for part in parts for text in part.setting["warnings"]],
        "run": _common_run([setting["run"] for setting in settings]),
    }
    for topic in TOPICS:
        merged |= cast(Setting, topic.merge(Merge(parts, tally, notes)))
    notes = [*(note for before in earlier for note in before["notes"]), *notes]
    merged["merged"] = {"reports": names, "fingerprints": fingerprints, "notes": list(dict.fromkeys(notes))}
    return merged


def _common_run(runs: Sequence[Run]) -> Run:
    """Whatever the runs do not have in common is null."""
    first, flags = runs[0], runs[0]["flags"] or {}
    each = [run["versus_models"] or [] for run in runs]
    models = [model for model in each[0] if all(model in others for others in each)]
    return {
        "version": common(run["version"] for run in runs),
        "inputs": [name for run in runs for name in run["inputs"]],
        "stopped": any(run["stopped"] for run in runs),
        "replayed": sum(run["replayed"] or 0 for run in runs),
        "flags": {k: v for k, v in flags.items() if all((run["flags"] or {}).get(k) == v for run in runs)},
        "costs": common(run["costs"] for run in runs),
        "params": common(run["params"] for run in runs),
        "model": first["model"] if all_agree(_model_hash(run) for run in runs) else None,
        "versus_models": models or None,
    }


def _model_hash(run: Run) -> str | None:
    return run["model"]["sha256"] if run["model"] else None


def _differences(parts: Sequence[Part], free_flags: Collection[str]) -> Iterator[str]:
    facts = [_facts(part.setting["run"], free_flags) for part in parts]
    for what in dict.fromkeys(key for each in facts for key in each):
        holders = defaultdict[str, list[str]](list)
        for part, each in zip(parts, facts, strict=True):
            holders[json.dumps(each.get(what), ensure_ascii=False)].append(part.name)
        if len(holders) > 1:
            shown = list(holders)[:_MOST_VALUES]
            cases = [f"{_brief(value, shown)} in {listed(holders[value], 2)}" for value in shown]
            cases += ["and so on"] if len(holders) > len(shown) else []
            yield f"The runs differ in {what}: {'; '.join(cases)}"


def _facts(run: Run, free_flags: Collection[str]) -> Mapping[str, Any]:
    costs = {k: v for k, v in (run["costs"] or {}).items() if k not in ("params", "classes", "actions")}
    return {
        "the version": run["version"],
        "the model": _model_hash(run),
        **{f"the challenger {quoted(each['file'])}": each["sha256"] for each in run["versus_models"] or ()},
        **{f"the param {quoted(name)}": value for name, value in (run["params"] or {}).items()},
        **{f"the cost file's {key}": value for key, value in costs.items()},
        **{f"--{name}": value for name, value in (run["flags"] or {}).items() if name not in free_flags},
    }


def _brief(value: str, all_values: Iterable[str]) -> str:
    """Give the part of a long value where it departs from the one that is most like it."""
    if len(value) <= _LONGEST_VALUE:
        return "none" if value == "null" else value
    alike = max(len(commonprefix([value, other])) for other in all_values if other != value)  # noqa: RUF071
    start = max(alike - _LONGEST_VALUE // 2, 0)
    end = start + _LONGEST_VALUE
    return "..." * (start > 0) + value[start:end] + "..." * (end < len(value))
