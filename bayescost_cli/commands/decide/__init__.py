"""`bayescost decide`."""

import sys

from bayescost_cli.commands import command
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.commands.decide.passes import RunOutputs
from bayescost_cli.commands.decide.run import decide_table
from bayescost_cli.commands.delivery import Gates, PlotFolder, write_report
from bayescost_cli.core.listener import Console, appearance, write_to_stderr
from bayescost_cli.report.formats import ReportFormat, format_of, render
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs


@command("decide", DecidingJob)
def main(options: DecidingJob) -> None:
    """Append each row's minimum-cost decision, and report the risk.

    \b
    Example:
      bayescost decide scores.csv -c costs.yaml --label outcome > decisions.csv
    """
    files_read, job = options.files_read(), options.load()
    table = job.options.table
    gates = Gates(options.delivery.fail_if, job.names)
    format, rejects = format_of(options.report), options.bad_rows.rejects
    plots = PlotFolder(options.delivery.plots)
    bins = format.needs_bins or bool(plots)
    rows_share_the_screen = options.output is None and sys.stdout is not None and sys.stdout.isatty()
    with Outputs([*files_read, *job.costs.files]) as outputs:
        decisions = open_table(outputs, options.output, options.output_format, may_replace=table.names)
        wanted = RunOutputs(decisions, open_table(outputs, rejects) if rejects else None, bins)
        sink = outputs.open(options.report) if options.report else None
        with Console(show_progress=not options.quiet and not rows_share_the_screen) as console:
            result = decide_table(job, table, wanted, console)
        plots.write(result, outputs)
        if sink:
            write_report(result, format, sink)
    if not sink and not options.quiet:
        write_to_stderr(render(result, ReportFormat.TABLE, *appearance(2)))
    gates.check(result)
