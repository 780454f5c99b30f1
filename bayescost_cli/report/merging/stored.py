"""Reading a JSON report back."""

import json
import math
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np

from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.core.flags.forms import join_list
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import Names
from bayescost_cli.report.contents import SUMS, Setting
from bayescost_cli.report.schema import FORMAT
from bayescost_cli.report.tally import VERSION, Tally
from bayescost_cli.report.topics.sweep import SweepStep
from bayescost_cli.tables.io.source import read_whole


@frozen
class StoredReport:
    name: str
    setting: Setting
    tally: Tally
    checksum: str


def load_report(path: str) -> StoredReport:
    return parse_report(*read_whole(path))


def parse_report(data: bytes, name: str) -> StoredReport:
    hint = "write one with --format json, or with --report FILE.json"
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError):
        raise BayescostError("this is not a whole JSON report", Place(name), hint) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("tally"), dict) or "format" not in stored:
        raise BayescostError("this is not a risk report with its tally", Place(name), hint)
    if (stored["format"], stored["tally"].get("version", VERSION)) != (FORMAT, VERSION):
        raise BayescostError("this report is in a newer format", Place(name), "upgrade bayescost")
    try:
        return _checked(stored, name)
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
        raise BayescostError("this report is damaged or was edited", Place(name), "make it again") from None


def _checked(stored: dict[str, Any], name: str) -> StoredReport:
    setting: Setting = _conform(stored, Setting)
    tally = Tally.from_json(stored["tally"], [setting["classes"], setting["actions"]], SUMS)
    _catch_up(setting, tally, stored["sweep"])
    classes, priors, steps = set(setting["classes"]), setting["priors"], setting["sweep"]
    if steps and len(steps) != len(tally.overall["regrets"]):
        raise ValueError("sweep")
    strays = classes and set(setting["default_labels"] or ()) - classes
    if strays or (priors and priors["deploy"].keys() != classes):
        raise ValueError("classes")
    return StoredReport(name, setting, tally, stored["tally"]["checksum"])


def _catch_up(setting: Setting, tally: Tally, steps: list[SweepStep] | None) -> None:
    """Version 0.1 kept the sweep's sums as figures only, and the default label as a flag only."""
    if steps and "regrets" not in tally.overall:
        tally.overall["regrets"] = np.array([(step["changed"], step["regret"]) for step in steps], np.float64)
    if not (flags := setting["run"]["flags"]):
        return
    flags |= {flag: _as_typed(value) for flag, value in flags.items()}
    if "label-default" in flags and not setting["default_labels"]:
        found = Names(setting["classes"]).matches(str(flags["label-default"]))
        setting["default_labels"] = [setting["classes"][position] for position in found] or None


def _as_typed(value: Any) -> Any:
    """The API of version 0.1 recorded a NAME=VALUE flag as a mapping."""
    if not isinstance(value, dict):
        return value
    return [
        f"{name}={join_list(map(str, item)) if isinstance(item, list) else item}"
        for name, item in value.items()
    ]


def _conform(value: Any, kind: Any) -> Any:
    """Drop the keys that the type does not know, and fill those that it may lack with None."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, UnionType):
        [other] = (option for option in arguments if option is not NoneType)
        return None if value is None else _conform(value, other)
    if is_typeddict(kind) and isinstance(value, dict):
        return {key: _conform(value.get(key), inner) for key, inner in get_type_hints(kind).items()}
    if origin is dict and isinstance(value, dict):
        return {key: _conform(item, arguments[1]) for key, item in value.items()}
    if origin in (list, tuple) and isinstance(value, list):
        return origin(_conform(item, arguments[0]) for item in value)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return value
    if (type(value) is kind and kind is not float) or (origin is Literal and value in arguments):
        return value
    raise ValueError(kind)
