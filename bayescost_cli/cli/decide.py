"""`bayescost decide`."""

import sys
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from typer import Option

from bayescost_cli.cli.console import Console, appearance
from bayescost_cli.cli.delivery import Gates, write_report
from bayescost_cli.cli.groups import Group
from bayescost_cli.cli.job import JobOptions
from bayescost_cli.cli.options import FailIf, Inputs, Output, Prefix, Rejects, Truth
from bayescost_cli.cli.values import files_read, split_lists
from bayescost_cli.deciding.run import Decisions, Products, run
from bayescost_cli.job.options import ColumnOptions, Extra, member
from bayescost_cli.report.formats import ReportFormat, format_of, render
from bayescost_cli.tables.destination import open_table
from bayescost_cli.tables.sink import Outputs
from bayescost_cli.tables.writer import DEFAULT_DIGITS


def _columns(
    keep: Annotated[list[str] | None, Option(metavar="A,B", help="Keep only these input columns.")] = None,
    add: Annotated[
        list[str] | None, Option(metavar="A,B", help="More columns: " + ", ".join(Extra) + ".")
    ] = None,
    prefix: Prefix = "",
    precision: Annotated[
        int, Option(metavar="N", help="Significant digits in text output.")
    ] = DEFAULT_DIGITS,
) -> ColumnOptions:
    extras = [member(Extra, name, "--add") for name in split_lists(add)]
    return ColumnOptions(split_lists(keep) if keep else None, extras, prefix, precision)


def decide(
    files: Inputs,
    job: JobOptions,
    truth: Truth,
    columns: Annotated[ColumnOptions, Group(_columns)],
    rejects: Rejects = None,
    output: Output = None,
    output_format: Annotated[
        str | None,
        Option(metavar="FORMAT", help="csv, tsv, jsonl or parquet; by default -o's suffix, or csv."),
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Write the report here (.txt, .json, .csv, .md or .html).")
    ] = None,
    fail_if: FailIf = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="No report or progress on stderr.")] = False,
) -> None:
    """Append each row's minimum-cost decision, and report the risk.

    \b
    Example:
      bayescost decide scores.csv -c costs.yaml --label outcome > decisions.csv
    """
    gates = Gates(fail_if, job.costs.classes, job.costs.actions, list(job.costs.params))
    format = format_of(report)
    rows_share_the_screen = output is None and sys.stdout is not None and sys.stdout.isatty()
    with Outputs(files_read(files.names, job.flags)) as outputs:
        decisions = Decisions(open_table(outputs, output, output_format, may_replace=files.names), columns)
        products = Products(decisions, open_table(outputs, rejects) if rejects else None, format.needs_bins)
        sink = outputs.open(report) if report else None
        with Console(show_progress=not quiet and not rows_share_the_screen) as console:
            result = run(replace(job, truth=truth), files, products, console)
        if sink:
            write_report(result, format, sink)
    if not sink and not quiet:
        with suppress(OSError, AttributeError):  # the decisions are out; a closed stderr must not undo that
            sys.stderr.write(render(result, ReportFormat.TABLE, *appearance(2)))
    gates.check(result)
