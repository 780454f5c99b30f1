"""The formats of a report."""

import json
from enum import StrEnum
from pathlib import PurePath

from bayescost_cli.core.errors import UsageError
from bayescost_cli.report.formats.terminal import render_terminal
from bayescost_cli.report.summary import sections_of
from bayescost_cli.report.topic import Report, Room
from bayescost_cli.tables.io.formats import split_suffixes

TITLE = "Risk report"

_BRIEF = Room(most_rows=9, is_brief=True)
_TERMINAL = Room(most_rows=30)
_PAGE = Room(most_rows=500, is_stored=True)


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MD = "md"
    HTML = "html"

    @property
    def needs_bins(self) -> bool:
        """The curves are drawn from them. JSON has them too, as it may be merged into a page."""
        return self in (ReportFormat.JSON, ReportFormat.CSV, ReportFormat.HTML)


_OTHER_SUFFIXES = {"": "table", "txt": "table", "log": "table", "markdown": "md", "htm": "html"}


def format_of(path: str | None) -> ReportFormat:
    suffix, _ = split_suffixes(PurePath(path or "").name)
    try:
        return ReportFormat(_OTHER_SUFFIXES.get(suffix, suffix))
    except ValueError:
        hint = "end the name in .txt, .json, .csv, .md or .html"
        raise UsageError(f"{path}: a report cannot be a .{suffix} file", hint=hint) from None


def to_json(report: Report) -> str:
    """The tally is for programs, so it gets a single line."""
    summary = report.summary
    tally = json.dumps(report.tally.to_json([summary["classes"], summary["actions"]]), separators=(",", ":"))
    figures = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)
    return f'{figures[:-2]},\n  "tally": {tally}\n}}\n'


def in_brief(report: Report, width: int, colour: bool) -> str:
    """Give what `decide` prints."""
    return render_terminal(sections_of(report, _BRIEF), width, colour)


def render(report: Report, format: ReportFormat, width: int = 80, colour: bool = False) -> str:
    """The renderers of files are imported on use, as start-up time counts in a pipe."""
    match format:
        case ReportFormat.JSON:
            return to_json(report)
        case ReportFormat.CSV:
            from bayescost_cli.report.formats.sheet import render_sheet

            return render_sheet(report)
        case ReportFormat.TABLE:
            return render_terminal(sections_of(report, _TERMINAL), width, colour)
        case ReportFormat.MD:
            from bayescost_cli.report.formats.markdown import render_markdown

            return render_markdown(TITLE, sections_of(report, _PAGE))
        case ReportFormat.HTML:
            from bayescost_cli.report.formats.page import render_page

            return render_page(TITLE, sections_of(report, _PAGE), report)
