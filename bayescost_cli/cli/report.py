"""`bayescost report`."""

from dataclasses import replace

from bayescost_cli.cli.console import Console
from bayescost_cli.cli.delivery import Format, Gates, write_report
from bayescost_cli.cli.job import JobOptions
from bayescost_cli.cli.options import FailIf, Inputs, Output, PastTruth, Rejects
from bayescost_cli.cli.values import files_read
from bayescost_cli.deciding.run import Products, run
from bayescost_cli.report.formats import format_of
from bayescost_cli.tables.destination import open_table
from bayescost_cli.tables.sink import Outputs


def report(
    files: Inputs,
    job: JobOptions,
    truth: PastTruth,
    rejects: Rejects = None,
    output: Output = None,
    format: Format = None,
    fail_if: FailIf = None,
) -> None:
    """Report the risk of the rule's decisions, or of those taken.

    \b
    Example:
      bayescost report scores.csv -c costs.yaml --label outcome -o risk.html
    """
    gates = Gates(fail_if, job.costs.classes, job.costs.actions, list(job.costs.params))
    format = format or format_of(output)
    with Outputs(files_read(files.names, job.flags)) as outputs:
        sink = outputs.open(output)
        products = Products(rejects=open_table(outputs, rejects) if rejects else None, bins=format.needs_bins)
        with Console() as console:
            result = run(replace(job, truth=truth), files, products, console)
        write_report(result, format, sink)
    gates.check(result)
