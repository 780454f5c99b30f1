"""How a finished report is delivered."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayescost_cli.core import flags
from bayescost_cli.report.formats import ReportFormat


@dataclass(frozen=True)
class DeliveryOptions:
    HEADING = "More in the report"

    format: ReportFormat | None = flags.choice(
        "table|json|csv|md|html", "By default -o's suffix decides, or else a table.", ReportFormat
    )
    plots: str | None = flags.flag(
        "FOLDER", "Write each of the report's plots here, as an SVG file.", file=flags.File.WRITTEN
    )
    fail_if: Sequence[str] = flags.repeated(
        "FORMULA", "Exit with 3 if this is true of the JSON report. Repeatable."
    )
