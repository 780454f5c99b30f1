"""The table of costs, and the sentences under it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayescost_cli.core.digits import DASH, column, column_style, money
from bayescost_cli.core.errors import counted
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.layout import intervals, table
from bayescost_cli.report.schema import Amount, Summary
from bayescost_cli.report.topics.costs.rivals import Measure, fair_measure, rivals

_FIGURE_NAMES = {
    "expected.mean": "mean",
    "expected.interval": "expected interval",
    "realized.total": "realized cost",
    "realized.interval": "realized intervals",
    "realized.normalized": "normalized cost",
    "realized.deploy_mean": "mean at the deploy priors",
}


def cost_table(summary: Summary) -> Iterator[Block]:
    if summary["counterfactual"] and summary["expected"]["total"] is None:
        return
    realized, measure = summary["realized"], fair_measure(summary)
    others = list(rivals(summary))
    savings = [None, *(rival.saving(measure) for rival in others[:-1]), None]  # nothing beats foresight
    is_partial = realized is not None and 0 < realized["rows"] < summary["rows"]
    means = [saving and saving["mean"] for saving in savings]

    def costs(ours: float | None, measure: Measure) -> list[str]:
        return column([ours, *(rival.baseline[measure] for rival in others)])

    figures: dict[str, Sequence[str]]
    if realized and measure == "deploy_mean":
        figures = {"Per row at the deploy priors": costs(realized["deploy_mean"], measure)}
    else:
        figures = {
            "Expected": costs(summary["expected"]["total"], "expected"),
            "Realized*" if is_partial else "Realized": costs(realized and realized["total"], "realized"),
        }
    figures["Saving per row"] = column(means)
    figures["95% interval"] = intervals([saving and saving["interval"] for saving in savings], means)
    whole = table(
        {summary["currency"] or "": ["These decisions", *(rival.name for rival in others)]}, figures
    )
    yield replace(whole, rows=[row for row in whole.rows if set(row[1:]) != {DASH}])
    if realized and "Realized*" in figures:
        yield Paragraph(f"* Of the {counted(realized['rows'], 'labelled row')} only.", "note")
    yield from (Paragraph(text, "note") for text in _assumptions(summary))
    yield from _per_row(summary)
    yield from _gaps(summary)


def _assumptions(summary: Summary) -> Iterator[str]:
    if "decided" in summary["columns"] and summary["baselines"]["perfect"]["expected"] is not None:
        yield "The baselines assume that an action does not change the outcome. If it does, they are wrong."
    action = summary["baselines"]["best_constant"]["action"]
    if action in (summary["run"]["costs"] or {}).get("allow", ()):
        yield f"Under Always {action}, a row that may not get {action} takes its first open action."
    if "weight" in summary["columns"]:
        yield "Totals are weighted, and a figure per row is per unit of weight."


def _per_row(summary: Summary) -> Iterator[Block]:
    realized, currency = summary["realized"], summary["currency"]
    where = " in this test set" if realized and realized["resampled"] else ""
    if summary["expected"]["mean"] is not None and not where:
        yield Paragraph(f"Expected cost per row: {_mean(summary['expected'], currency)}.")
    if not realized:
        return
    if realized["mean"] is not None:
        which = "labelled row" if realized["rows"] < summary["rows"] else "row"
        yield Paragraph(f"Realized cost per {which}{where}: {_mean(realized, currency)}.")
    if realized["deploy_mean"] is not None and not where:
        yield Paragraph(f"Realized at the deploy priors: {money(realized['deploy_mean'], currency)}.")
    if realized["normalized"] is not None:
        scale = "0 is perfect, 1 is no better than one action for all"
        yield Paragraph(f"Normalized cost{where}: {realized['normalized']:z.3f} ({scale}).")


def _gaps(summary: Summary) -> Iterator[Block]:
    missing = defaultdict[str, list[str]](list)
    for path, name in _FIGURE_NAMES.items():
        if path in summary["undefined"] and (summary["realized"] or path.startswith("expected")):
            missing[summary["undefined"][path]].append(name)
    for reason, lacking in missing.items():
        yield Paragraph(f"No {' or '.join(lacking[:2])} ({reason}).", "note")


def _mean(amount: Amount, currency: str | None) -> str:
    mean, interval = amount["mean"], amount["interval"]
    words = [column_style([mean, *(interval or ())])(mean), currency]
    if interval:
        words.append(f"(95% interval {intervals([interval], [mean])[0]})")
    return " ".join(filter(None, words))
