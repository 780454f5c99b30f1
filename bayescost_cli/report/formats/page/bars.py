"""The plots with a line for each name: the ways to decide, the cells, the challengers, and drift's bins."""

from collections.abc import Iterator
from itertools import islice

from bayescost_cli.core.digits import number, percent
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Placed, Plot, label_ticks, shortened
from bayescost_cli.report.formats.page.charts import Values, bar_chart, in_currency
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.rivals import compared_costs, rivals
from bayescost_cli.report.topics.drift import claim_name
from bayescost_cli.report.topics.outcomes import costly_cells
from bayescost_cli.report.topics.versus import Entrants, own_name

_MOST_CELLS = 10
_MOST_FEATURES = 3
_MEASURES = {
    "expected": "these are predicted, not seen",
    "realized": "expected is what was predicted, and realized is what the labels show",
    "deploy_mean": "these are by the labels, with the classes as common as priors.deploy says",
}


def baselines_plot(report: Report) -> Plot | None:
    whole, others = report.whole, rivals(report)
    kinds: dict[str, Values] = {k: report.signed(c) for k, c in compared_costs(report, others).items()}
    if whole.measure == "expected":
        kinds.pop("Realized", None)
    if not any(map(any, kinds.values())):
        return None
    # Totals over different rows do not compare.
    if is_of_fewer := whole.measure == "realized" and whole.is_partly_labelled:
        weights = {"Expected": float(whole.sums["weight"]), "Realized": whole.labelled_weight}
        kinds = {kind: [cost and cost / weights[kind] for cost in kinds[kind]] for kind in kinds}
    is_per_row = is_of_fewer or whole.measure == "deploy_mean" or whole.goes_by_evidence
    what = f"{report.noun.capitalize()} per row" if is_per_row else f"Total {report.noun}"
    caption = f"Further {'left' if report.sign > 0 else 'right'} is better; {_MEASURES[whole.measure]}."
    if not all(rival.keeps_bounds for rival in others[:-1]):
        caption += " Not all the other ways keep the bounds."
    names = [report.own_name, *(rival.name for rival in others)]
    return bar_chart(in_currency(f"{what} of each way to decide", report.currency), caption, names, kinds)


def cells_plot(report: Report) -> Plot | None:
    is_realized, cells = costly_cells(report)
    if not (shown := cells[:_MOST_CELLS]):
        return None
    kind = f"{'Realized' if is_realized else 'Expected'} {report.noun}"
    caption = "Each bar is a true class → the action that it got."
    if len(shown) < len(cells):
        caption += f" These make up {percent(sum(abs(cell['share'] or 0) for cell in shown))} of the whole."
    names = [f"{shortened(cell['truth'], 11)} → {shortened(cell['action'], 12)}" for cell in shown]
    title = in_currency(f"{kind} by true class and action", report.currency)
    return bar_chart(title, caption, names, {kind: report.signed(cell["cost"] for cell in shown)})


def versus_plot(report: Report) -> Plot | None:
    entrants, own = Entrants(report), own_name(report.summary)
    savings = {name: saving for name, saving in entrants.savings.items() if saving}
    if not any(saving["mean"] or any(saving["interval"] or ()) for saving in savings.values()):
        return None
    what = in_currency("Extra cost per row" if report.sign > 0 else "Gain forgone per row", report.currency)

    def draw(axes: Axes) -> None:
        for line, saving in enumerate(savings.values()):
            if saving["interval"]:
                axes.hlines(line, *saving["interval"], Colour.PALE_BLUE, linewidth=4)
            axes.plot(saving["mean"] or 0, line, "o", color=Colour.BLUE, markersize=6)
        axes.axvline(0, color=Colour.INK, linewidth=1)
        axes.set_yticks(range(len(savings)), [shortened(name, 22) for name in savings], color=Colour.INK)
        axes.set(ylim=(len(savings) - 0.5, -0.5), xlabel=f"{what}\nagainst {shortened(own, 24)}")
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        label_ticks(axes.xaxis, 4)

    title = f"Each model against {own}{' at priors.deploy' if entrants.is_reweighted else ''}"
    caption = f"Left of the line, a model did better than {own}. A bar is its 95% interval."
    listed = "; ".join(f"{name}: {number(saving['mean'])}" for name, saving in savings.items())
    return Plot(title, caption, f"{what}. {listed}.", 0.9 + 0.3 * len(savings), draw)


def drift_plots(report: Report) -> Iterator[Placed]:
    if not (drift := report.summary["drift"]):
        return
    bins, reference = drift["bins"], report.summary["reference"]
    each = {"scores": (claim_name(report.summary["classes"]), bins["scores"])}
    for kind, moved in (("feature", bins["features"]), ("column", bins["columns"])):
        each |= {f"{kind}-{name}": (name, moved[name]) for name in islice(moved, _MOST_FEATURES)}
    caption = "Without drift, a pair's bars differ only by chance. Each range starts where the last ends."
    for key, (subject, shares) in each.items():
        if filled := {name: pair for name, pair in (shares or {}).items() if pair["before"] or pair["now"]}:
            earlier = reference["file"] if reference and not key.startswith("feature") else "Training rows"
            kinds = {
                earlier: [pair["before"] for pair in filled.values()],
                "These rows": [pair["now"] for pair in filled.values()],
            }
            plot = bar_chart(f"Drift: {subject}", caption, list(filled), kinds, is_share=True)
            yield Placed("drift", f"drift-{key}", plot)
