"""What a merged report says that is no sum over rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from bayescost_cli.core.digits import figure
from bayescost_cli.report.merging.parts import Part, all_agree
from bayescost_cli.report.merging.runs import common_run, differences
from bayescost_cli.report.schema import LabelCounts, Setting, WorstCell
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topics import exploring, limits, priors, sweep
from bayescost_cli.report.topics.constraints import standing as constraints
from bayescost_cli.report.topics.drift import figures as drift


def merged_setting(parts: Sequence[Part], fingerprints: list[str], tally: Tally) -> Setting:
    notes = list(differences(parts))
    settings = [part.setting for part in parts]
    columns = defaultdict[str, list[str]](list)
    for role, names in (item for setting in settings for item in setting["columns"].items()):
        columns[role] = list(dict.fromkeys([*columns[role], *names]))
    for role, loss in (("by", "groups are"), ("compare", "current decisions are")):
        is_everywhere = all(role in setting["columns"] for setting in settings)
        if role in columns and not (
            is_everywhere and (role == "compare" or all_agree(s["columns"][role] for s in settings))
        ):
            del columns[role]
            notes.append(f"The {loss} left out, as the runs differ in --{role}")
    earlier = [setting["merged"] for setting in settings if setting["merged"]]
    names = [name for p in parts for name in (p.setting["merged"] or {"reports": [p.name]})["reports"]]
    merged: Setting = {
        **settings[0],
        "columns": dict(columns),
        "worst_cell": _worst_cell(parts),
        "priors": priors.merged(parts, notes),
        "limits": limits.merged(settings, notes),
        "constraints": constraints.merged(settings, notes),
        "constraints_cost": constraints.merged_gap(settings),
        "explore": exploring.merged(settings),
        "sweep": sweep.merged(settings, notes),
        "reference": drift.merged(tally, settings, notes),
        "labels": _labels(settings),
        "default_labels": sorted({name for each in settings for name in each["default_labels"] or ()})
        or None,
        "warnings": [f"{part.name}: {text}" for part in parts for text in part.setting["warnings"]],
        "run": common_run([setting["run"] for setting in settings]),
    }
    notes = [*(note for before in earlier for note in before["notes"]), *notes]
    merged["merged"] = {"reports": names, "fingerprints": fingerprints, "notes": list(dict.fromkeys(notes))}
    return merged


def _worst_cell(parts: Sequence[Part]) -> WorstCell:
    """A formula's cost is its mean over the runs that name the same cell."""
    filled = [part for part in parts if part.rows] or parts
    worst = max((part.setting["worst_cell"] for part in filled), key=lambda cell: cell["cost"] or 0)
    alike = [part for part in filled if {**part.setting["worst_cell"], "cost": worst["cost"]} == worst]
    if not worst["formula"] or worst["cost"] is None:
        return worst
    total = sum((part.setting["worst_cell"]["cost"] or 0) * part.rows for part in alike)
    return {**worst, "cost": figure(total / sum(part.rows for part in alike))}


def _labels(settings: Sequence[Setting]) -> LabelCounts | None:
    """Runs that joined one file leave unmatched only what none of them matched."""
    matched = Counter[tuple[str, int]]()
    for setting in settings:
        if labels := setting["labels"]:
            name = str((setting["run"]["flags"] or {}).get("labels"))
            matched[name, labels["matched"] + labels["unmatched"]] += labels["matched"]
    found = sum(min(count, size) for (_, size), count in matched.items())
    return {"matched": found, "unmatched": sum(size for _, size in matched) - found} if matched else None
