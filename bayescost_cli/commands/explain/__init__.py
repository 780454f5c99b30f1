"""`bayescost explain`."""

import json
from enum import StrEnum
from pathlib import PurePath

from bayescost_cli.commands import command
from bayescost_cli.commands.explain.amounts import amount_explanation
from bayescost_cli.commands.explain.explanation import explanation_of
from bayescost_cli.commands.explain.plot import regions_plot
from bayescost_cli.commands.explain.words import sections_of
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.listener import Console, appearance
from bayescost_cli.inputs.options import CostOptions, Job
from bayescost_cli.report.formats.page.canvas import to_svg_file
from bayescost_cli.report.formats.terminal import render_terminal
from bayescost_cli.tables.io.sink import Outputs


class _Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    SVG = "svg"


@frozen(kw_only=True)
class ExplainJob(Job):
    costs: CostOptions = flags.group(CostOptions)
    format: _Format | None = flags.choice(
        "table|json|svg", "By default -o's suffix decides. An SVG draws the regions.", _Format
    )


@command("explain", ExplainJob, help={"set": "Override a param, or give a column a value. Repeatable."})
def main(job: ExplainJob) -> None:
    """Say what a cost file means, in words and thresholds.

    \b
    Example:
      bayescost explain -c costs.yaml --set amount=250
    """
    file = job.costs.load()
    explained = (amount_explanation if file.is_number else explanation_of)(file, job.costs.set)
    with Outputs([*flags.files_read(job), *explained.file.files]) as outputs, Console() as console:
        sink = outputs.open(job.output)
        format = job.format or _format_of(sink.path)
        if format is _Format.TABLE:
            width, colour = appearance(sink.descriptor)
            sink.write_text(render_terminal(sections_of(explained, width), width, colour))
            return
        for warning in explained.warnings:
            console.warn(warning)
        if format is _Format.SVG:
            sink.write_text(to_svg_file(regions_plot(explained), "regions"))
        else:
            sink.write_text(json.dumps(explained.as_json(), indent=2, ensure_ascii=False) + "\n")


def _format_of(path: str) -> _Format:
    suffix = PurePath(path).suffix.lower().removeprefix(".")
    if suffix in ("png", "jpg", "jpeg", "pdf", "html", "csv", "xlsx"):
        raise UsageError(f"explain cannot write .{suffix}", hint="name a .txt, .json or .svg file")
    return _Format(suffix) if suffix in list(_Format) else _Format.TABLE
