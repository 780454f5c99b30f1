"""The summary as CSV for a spreadsheet: one figure on each row."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any

from bayescost_cli.report.schema import Summary

_COLUMNS = ("group", "figure", "truth", "action", "value")

# The mappings whose keys are users' names, and the columns that those names go in.
_NAMED_KEYS = {
    "groups": ("group",),
    "decisions": ("action",),
    "shares": ("action",),
    "calibration.classes": ("truth",),
    "realized.rates": ("truth", "action"),
    "counterfactual.always": ("action",),
    "limits": ("action",),
    "realized.rows_by_action": ("action",),
    "realized.confusion": ("truth", "action"),
    "priors.train": ("truth",),
    "priors.deploy": ("truth",),
}
_LEFT_OUT = ("format", "classes", "actions", "run.costs", "merged.fingerprints")


def render_sheet(summary: Summary) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for row in _rows(summary, "", {}):
        writer.writerow({column: _cell(value) for column, value in row.items()})
    return buffer.getvalue()


def _rows(value: Any, path: str, names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    def below(key: object) -> str:
        return f"{path}.{key}".removeprefix(".")

    is_by_group = path.startswith("constraints.") and path.endswith(".groups") and path.count(".") > 1
    unnamed = [
        column for column in _NAMED_KEYS.get("groups" if is_by_group else path, ()) if column not in names
    ]
    if path in _LEFT_OUT:
        return
    if isinstance(value, dict) and unnamed:
        for name, item in value.items():
            yield from _rows(item, "" if path == "groups" else path, {**names, unnamed[0]: name})
    elif isinstance(value, dict):
        own = {key: value[key] for key in ("truth", "action") if value.keys() >= {"truth", "action"}}
        for key in (key for key in value if key not in own):
            yield from _rows(value[key], below(key), {**names, **own})
    elif isinstance(value, tuple):
        for end, item in zip(("low", "high"), value, strict=True):
            yield from _rows(item, below(end), names)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _rows(item, below(index) if path == "sweep" else path, names)
    else:
        yield {**names, "figure": path, "value": value}


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value  # or a spreadsheet would run it as a formula
    if isinstance(value, bool):
        return str(value).lower()
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
