"""One report from the reports of shards or days."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescost_cli.errors import BayescostError, Place, Warn, listed, quoted
from bayescost_cli.report.digits import figure, whole_number
from bayescost_cli.report.schema import LabelCounts, Limit, Priors, Run, Setting, SweepStep, WorstCell
from bayescost_cli.report.stored import StoredReport
from bayescost_cli.report.summary import Report, summarize
from bayescost_cli.report.tally import Tally

# These say where things went or came from, not what was decided.
_INCIDENTAL_FLAGS = (
    "output", "output-format", "report", "format", "rejects", "quiet", "fail-if",
    "costs", "set", "limit", "model", "labels", "keep", "add", "prefix", "precision",
)  # fmt: skip


@dataclass(frozen=True)
class _Part:
    name: str
    setting: Setting
    rows: float
    weight: float


def merge_reports(reports: Iterable[StoredReport], warn: Warn) -> Report:
    """Only one tally is held at a time."""
    parts: list[_Part] = []
    total, seen, warnings = Tally(), dict[str, str](), list[str]()
    for report in reports:
        sums = report.tally.whole()
        parts.append(
            _Part(report.name, report.setting, float(sums["decisions"].sum()), float(sums["weight"]))
        )
        _require_addable(parts[0], parts[-1])
        if report.checksum in seen and parts[-1].weight:
            warnings.append(
                f"{report.name} has the same sums as {seen[report.checksum]}: are its rows counted twice?"
            )
            warn(warnings[-1])
        seen[report.checksum] = report.name
        is_grouped = _all_agree(part.setting["columns"].get("by") for part in parts)
        if not is_grouped:
            total = total.ungrouped()
        total.add(report.tally if is_grouped else report.tally.ungrouped())
    notes = list(_differences(parts))
    setting = _merged_setting(parts, notes)
    setting["warnings"] += warnings
    if "compare" not in setting["columns"]:
        total.drop("expected_current", "realized_current", "saving_current")
    return summarize(total, setting)


def _all_agree(values: Iterable[Any]) -> bool:
    first, *others = values
    return all(value == first for value in others)


def _require_addable(first: _Part, other: _Part) -> None:
    def show(value: Any) -> str:
        return "not given" if value is None else listed([value] if isinstance(value, str) else value)

    for key, verb in (("classes", "are"), ("actions", "are"), ("currency", "is")):
        ours, theirs = other.setting.get(key), first.setting.get(key)
        if ours != theirs:
            message = f"its {key} {verb} {show(ours)}, but {show(theirs)} in {first.name}"
            hint = "reports can be added up only with the same classes and actions, in order, and currency"
            raise BayescostError(message, Place(other.name), hint)


def _merged_setting(parts: Sequence[_Part], notes: list[str]) -> Setting:
    settings = [part.setting for part in parts]
    columns = defaultdict[str, list[str]](list)
    for role, names in (item for setting in settings for item in setting["columns"].items()):
        columns[role] = list(dict.fromkeys([*columns[role], *names]))
    for role, loss in (("by", "groups are"), ("compare", "current decisions are")):
        is_everywhere = all(role in setting["columns"] for setting in settings)
        if role in columns and not (
            is_everywhere and (role == "compare" or _all_agree(s["columns"][role] for s in settings))
        ):
            del columns[role]
            notes.append(f"The {loss} left out, as the runs differ in --{role}")
    earlier = [setting["merged"] for setting in settings if setting["merged"]]
    names = [name for p in parts for name in (p.setting["merged"] or {"reports": [p.name]})["reports"]]
    merged: Setting = {
        **settings[0],
        "columns": dict(columns),
        "worst_cell": _worst_cell(parts),
        "priors": _priors(parts, notes),
        "limits": _limits(settings, notes),
        "sweep": _sweep(settings, notes),
        "labels": _labels(settings),
        "warnings": [f"{part.name}: {text}" for part in parts for text in part.setting["warnings"]],
        "run": _run([setting["run"] for setting in settings]),
    }
    notes = [*(note for before in earlier for note in before["notes"]), *notes]
    merged["merged"] = {"reports": names, "notes": list(dict.fromkeys(notes))}
    return merged


def _worst_cell(parts: Sequence[_Part]) -> WorstCell:
    """A formula's cost is its mean over the runs that name the same cell."""
    filled = [part for part in parts if part.rows] or parts
    worst = max((part.setting["worst_cell"] for part in filled), key=lambda cell: cell["cost"] or 0)
    alike = [part for part in filled if {**part.setting["worst_cell"], "cost": worst["cost"]} == worst]
    if not worst["formula"] or worst["cost"] is None:
        return worst
    total = sum((part.setting["worst_cell"]["cost"] or 0) * part.rows for part in alike)
    return {**worst, "cost": figure(total / sum(part.rows for part in alike))}


