"""What was read, and what made the report."""

from collections.abc import Iterator

from bayescost_cli.core.digits import money, number
from bayescost_cli.core.errors import counted, listed
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.schema import Summary


def words(summary: Summary, is_stored: bool) -> Iterator[Block]:
    run, worst = summary["run"], summary["worst_cell"]
    read = [f"{role} {listed(names, 6)}" for role, names in summary["columns"].items()]
    yield Paragraph(f"Columns: {'; '.join(read)}.")
    cost = money(worst["cost"], summary["currency"])
    if worst["formula"]:
        cost = (
            worst["formula"] if worst["cost"] is None else f"{cost} on average (formula: {worst['formula']})"
        )
    yield Paragraph(
        f"Worst cell: deciding {worst['action']} when the truth is {worst['truth']} costs {cost}."
    )
    if labels := summary["labels"]:
        yield Paragraph(f"Labels file: {labels['matched']:,} matched, {labels['unmatched']:,} unmatched.")
    if merged := summary["merged"]:
        yield Paragraph(f"Merged from {counted(len(merged['reports']), 'report')}.")
        yield from (Paragraph(f"{note}.", "warning") for note in merged["notes"])
    if is_stored:
        yield Paragraph(f"Input: {listed(run['inputs'], 6)}.")
        if params := run["params"]:
            values = (f"{name} = {v if isinstance(v, str) else number(v)}" for name, v in params.items())
            yield Paragraph(f"Params: {', '.join(values)}.")
        models = [("Model", run["model"]), *(("Challenger", each) for each in run["versus_models"] or ())]
        for role, model in models:
            if model:
                yield Paragraph(f"{role}: {model['file']} (SHA-256 {model['sha256'][:12]}).")
        if run["version"]:
            yield Paragraph(f"Made by bayescost {run['version']}.", "note")
