"""The table of what these decisions and their rivals cost, or gain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayescost_cli.core.digits import DASH, column, column_style, money
from bayescost_cli.core.errors import counted
from bayescost_cli.report.document import Block, Paragraph, intervals, table
from bayescost_cli.report.schema import Amount
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.rivals import Rival, rivals


def compared_costs(report: Report, others: Sequence[Rival]) -> dict[str, list[float | None]]:
    """Give each kind of figure that can be compared: for these decisions, and then for each rival."""
    summary, whole = report
    realized = summary["realized"]
    if whole.measure == "deploy_mean":
        return {"Per row at priors.deploy": [report.own_cost, *(r.baseline["deploy_mean"] for r in others)]}
    expected = [summary["expected"]["total"], *(rival.baseline["expected"] for rival in others)]
    if whole.goes_by_evidence:
        return {"Risk": [total and total / float(whole.sums["weight"]) for total in expected]}
    seen = [realized["total"] if realized else None, *(rival.baseline["realized"] for rival in others)]
    return {"Expected": expected, "Realized": seen}


def cost_section(report: Report) -> Iterator[Block]:
    whole, others = report.whole, rivals(report)
    savings = [None, *(rival.saving(whole.measure) for rival in others[:-1]), None]  # nothing beats foresight
    means = [saving and saving["mean"] for saving in savings]
    figures = {kind: column(report.signed(costs)) for kind, costs in compared_costs(report, others).items()}
    figures["Extra gain per row" if report.sign < 0 else "Saving per row"] = column(means)
    figures["95% interval"] = intervals([saving and saving["interval"] for saving in savings], means)
    names = [report.own_name, *(rival.name for rival in others)]
    full = table({report.currency or "": names}, figures)
    yield replace(full, rows=[row for row in full.rows if set(row[1:]) != {DASH}])
    yield from map(Paragraph, _per_row(report))
    yield from (Paragraph(text, "note") for text in _assumptions(report, others))


def _assumptions(report: Report, others: Sequence[Rival]) -> Iterator[str]:
    summary, whole = report
    if whole.labelled_rows and whole.is_partly_labelled:
        yield f"Realized is of the {counted(whole.labelled_rows, 'labelled row')} only."
    if unbound := [rival.name for rival in others[:-1] if not rival.keeps_bounds]:
        yield f"Not held to the bounds: {', '.join([*unbound, others[-1].name])}."
    if whole.context.were_taken and not whole.context.no_foresight:
        yield "The other lines are wrong if an action changes the outcome."
    if any(f"Always {a}" == r.name for a in (summary["run"]["costs"] or {}).get("allow", ()) for r in others):
        yield "Under Always, a row that may not get the action takes its first open one."
    if "weight" in summary["columns"]:
        yield "Totals are weighted, and a figure per row is per unit of weight."


def _per_row(report: Report) -> Iterator[str]:
    summary, whole = report
    realized, noun, is_resampled = summary["realized"], report.noun, whole.context.is_resampled
    where = " in this test set" if is_resampled else ""
    if summary["expected"]["mean"] is not None and not is_resampled and not whole.goes_by_evidence:
        yield f"Expected {noun} per row: {_mean(summary['expected'], 'expected', report)}."
    if not realized:
        return
    if realized["mean"] is not None:
        which = "labelled row" if whole.is_partly_labelled else "row"
        yield f"Realized {noun} per {which}{where}: {_mean(realized, 'realized', report)}."
    if realized["deploy_mean"] is not None and whole.measure != "deploy_mean":
        [mean] = report.signed([realized["deploy_mean"]])
        yield f"Realized {noun} per row at priors.deploy: {money(mean, report.currency)}."
    if realized["normalized"] is not None:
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
