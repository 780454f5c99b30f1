"""`bayescost explain`."""

import json
from dataclasses import dataclass
from enum import StrEnum

from bayescost_cli.commands import command
from bayescost_cli.commands.explain.explanation import explanation_of
from bayescost_cli.commands.explain.words import sections_of
from bayescost_cli.core import flags
from bayescost_cli.core.listener import Console, appearance
from bayescost_cli.inputs.options import CostOptions, Job
from bayescost_cli.report.formats.terminal import render_terminal
from bayescost_cli.tables.io.sink import Outputs


class _Format(StrEnum):
    TABLE = "table"
    JSON = "json"


@dataclass(frozen=True, kw_only=True)
class ExplainJob(Job):
    costs: CostOptions = flags.group(CostOptions)
    format: _Format | None = flags.choice(
        "table|json", "By default -o's suffix decides, or else a table.", _Format, common=7
    )


@command("explain", ExplainJob, help={"set": "Override a param, or give a column a value. Repeatable."})
def main(job: ExplainJob) -> None:
    """Say what a cost file means, in words and thresholds.

    \b
    Example:
      bayescost explain -c costs.yaml --set amount=250
    """
    explained = explanation_of(job.costs.load(), job.costs.set)
    with Outputs([*flags.files_read(job), *explained.file.files]) as outputs, Console() as console:
        sink = outputs.open(job.output)
        if job.format is _Format.JSON or (job.format is None and sink.path.lower().endswith(".json")):
            for warning in explained.warnings:
                console.warn(warning)
            sink.write_text(json.dumps(explained.as_json(), indent=2, ensure_ascii=False) + "\n")
        else:
            width, colour = appearance(sink.descriptor)
            sink.write_text(render_terminal(sections_of(explained, width), width, colour))
