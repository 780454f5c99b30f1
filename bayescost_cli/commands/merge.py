"""`bayescost merge`."""

from collections.abc import Sequence

from bayescost_cli.commands import command
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.commands.delivery import Gates, PlotFolder, write_report
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.listener import Console
from bayescost_cli.inputs.options import Job
from bayescost_cli.report.formats import format_of
from bayescost_cli.report.merging.merge import merge_reports
from bayescost_cli.report.merging.stored import load_report
from bayescost_cli.report.options import DeliveryOptions, UsersNames
from bayescost_cli.tables.io.sink import Outputs

FREE_FLAGS = flags.names_with(DecidingJob, flags.Effect.NONE, flags.Effect.RECORDED_APART)
"""Merged runs need not agree on these."""


@frozen(kw_only=True)
class MergeJob(Job):
    inputs: Sequence[str] = flags.repeated("REPORT.json", "JSON reports; - is stdin.", file=flags.File.READ)
    delivery: DeliveryOptions = flags.group(DeliveryOptions)

    def __post_init__(self) -> None:
        if not self.inputs:
            raise UsageError("there are no reports to merge", hint="name their JSON files")


@command("merge", MergeJob)
def main(job: MergeJob) -> None:
    """Add up the JSON reports of shards or days.

    \b
    Example:
      bayescost merge reports/2026-03-*.json -o march.html
    """
    format = job.delivery.format or format_of(job.output)
    plots = PlotFolder(job.delivery.plots)
    with Outputs(job.inputs) as outputs, Console() as console:
        sink = outputs.open(job.output, may_replace=job.inputs)
        result = merge_reports(map(load_report, job.inputs), console.warn, FREE_FLAGS)
        summary = result.summary
        names = UsersNames(
            classes=summary["classes"],
            actions=summary["actions"],
            params=list(summary["run"]["params"] or ()),
            constraints=list(summary["constraints"] or ()),
            challengers=list(summary["versus"] or ()),
            features=list((summary["drift"] and summary["drift"]["features"]) or ()),
        )
        gates = Gates(job.delivery.fail_if, names)
        plots.write(result, outputs)
        write_report(result, format, sink)
    gates.check(result)
