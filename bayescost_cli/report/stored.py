"""Reading a JSON report back."""

import json
from dataclasses import dataclass
from typing import Any, cast, get_type_hints

from bayescost_cli.errors import BayescostError, Place
from bayescost_cli.report import tally
from bayescost_cli.report.formats import to_json
from bayescost_cli.report.schema import FORMAT, Setting
from bayescost_cli.report.sections import sections_of
from bayescost_cli.report.summary import summarize
from bayescost_cli.report.tally import Tally
from bayescost_cli.tables.source import read_whole


@dataclass(frozen=True)
class StoredReport:
    name: str
    setting: Setting
    tally: Tally
    checksum: str


def load_report(path: str) -> StoredReport:
    data, name = read_whole(path)
    hint = "write one with --format json, or with --report FILE.json"
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError):
        raise BayescostError("this is not a whole JSON report", Place(name), hint) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("tally"), dict) or "format" not in stored:
        raise BayescostError("this is not a risk report with its tally", Place(name), hint)
    if (stored["format"], stored["tally"].get("version", tally.VERSION)) != (FORMAT, tally.VERSION):
        raise BayescostError("this report is in a newer format", Place(name), "upgrade bayescost")
    try:
        return _checked(stored, name)
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
        raise BayescostError("this report is damaged or was edited", Place(name), "make it again") from None


def _checked(stored: dict[str, Any], name: str) -> StoredReport:
    """Putting it through a report of its own finds whatever is missing or misshapen."""
    setting = cast(Setting, {key: stored[key] for key in get_type_hints(Setting)})
    sums = Tally.from_json(stored["tally"], [setting["classes"], setting["actions"]])
    report = summarize(sums.ungrouped(), setting)
    sections_of(report.summary, most_rows=2, is_stored=True)
    to_json(report)
    return StoredReport(name, setting, sums, stored["tally"]["checksum"])
