"""The two kinds of chart that several plots share: bars and lines."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any, Literal

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column, column_style
from bayescost_cli.report.formats.page.canvas import (
    Axes,
    Colour,
    Plot,
    add_legend,
    label_ticks,
    shortened,
)

_LINE = 0.19  # inches, for a name or a bar
_GAP = 0.45  # lines between groups
_LETTER = 0.019  # of the plot's width
_LONGEST_NAME = 46

MOST_NAMED = 8
_COLOURS = (Colour.RUST, Colour.GREEN, "#7a4fa3", "#b58900", "#c2428a", "#2aa0b8", "#5b3a1e", "#7f9a1f")
_DASHES = ((4, 2), (1, 1.5), (6, 2, 1, 2))
_MOST_MARKED = 31  # points on a line
_MOST_DRAWN_BOLD = 120
_MARKS = 8  # on a longer one, to tell it from its neighbours
_LETTERS_ACROSS = 52
_LEGEND_LINE = 0.2  # inches


@dataclass(frozen=True)
class Bar:
    value: float
    colour: str
    remark: str = ""


Groups = Sequence[tuple[str, Sequence[Bar]]]


def bar_chart(title: str, caption: str, description: str, groups: Groups) -> Plot:
    """The name is above the bars and the figure at the tip, which suits long names and phones."""
    height = _LINE * sum(1 + len(bars) + _GAP for _, bars in groups)
    return Plot(title, caption, description, height, partial(_draw_bars, groups))


def _draw_bars(groups: Groups, axes: Axes) -> None:
    every = [bar for _, bars in groups for bar in bars]
    values = [bar.value for bar in every]
    # The same digits as in the table, where each kind of figure has a column.
    styles = {bar.remark: column_style(b.value for b in every if b.remark == bar.remark) for bar in every}
    labels = {bar: f"{styles[bar.remark](bar.value)} {bar.remark}".strip() for bar in every}
    low, high = min(0, *values), max(0, *values)
    room = 1 - _LETTER * (1 + max(map(len, labels.values())))
    zero = room * -low / (high - low)
    line = 0.5
    for name, bars in groups:
        axes.text(0, line, shortened(name, _LONGEST_NAME), va="center")
        axes.vlines(zero, line + 0.5, line + 0.5 + len(bars), Colour.PALE_GREY, linewidth=1, clip_on=False)
        for bar in bars:
            line += 1
            length = room * bar.value / (high - low)
            axes.barh(line, length, height=0.82, left=zero, color=bar.colour)
            tip = zero + max(length, 0) + _LETTER / 2
            axes.text(tip, line, labels[bar], va="center_baseline", color=Colour.MUTED)
        line += 1 + _GAP
    axes.set(xlim=(0, 1), ylim=(line - 0.5 - _GAP, 0))
    axes.set_axis_off()


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]
    role: Literal["main", "rival", "guide", "bound"] = "rival"


@dataclass(frozen=True)
class LineChart:
    """Several named lines on one pair of axes can be told apart in grey print too."""

    places: Sequence[float]
    series: Sequence[Series]
    x_label: str
    y_label: str
    ticks: Sequence[tuple[float, str]] | None = None
    is_share: bool = False
    y_range: tuple[float, float] | None = None
    from_zero: bool = True

    def plot(self, title: str, caption: str) -> Plot:
        lines = ((each.name, [value for value in each.values if value is not None]) for each in self.series)
        ends = (f"{name} from {' to '.join(column([known[0], known[-1]]))}" for name, known in lines if known)
        description = f"Line chart of {self.y_label} against {self.x_label}: {'; '.join(ends)}."
        height = 2.9 + _LEGEND_LINE * -(-len(self.series) // self._legend_columns)
        return Plot(title, caption, description, height, self._draw)

    @property
    def _names(self) -> list[str]:
        low, high = self.y_range or (-np.inf, np.inf)
        return [
            shortened(each.name, _LETTERS_ACROSS - 14)
            if any(value is None or low <= value <= high for value in each.values)
            else f"{shortened(each.name, _LETTERS_ACROSS - 30)} (off the scale)"
            for each in self.series
        ]

    @property
    def _legend_columns(self) -> int:
        return max(1, min(3, _LETTERS_ACROSS // (7 + max(map(len, self._names)))))

    def _draw(self, axes: Axes) -> None:
        lines: list[Any] = []
        for each, style in zip(self.series, self._styles(), strict=True):
            values = np.array(each.values, np.float64)
            lines += axes.plot(self.places, values, markevery=self._marked(values, len(lines)), **style)
        add_legend(axes, lines, self._names, self._legend_columns)
        axes.grid(axis="y")
        if self.from_zero:
            axes.axhline(0, color=Colour.GREY, linewidth=0.6, zorder=1)
        if self.y_range:
            axes.set_ylim(self.y_range)
        axes.set_xlabel(shortened(self.x_label, _LETTERS_ACROSS))
        axes.set_ylabel(textwrap.fill(self.y_label, 30))
        label_ticks(axes.yaxis, 6, self.is_share)
        if self.ticks:
            axes.set_xticks(*zip(*self.ticks, strict=True))
        else:
            label_ticks(axes.xaxis, 6)

    def _styles(self) -> Iterator[dict[str, Any]]:
        rivals, dashes = zip(cycle(_COLOURS), cycle("s^DvPX<>")), cycle(_DASHES)
        is_crowded = len(self.places) > _MOST_DRAWN_BOLD
        width = 0.8 if is_crowded else 1.4
        for each in self.series:
            if each.role == "main":
                stress = {"linewidth": width} if is_crowded else {"linewidth": 1.5 * width, "zorder": 3}
                yield {"color": Colour.BLUE, "marker": "o", "markersize": 4, **stress}
            elif each.role == "rival":
                colour, marker = next(rivals)
                yield {"color": colour, "marker": marker, "markersize": 4, "linewidth": width}
            elif each.role == "bound":
                yield {
                    "color": Colour.INK,
                    "linestyle": (0, _DASHES[0]),
                    "linewidth": 1,
                    "marker": "_",
                    "zorder": 4,
                }
            else:
                yield {"color": Colour.GREY, "linestyle": (0, next(dashes)), "linewidth": 1.3}

    def _marked(self, values: Floats, turn: int) -> list[bool]:
        """A point without neighbours has no line to show it. Lines take turns, so marks do not pile up."""
        known = np.r_[False, ~np.isnan(values), False]
        every = 1 if known.sum() <= _MOST_MARKED else len(values) // _MARKS
        is_due = np.arange(len(values)) % every == turn * every // len(self.series)
        return list(map(bool, is_due | ~(known[:-2] | known[2:])))


def of_many(count: int, noun: str) -> str:
    return f" Only {MOST_NAMED} of the {count:,} {noun} are drawn." if count > MOST_NAMED else ""


def in_currency(text: str, currency: str | None) -> str:
    return f"{text}, in {shortened(currency, 12)}" if currency else text
