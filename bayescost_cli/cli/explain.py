"""`bayescost explain`."""

import json
from typing import Annotated, Literal

from typer import Option

from bayescost_cli.cli.console import Console, appearance
from bayescost_cli.cli.options import CostsPath, Output
from bayescost_cli.cli.values import split_pairs
from bayescost_cli.costs.file import load_cost_file
from bayescost_cli.explain.explanation import explanation_of
from bayescost_cli.explain.words import sections_of
from bayescost_cli.report.terminal import render_terminal
from bayescost_cli.tables.sink import Outputs


def explain(
    costs: CostsPath,
    set_: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Override a param, or give a column a value. Repeatable."),
    ] = None,
    output: Output = None,
    format: Annotated[
        Literal["table", "json"] | None,
        Option(metavar="table|json", help="By default -o's suffix decides, or else a table."),
    ] = None,
) -> None:
    """Say what a cost file means, in words and thresholds.

    \b
    Example:
      bayescost explain -c costs.yaml --set amount=250
    """
    explained = explanation_of(load_cost_file(costs), split_pairs(set_, "--set", "NAME=VALUE"))
    with Outputs([costs]) as outputs, Console() as console:
        sink = outputs.open(output)
        if format == "json" or (format is None and sink.path.lower().endswith(".json")):
            for warning in explained.warnings:
                console.warn(warning)
            sink.write_text(json.dumps(explained.as_json(), indent=2, ensure_ascii=False) + "\n")
        else:
            width, colour = appearance(sink.descriptor)
            sink.write_text(render_terminal(sections_of(explained, width), width, colour))
