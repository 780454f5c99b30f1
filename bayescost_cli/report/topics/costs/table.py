"""The table of what these decisions and their rivals cost, or gain."""

from collections.abc import Iterator, Sequence

from bayescost_cli.core.digits import DASH, column, column_style
from bayescost_cli.core.errors import counted
from bayescost_cli.report.document import Block, Paragraph, table, with_intervals
from bayescost_cli.report.schema import Amount
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.rivals import compared_costs, rivals


def cost_section(report: Report) -> Iterator[Block]:
    whole, others = report.whole, rivals(report)
    savings = [None, *(rival.saving(whole.measure) for rival in others[:-1]), None]  # nothing beats foresight
    figures = {kind: column(report.signed(costs)) for kind, costs in compared_costs(report, others).items()}
    names = [report.own_name, *(rival.name for rival in others)]
    saved = with_intervals("Extra gain per row" if report.sign < 0 else "Saving per row", savings)
    full = table({report.currency or "": names}, {**figures, **saved})
    yield full._replace(rows=[row for row in full.rows if set(row[1:]) != {DASH}])
    yield from map(Paragraph, _per_row(report))
    if whole.labelled_rows and whole.is_partly_labelled:
        yield Paragraph(f"Realized is of the {counted(whole.labelled_rows, 'labelled row')} only.", "note")
    if unbound := [rival.name for rival in others[:-1] if not rival.keeps_bounds]:
        yield Paragraph(f"Not held to the bounds: {', '.join([*unbound, others[-1].name])}.", "note")
    if whole.context.were_taken and not whole.context.no_foresight:
        yield Paragraph("The rest of the table assumes that no action changes the outcome.", "note")
    yield from notes_on_totals(report, names)


def notes_on_totals(report: Report, lines: Sequence[str]) -> Iterator[Paragraph]:
    if any(f"Always {action}" in lines for action in report.whole.cost_file.get("allow", ())):
        yield Paragraph("Under Always, a row that may not get the action takes its first open one.", "note")
    if "weight" in report.summary["columns"]:
        yield Paragraph("Totals are weighted, and a figure per row is per unit of weight.", "note")


def _per_row(report: Report) -> Iterator[str]:
    summary, whole = report
    realized, noun, is_resampled = summary["realized"], report.noun, whole.context.is_resampled
    where = " in this test set" if is_resampled else ""
    if summary["expected"]["mean"] is not None and not is_resampled and not whole.goes_by_evidence:
        yield f"Expected {noun} per row: {_mean(summary['expected'], 'expected', report)}."
    if realized and realized["mean"] is not None:
        yield f"Realized {noun} per row{where}: {_mean(realized, 'realized', report)}."
    if realized and realized["normalized"] is not None:
        scale = "0 is perfect, 1 is no better than one action for all"
        yield f"Normalized cost{where}: {realized['normalized']:z.3f} ({scale})."


def _mean(amount: Amount, path: str, report: Report) -> str:
    mean, *ends = report.signed([amount["mean"], *(amount["interval"] or ())])
    style = column_style([mean, *ends])
    text = f"{style(mean)} {report.currency or ''}".rstrip()
    if ends:
        return f"{text} (95% interval {' to '.join(map(style, ends[:: report.sign]))})"
    reason = report.summary["undefined"].get(f"{path}.interval")
    return f"{text}, with no interval ({reason})" if reason else text
