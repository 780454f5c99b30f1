"""What each challenger costs beyond the champion, with its interval."""

from collections.abc import Mapping
from functools import partial

from bayescost_cli.core.digits import number
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Plot, label_ticks, shortened
from bayescost_cli.report.formats.page.charts import in_currency
from bayescost_cli.report.schema import Mean
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.versus import Entrants, own_name

_LINE = 0.3  # inches


def versus_plot(report: Report) -> Plot | None:
    entrants = Entrants(report)
    savings = {name: saving for name, saving in entrants.savings.items() if saving}
    if not any(saving["mean"] or any(saving["interval"] or ()) for saving in savings.values()):
        return None
    own = own_name(report.summary)
    where = " at priors.deploy" if entrants.is_reweighted else ""
    caption = f"Left of the line, a model did better than {own}. A bar is its 95% interval."
    listed = "; ".join(f"{name}: {number(saving['mean'])}" for name, saving in savings.items())
    more = "Extra cost" if report.sign > 0 else "Gain forgone"
    x_label = in_currency(f"{more} per row", report.currency) + f"\nagainst {shortened(own, 24)}"
    return Plot(
        f"Each model against {own}{where}",
        caption,
        f"Dot plot of the extra cost per row. {listed}.",
        0.9 + _LINE * len(savings),
        partial(_draw, savings, x_label),
    )


def _draw(savings: Mapping[str, Mean], x_label: str, axes: Axes) -> None:
    for line, saving in enumerate(savings.values()):
        if saving["interval"]:
            axes.hlines(line, *saving["interval"], Colour.PALE_BLUE, linewidth=4)
        axes.plot(saving["mean"] or 0, line, "o", color=Colour.BLUE, markersize=6)
    axes.axvline(0, color=Colour.INK, linewidth=1)
    axes.set_yticks(range(len(savings)), [shortened(name, 22) for name in savings], color=Colour.INK)
    axes.set(ylim=(len(savings) - 0.5, -0.5), xlabel=x_label)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    label_ticks(axes.xaxis, 4)