def _priors(parts: Sequence[_Part], notes: list[str]) -> Priors | None:
    priors = [priors for part in parts if (priors := part.setting["priors"])]
    if len(priors) < len(parts):
        return None
    is_estimated = any(each["estimated"] for each in priors)
    if len(parts) == 1 or (_all_agree(priors) and not is_estimated):
        return priors[0]
    notes.append(f"Each run {'estimated' if is_estimated else 'had'} its own priors; these are their mean")
    classes, weights = parts[0].setting["classes"], [part.weight for part in parts]
    shares = [[each["deploy"][name] for name in classes] for each in priors]
    means = np.average(shares, axis=0, weights=weights if any(weights) else None)
    return {
        "train": priors[0]["train"] if _all_agree(each["train"] for each in priors) else None,
        "deploy": {name: figure(mean) or 0.0 for name, mean in zip(classes, means, strict=True)},
        "estimated": is_estimated,
        "converged": all(each["converged"] is not False for each in priors) if is_estimated else None,
    }


def _limits(settings: Sequence[Setting], notes: list[str]) -> dict[str, Limit] | None:
    if len(settings) == 1:
        return settings[0]["limits"]
    each = [setting["limits"] or {} for setting in settings]
    if any(each):
        notes.append("Each run met its limits alone: those that all had are added up, and have no price")
    limits: dict[str, Limit] = {
        action: {
            "limit": sum(limits[action]["limit"] for limits in each),
            "used": sum(limits[action]["used"] for limits in each),
            "price": None,
        }
        for action in each[0]
        if all(action in limits for limits in each)
    }
    return limits or None


def _sweep(settings: Sequence[Setting], notes: list[str]) -> list[SweepStep] | None:
    sweeps = [setting["sweep"] or [] for setting in settings]
    if not _all_agree([(step["param"], step["value"]) for step in sweep] for sweep in sweeps):
        notes.append("The sweep is left out, as the runs differ in --sweep")
        return None
    merged: list[SweepStep] = []
    for position, first in enumerate(sweeps[0]):
        steps = [sweep[position] for sweep in sweeps]
        changed, regret = np.array([(step["changed"], step["regret"]) for step in steps], np.float64).sum(
            axis=0
        )
        merged.append({**first, "changed": whole_number(changed), "regret": figure(regret)})
    return merged or None


def _labels(settings: Sequence[Setting]) -> LabelCounts | None:
    """Runs that joined one file leave unmatched only what none of them matched."""
    matched = Counter[tuple[str, int]]()
    for setting in settings:
        if labels := setting["labels"]:
            name = str((setting["run"]["flags"] or {}).get("labels"))
            matched[name, labels["matched"] + labels["unmatched"]] += labels["matched"]
    found = sum(min(count, size) for (_, size), count in matched.items())
    return {"matched": found, "unmatched": sum(size for _, size in matched) - found} if matched else None


def _run(runs: Sequence[Run]) -> Run:
    """Whatever the runs do not have in common is null."""
    first, flags = runs[0], runs[0]["flags"] or {}
    return {
        "version": first["version"] if _all_agree(run["version"] for run in runs) else None,
        "inputs": [name for run in runs for name in run["inputs"]],
        "flags": {k: v for k, v in flags.items() if all((run["flags"] or {}).get(k) == v for run in runs)},
        "costs": first["costs"] if _all_agree(run["costs"] for run in runs) else None,
        "params": first["params"] if _all_agree(run["params"] for run in runs) else None,
        "model": first["model"] if _all_agree(_model_hash(run) for run in runs) else None,
    }


def _model_hash(run: Run) -> str | None:
    return run["model"]["sha256"] if run["model"] else None


def _differences(parts: Sequence[_Part]) -> Iterator[str]:
    facts = [_facts(part.setting["run"]) for part in parts]
    for what in dict.fromkeys(key for each in facts for key in each):
        holders = defaultdict[str, list[str]](list)
        for part, each in zip(parts, facts, strict=True):
            holders[json.dumps(each.get(what), ensure_ascii=False)].append(part.name)
        if len(holders) > 1:
            cases = [f"{_brief(value)} in {listed(names, 2)}" for value, names in holders.items()]
            yield f"The runs differ in {what}: {'; '.join(cases[:4])}" + ("; and so on" if cases[4:] else "")


def _facts(run: Run) -> Mapping[str, Any]:
    costs = {
        key: value
        for key, value in (run["costs"] or {}).items()
        if key not in ("params", "classes", "actions")
    }
    return {
        "the version": run["version"],
        "the model": _model_hash(run),
        **{f"the param {quoted(name)}": value for name, value in (run["params"] or {}).items()},
        **{f"the cost file's {key}": value for key, value in costs.items()},
        **{
            f"--{name}": value
            for name, value in (run["flags"] or {}).items()
            if name not in _INCIDENTAL_FLAGS
        },
    }


def _brief(value: str) -> str:
    return "none" if value == "null" else value if len(value) <= 60 else value[:57] + "..."
