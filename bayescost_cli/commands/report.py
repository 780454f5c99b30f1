"""`bayescost report`."""

from bayescost_cli.commands import command
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.commands.decide.passes import RunOutputs
from bayescost_cli.commands.decide.run import decide_table
from bayescost_cli.commands.delivery import Gates, PlotFolder, write_report
from bayescost_cli.core.listener import Console
from bayescost_cli.report.formats import format_of
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs


@command("report", DecidingJob)
def main(options: DecidingJob) -> None:
    """Report in full what the decisions cost, or what past ones did.

    \b
    Example:
      bayescost report scores.csv -c costs.yaml --label outcome -o risk.html
    """
    files_read, job = options.files_read(), options.load()
    gates = Gates(options.delivery.fail_if, job.names)
    format, rejects = options.delivery.format or format_of(options.output), options.bad_rows.rejects
    plots = PlotFolder(options.delivery.plots)
    bins = format.needs_bins or bool(plots)
    with Outputs([*files_read, *job.costs.files]) as outputs:
        sink = outputs.open(options.output)
        wanted = RunOutputs(rejects=open_table(outputs, rejects) if rejects else None, bins=bins)
        with Console() as console:
            result = decide_table(job, job.options.table, wanted, console)
        plots.write(result, outputs)
        write_report(result, format, sink)
    gates.check(result)
