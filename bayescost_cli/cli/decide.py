"""`bayescost decide`."""

import sys
from contextlib import suppress

from bayescost_cli.cli.command import command
from bayescost_cli.cli.console import Console, appearance
from bayescost_cli.cli.delivery import Gates, PlotFolder, write_report
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.commands.decide.passes import Wanted
from bayescost_cli.commands.decide.run import run
from bayescost_cli.inputs.options import LOOKING_BACK
from bayescost_cli.report.formats import ReportFormat, format_of, render
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs


@command(DecidingJob, without=(*LOOKING_BACK, "format"))
def decide(options: DecidingJob) -> None:
    """Append each row's minimum-cost decision, and report the risk.

    \b
    Example:
      bayescost decide scores.csv -c costs.yaml --label outcome > decisions.csv
    """
    files_read, job, table = options.files_read(), options.load(), options.table
    gates = Gates(options.delivery.fail_if, job.names)
    format, rejects = format_of(options.report), options.bad_rows.rejects
    plots = PlotFolder(options.delivery.plots)
    bins = format.needs_bins or bool(plots)
    rows_share_the_screen = options.output is None and sys.stdout is not None and sys.stdout.isatty()
    with Outputs([*files_read, *job.costs.files]) as outputs:
        decisions = open_table(outputs, options.output, options.output_format, may_replace=table.names)
        wanted = Wanted(decisions, open_table(outputs, rejects) if rejects else None, bins)
        sink = outputs.open(options.report) if options.report else None
        with Console(show_progress=not options.quiet and not rows_share_the_screen) as console:
            result = run(job, table, wanted, console)
        plots.write(result, outputs)
        if sink:
            write_report(result, format, sink)
    if not sink and not options.quiet:
        with suppress(OSError, AttributeError):  # the decisions are out; a closed stderr must not undo that
            sys.stderr.write(render(result, ReportFormat.TABLE, *appearance(2)))
    gates.check(result)
