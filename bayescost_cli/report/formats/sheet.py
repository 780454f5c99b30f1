"""The summary as CSV for a spreadsheet: one figure on each row."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayescost_cli.core.digits import figure
from bayescost_cli.core.errors import printable
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.bins import pool
from bayescost_cli.report.topics.thresholds import threshold_curves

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
    "always": ("action",),
    "deploy_always": ("action",),
    "realized.rows_by_action": ("action",),
    "realized.confusion": ("truth", "action"),
    "drift.bins.decisions": ("action",),
    "priors.train": ("truth",),
    "priors.deploy": ("truth",),
}
_OF_PARTS = ("versus", "sweep", "constraints", "drift.features", "drift.columns", "drift.groups")
_LEFT_OUT = ("format", "classes", "actions", "run.costs", "merged.fingerprints")
_FORMULA = r"""(?=[\s"]*[-=+@])"""


def render_sheet(report: Report) -> str:
    lines = [",".join(_COLUMNS)]
    with np.errstate(all="ignore"):
        curves = {**_reliability(report), **_thresholds(report)} if report.summary["rows"] else {}
    for row in _rows({**report.summary, **curves}, "", "", {}):
        lines.append(",".join(_cell(row.get(column), column == _COLUMNS[0]) for column in _COLUMNS))
    return "\n".join(lines) + "\n"


def _reliability(report: Report) -> dict[str, Any]:
    if (pools := pool(report.whole.context)) is None:
        return {}
    points = zip(pools.rows, pools.claimed, pools.observed, pools.low, pools.high, strict=True)
    return {
        f"reliability.{index}": {
            "rows": int(rows),
            "claimed": figure(claimed),
            "observed": figure(observed),
            "interval": (figure(low), figure(high)),
        }
        for index, (rows, claimed, observed, low, high) in enumerate(points)
    }


def _thresholds(report: Report) -> dict[str, Any]:
    """A point inside a level stretch of a curve adds nothing."""
    if (found := threshold_curves(report)) is None:
        return {}
    actions, measure = report.summary["actions"], "realized" if found.is_realized else "expected"
    figures: dict[str, Any] = {}
    for number, curve in enumerate(found.curves):
        figures[f"thresholds.{number}"] = {"below": actions[curve.below], "above": actions[curve.above]}
        steps = np.r_[True, np.diff(curve.totals) != 0, True]
        for index, at in enumerate(np.flatnonzero(steps[:-1] | steps[1:])):
            point = {"threshold": figure(curve.thresholds[at]), measure: figure(curve.totals[at])}
            figures[f"thresholds.{number}.{index}"] = point
    return figures


def _rows(value: Any, path: str, place: str, names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """`place` is the path within a challenger, a step or a constraint, which all have the same keys."""

    def below(key: object, item: Any, names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        inner = "" if place in _OF_PARTS else f"{place}.{key}".removeprefix(".")
        return _rows(item, f"{path}.{key}".removeprefix("."), inner, names)

    unnamed = [column for column in _NAMED_KEYS.get(place, ()) if column not in names]
    if path in _LEFT_OUT:
        return
    if isinstance(value, dict) and unnamed:
        for name, item in value.items():
            inner = "" if place == "groups" else place
            yield from _rows(item, "" if path == "groups" else path, inner, {**names, unnamed[0]: name})
    elif isinstance(value, dict):
        is_cell = _is_cell(value) and place not in _OF_PARTS
        own = {key: value[key] for key in ("truth", "action") if is_cell}
        for key in (key for key in value if key not in own):
            yield from below(key, value[key], {**names, **own})
    elif isinstance(value, tuple):
        for end, item in zip(("low", "high"), value, strict=True):
            yield from below(end, item, names)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            is_told_apart = not isinstance(item, dict) or _is_cell(item)
            yield from _rows(item, path, place, names) if is_told_apart else below(index, item, names)
    else:
        yield {**names, "figure": path, "value": value}


def _is_cell(value: Mapping[str, Any]) -> bool:
    return value.keys() >= {"truth", "action"}


def _cell(value: object, starts_line: bool) -> str:
    if isinstance(value, str):
        return _inert(value, starts_line)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value).lower()


def _inert(text: str, starts_line: bool) -> str:
    """No spreadsheet may run it as a formula. One that splits on `;` heeds only the first cell's quotes."""
    text = re.sub(("^" if starts_line else "(?:^|(?<=;))") + _FORMULA, "'", printable(text))
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"]', text) else text
