"""The formats of a report."""

import json
from enum import StrEnum
from pathlib import PurePath

from bayescost_cli.core.errors import UsageError
from bayescost_cli.report.summary import sections_of
from bayescost_cli.report.topic import Report, Room
from bayescost_cli.tables.io.formats import split_suffixes

TITLE = "Risk report"

_ROWS_ON_A_TERMINAL = 30
_ROWS_ON_A_PAGE = 500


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


def render(report: Report, format: ReportFormat, width: int = 80, colour: bool = False) -> str:
    """Each renderer is imported on use, as start-up time counts in a pipe."""
    if format is ReportFormat.JSON:
        return to_json(report)

    match format:
        case ReportFormat.CSV:
            from bayescost_cli.report.formats.sheet import render_sheet

            return render_sheet(report)
        case ReportFormat.TABLE:
            from bayescost_cli.report.formats.terminal import render_terminal

            return render_terminal(sections_of(report, Room(_ROWS_ON_A_TERMINAL)), width, colour)
        case ReportFormat.MD:
            from bayescost_cli.report.formats.markdown import render_markdown

            return render_markdown(TITLE, sections_of(report, Room(_ROWS_ON_A_PAGE, is_stored=True)))
        case ReportFormat.HTML:
            from bayescost_cli.report.formats.page import render_page

            return render_page(TITLE, sections_of(report, Room(_ROWS_ON_A_PAGE, is_stored=True)), report)
