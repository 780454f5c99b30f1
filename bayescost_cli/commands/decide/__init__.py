"""`bayescost decide`."""

import sys
from contextlib import ExitStack

from bayescost_cli.commands import command
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.commands.decide.passes import RunOutputs
from bayescost_cli.commands.decide.run import decide_table, open_state
from bayescost_cli.commands.delivery import Gates, PlotFolder, write_report
from bayescost_cli.core.listener import Console, appearance, write_to_stderr
from bayescost_cli.core.stops import SIGNALS
from bayescost_cli.report.formats import format_of, in_brief
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs


@command("decide", DecidingJob)
def main(options: DecidingJob) -> None:
    """Add the action with the least expected cost to each row.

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
    console = Console(show_progress=not options.quiet and not rows_share_the_screen)
    with ExitStack() as stack, Outputs([*files_read, *job.costs.files]) as outputs:
        if options.state:
            outputs.reserve(options.state)
        decisions = open_table(outputs, options.output, options.output_format, may_replace=table.names)
        stream = outputs.first if outputs.first.is_stream else None
        rejected = open_table(outputs, rejects) if rejects else None
        sink = outputs.open(options.report) if options.report else None
        state = stack.enter_context(open_state(options.state, console))
        if state and not stream:
            outputs.around_publishing = state.stored_with_output
        details = bool(sink or plots or options.delivery.fail_if)
        wanted = RunOutputs(decisions, rejected, bins, state, stream, bool(stream and sink), details)
        with console:
            result = decide_table(job, table, wanted, console)
        plots.write(result, outputs)
        if sink:
            write_report(result, format, sink)
    SIGNALS.resume_stop()
    if not sink and not options.quiet:
        write_to_stderr(in_brief(result, *appearance(2)))
    gates.check(result)
