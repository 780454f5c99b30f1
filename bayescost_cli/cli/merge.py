"""`bayescost merge`."""

from typing import Annotated

from typer import Argument

from bayescost_cli.cli.console import Console
from bayescost_cli.cli.delivery import Format, Gates, write_report
from bayescost_cli.cli.options import FailIf, Output
from bayescost_cli.report.formats import format_of
from bayescost_cli.report.merge import merge_reports
from bayescost_cli.report.stored import load_report
from bayescost_cli.tables.sink import Outputs


def merge(
    reports: Annotated[list[str], Argument(metavar="REPORT.json", help="JSON reports; - is stdin.")],
    output: Output = None,
    format: Format = None,
    fail_if: FailIf = None,
) -> None:
    """Add up the JSON reports of shards or days.

    \b
    Example:
      bayescost merge reports/2026-03-*.json -o march.html
    """
    format = format or format_of(output)
    with Outputs(reports) as outputs, Console() as console:
        sink = outputs.open(output, may_replace=reports)
        result = merge_reports(map(load_report, reports), console.warn)
        summary = result.summary
        gates = Gates(fail_if, summary["classes"], summary["actions"], list(summary["run"]["params"] or ()))
        write_report(result, format, sink)
    gates.check(result)
