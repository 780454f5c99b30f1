"""The two kinds of chart that several plots share: bars and lines."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from bayescost_cli.core.digits import column, percent
from bayescost_cli.report.document import Series
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Plot, add_legend, label_ticks, shortened

Values = Sequence[float | None]

MOST_NAMED = 8
_COLOURS = (Colour.RUST, Colour.GREEN, "#7a4fa3", "#b58900", "#c2428a", "#2aa0b8", "#5b3a1e", "#7f9a1f")
_DASHES = ((4, 2), (1, 1.5), (6, 2, 1, 2))
_MOST_MARKED = 31  # points on a line
_MARKS = 8  # on a longer one, to tell it from its neighbours
_MOST_DRAWN_BOLD = 120
_LETTERS_ACROSS = 52
_LINE = 0.2  # inches, for a bar or a line of the legend


def bar_chart(
    title: str, caption: str, names: Sequence[str], kinds: Mapping[str, Values], is_share: bool = False
) -> Plot:
    """Each name has a bar of one or two kinds, with its figure at the tip. The last kind is stressed."""
    figures = [list(map(percent, values)) if is_share else column(values) for values in kinds.values()]
    colours, thickness = (Colour.PALE_GREY, Colour.BLUE)[-len(kinds) :], 0.8 / len(kinds)

    def draw(axes: Axes) -> None:
        for turn, values in enumerate(kinds.values()):
            places = np.arange(len(names)) + (turn + 0.5) * thickness - 0.4
            lengths = np.array([value or 0 for value in values], np.float64)
            axes.barh(places, lengths, thickness, color=colours[turn])
            for place, tip, text in zip(places, lengths.clip(0), figures[turn], strict=True):
                axes.annotate(text, (tip, place), (3, 0), textcoords="offset points", va="center_baseline")
        if len(kinds) > 1:
            add_legend(axes, axes.containers, [shortened(kind, 20) for kind in kinds])
        axes.axvline(0, color=Colour.GREY, linewidth=0.6)
        axes.set_yticks(range(len(names)), [shortened(name, 26) for name in names], color=Colour.INK)
        axes.set(xticks=[], ylim=(len(names) - 0.5, -0.5), frame_on=False)

    listed = (f"{name}: {' and '.join(texts)}" for name, *texts in zip(names, *figures, strict=True))
    description = f"Bar chart of {' and '.join(kinds)}. {'; '.join(listed)}."
    return Plot(title, caption, description, _LINE * (len(names) + 1) * (len(kinds) + 0.3), draw)


def line_chart(
    title: str,
    caption: str,
    places: Sequence[float],
    series: Sequence[Series],
    labels: tuple[str, str],
    ticks: Mapping[float, str] | None = None,
    is_share: bool = False,
    y_range: tuple[float, float] | None = None,
) -> Plot:
    """The labels are those of the two axes. Without a range, the chart reaches to 0."""
    x_label, y_label = labels
    low, high = y_range or (-np.inf, np.inf)
    names = [
        shortened(each.name, _LETTERS_ACROSS - 14)
        if any(value is None or low <= value <= high for value in each.values)
        else f"{shortened(each.name, _LETTERS_ACROSS - 30)} (off the scale)"
        for each in series
    ]
    columns = max(1, min(3, _LETTERS_ACROSS // (7 + max(map(len, names)))))

    def draw(axes: Axes) -> None:
        for turn, (each, style) in enumerate(zip(series, _styles(series, len(places)), strict=True)):
            values = np.array(each.values, np.float64)
            axes.plot(places, values, markevery=_marked(values, turn / len(series)), markersize=4, **style)
        add_legend(axes, axes.lines, names, columns)
        if y_range:
            axes.set_ylim(y_range)
        else:
            axes.axhline(0, color=Colour.GREY, linewidth=0.6, zorder=1)
        axes.grid(axis="y")
        axes.set(xlabel=shortened(x_label, _LETTERS_ACROSS), ylabel=textwrap.fill(y_label, 30))
        label_ticks(axes.yaxis, 6, is_share)
        if ticks:
            axes.set_xticks(list(ticks), list(ticks.values()))
        else:
            label_ticks(axes.xaxis, 6)

    lines = ((each.name, [value for value in each.values if value is not None]) for each in series)
    ends = (f"{name} from {' to '.join(column([known[0], known[-1]]))}" for name, known in lines if known)
    description = f"Line chart of {y_label} against {x_label}: {'; '.join(ends)}."
    return Plot(title, caption, description, 2.9 + _LINE * -(-len(series) // columns), draw)


def _styles(series: Sequence[Series], points: int) -> Iterator[dict[str, Any]]:
    """The lines can be told apart in grey print too."""
    rivals, dashes = zip(cycle(_COLOURS), cycle("s^DvPX<>")), cycle(_DASHES)
    width = 0.8 if points > _MOST_DRAWN_BOLD else 1.4
    for each in series:
        if each.role == "main":
            yield {"color": Colour.BLUE, "marker": "o", "linewidth": 1.5 * width, "zorder": 3}
        elif each.role == "rival":
            colour, marker = next(rivals)
            yield {"color": colour, "marker": marker, "linewidth": width}
        elif each.role == "bound":
            yield {"color": Colour.INK, "linestyle": "--", "linewidth": 1, "marker": "_", "zorder": 4}
        else:
            yield {"color": Colour.GREY, "linestyle": (0, next(dashes)), "linewidth": 1.3}


def _marked(values: np.ndarray, turn: float) -> list[bool]:
    """A point without neighbours has no line to show it. Lines take turns, so marks do not pile up."""
    known = np.r_[False, ~np.isnan(values), False]
    every = 1 if known.sum() <= _MOST_MARKED else len(values) // _MARKS
    is_due = np.arange(len(values)) % every == int(turn * every)
    return list(map(bool, is_due | ~(known[:-2] | known[2:])))


def of_many(count: int, noun: str) -> str:
    return f" Only {MOST_NAMED} of the {count:,} {noun} are drawn." if count > MOST_NAMED else ""


def in_currency(text: str, currency: str | None) -> str:
    return f"{text}, in {shortened(currency, 12)}" if currency else text
