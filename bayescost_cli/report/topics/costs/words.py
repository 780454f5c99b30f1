"""The table of costs, and the sentences under it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bayescost_cli.errors import counted
from bayescost_cli.report.digits import column, column_style, money
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.layout import intervals, table
from bayescost_cli.report.schema import Amount, Baseline, Summary

_FIGURE_NAMES = {
    "expected.mean": "mean",
    "expected.interval": "expected interval",
    "realized.total": "realized cost",
    "realized.interval": "realized intervals",
    "realized.normalized": "normalized cost",
    "realized.deploy_mean": "mean at the deploy priors",
    "baselines.perfect.realized": "realized baselines",
}


def baseline_names(summary: Summary) -> Iterator[tuple[str, Baseline]]:
    baselines = summary["baselines"]
    if baselines["current"]:
        yield "Current decisions", baselines["current"]
    yield "Likeliest class", baselines["most_probable"]
    yield f"Always {baselines['best_constant']['action']}", baselines["best_constant"]
    yield "Perfect foresight", baselines["perfect"]


def cost_table(summary: Summary) -> Iterator[Block]:
    realized = summary["realized"]
    names, baselines = zip(*baseline_names(summary), strict=True)
    savings = [None, *(baseline["saving"] for baseline in baselines[:-1]), None]  # nothing beats foresight
    is_partial = realized is not None and 0 < realized["rows"] < summary["rows"]
    means = [saving and saving["mean"] for saving in savings]
    figures: dict[str, Sequence[str]] = {
        "Expected": column([summary["expected"]["total"], *(b["expected"] for b in baselines)]),
        "Realized*" if is_partial else "Realized": column(
            [realized and realized["total"], *(b["realized"] for b in baselines)]
        ),
        "Saving per row": column(means),
        "95% interval": intervals([saving and saving["interval"] for saving in savings], means),
    }
    yield table({summary["currency"] or "": ["These decisions", *names]}, figures)
    if realized and is_partial:
        yield Paragraph(f"* Of the {counted(realized['rows'], 'labelled row')} only.", "note")
    for kind, amount in (("Expected", summary["expected"]), ("Realized", realized)):
        if amount and amount["mean"] is not None:
            yield Paragraph(f"{kind} cost per row: {_mean(amount, summary['currency'])}.")
    if realized and realized["deploy_mean"] is not None:
        yield Paragraph(
            f"Realized at the deploy priors: {money(realized['deploy_mean'], summary['currency'])}."
        )
    if realized and realized["normalized"] is not None:
        normalized = f"{realized['normalized']:z.3f}"
        yield Paragraph(
            f"Normalized cost: {normalized} (0 is perfect, 1 is no better than one action for all)."
        )
    missing = defaultdict[str, list[str]](list)
    for path, name in _FIGURE_NAMES.items():
        if path in summary["undefined"] and (realized or path.startswith("expected")):
            missing[summary["undefined"][path]].append(name)
    for reason, lacking in missing.items():
        yield Paragraph(f"No {' or '.join(lacking[:2])} ({reason}).", "note")


def _mean(amount: Amount, currency: str | None) -> str:
    mean, interval = amount["mean"], amount["interval"]
    words = [column_style([mean, *(interval or ())])(mean), currency]
    if interval:
        words.append(f"(95% interval {intervals([interval], [mean])[0]})")
    return " ".join(filter(None, words))
