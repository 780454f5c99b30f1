"""The audit trails of merged runs: what they have in common, and where they differ."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.report.topic import Part, all_agree
from bayescost_cli.report.topics.sources import Run


def common_run(runs: Sequence[Run]) -> Run:
    """Whatever the runs do not have in common is null."""
    first, flags = runs[0], runs[0]["flags"] or {}
    return {
        "version": first["version"] if all_agree(run["version"] for run in runs) else None,
        "inputs": [name for run in runs for name in run["inputs"]],
        "flags": {k: v for k, v in flags.items() if all((run["flags"] or {}).get(k) == v for run in runs)},
        "costs": first["costs"] if all_agree(run["costs"] for run in runs) else None,
        "params": first["params"] if all_agree(run["params"] for run in runs) else None,
        "model": first["model"] if all_agree(_model_hash(run) for run in runs) else None,
        "versus_models": [
            model
            for model in first["versus_models"] or ()
            if all(model in (run["versus_models"] or ()) for run in runs)
        ]
        or None,
    }


def _model_hash(run: Run) -> str | None:
    return run["model"]["sha256"] if run["model"] else None


def differences(parts: Sequence[Part], free_flags: Collection[str]) -> Iterator[str]:
    facts = [_facts(part.setting["run"], free_flags) for part in parts]
    for what in dict.fromkeys(key for each in facts for key in each):
        holders = defaultdict[str, list[str]](list)
        for part, each in zip(parts, facts, strict=True):
            holders[json.dumps(each.get(what), ensure_ascii=False)].append(part.name)
        if len(holders) > 1:
            cases = [f"{_brief(value)} in {listed(names, 2)}" for value, names in holders.items()]
            yield f"The runs differ in {what}: {'; '.join(cases[:4])}" + ("; and so on" if cases[4:] else "")


def _facts(run: Run, free_flags: Collection[str]) -> Mapping[str, Any]:
    costs = {
        key: value
        for key, value in (run["costs"] or {}).items()
        if key not in ("params", "classes", "actions")
    }
    return {
        "the version": run["version"],
        "the model": _model_hash(run),
        **{f"the challenger {quoted(each['file'])}": each["sha256"] for each in run["versus_models"] or ()},
        **{f"the param {quoted(name)}": value for name, value in (run["params"] or {}).items()},
        **{f"the cost file's {key}": value for key, value in costs.items()},
        **{f"--{name}": value for name, value in (run["flags"] or {}).items() if name not in free_flags},
    }


def _brief(value: str) -> str:
    if value == "null":
        return "none"
    return value if len(value) <= 60 else value[:57] + "..."
