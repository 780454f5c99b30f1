"""Several named lines on one pair of axes, told apart in grey print too."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column
from bayescost_cli.report.formats.page.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    RUST,
    add_legend,
    label_ticks,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMED = 8

_COLOURS = (RUST, GREEN, "#7a4fa3", "#b58900", "#c2428a", "#2aa0b8", "#5b3a1e", "#7f9a1f")
_DASHES = ((4, 2), (1, 1.5), (6, 2, 1, 2))
_MOST_MARKED = 31  # points on a line
_MOST_DRAWN_BOLD = 120
_MARKS = 8  # on a longer one, to tell it from its neighbours
_LETTERS_ACROSS = 52
_LEGEND_LINE = 0.2  # inches


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]
    role: Literal["main", "rival", "guide", "bound"] = "rival"


@dataclass(frozen=True)
class LineChart:
    places: Sequence[float]
    series: Sequence[Series]
    x_label: str
    y_label: str
    ticks: Sequence[tuple[float, str]] | None = None
    is_share: bool = False
    y_range: tuple[float, float] | None = None
    from_zero: bool = True

    @property
    def height(self) -> float:
        return 2.9 + _LEGEND_LINE * -(-len(self.series) // self._legend_columns)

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

    def draw(self, axes: "Axes") -> None:
        lines: list[Any] = []
        for each, style in zip(self.series, self._styles(), strict=True):
            values = np.array(each.values, np.float64)
            lines += axes.plot(self.places, values, markevery=self._marked(values, len(lines)), **style)
        add_legend(axes, lines, self._names, self._legend_columns)
        axes.grid(axis="y")
        if self.from_zero:
            axes.axhline(0, color=GREY, linewidth=0.6, zorder=1)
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
                yield {"color": BLUE, "marker": "o", "markersize": 4, **stress}
            elif each.role == "rival":
                colour, marker = next(rivals)
                yield {"color": colour, "marker": marker, "markersize": 4, "linewidth": width}
            elif each.role == "bound":
                yield {"color": INK, "linestyle": (0, _DASHES[0]), "linewidth": 1, "marker": "_", "zorder": 4}
            else:
                yield {"color": GREY, "linestyle": (0, next(dashes)), "linewidth": 1.3}

    def _marked(self, values: Floats, turn: int) -> list[bool]:
        """A point without neighbours has no line to show it. Lines take turns, so marks do not pile up."""
        known = np.r_[False, ~np.isnan(values), False]
        every = 1 if known.sum() <= _MOST_MARKED else len(values) // _MARKS
        is_due = np.arange(len(values)) % every == turn * every // len(self.series)
        return list(map(bool, is_due | ~(known[:-2] | known[2:])))


def described(chart: LineChart) -> str:
    """For those who cannot see it."""
    ends = ((each.name, [value for value in each.values if value is not None]) for each in chart.series)
    parts = (f"{name} from {' to '.join(column([known[0], known[-1]]))}" for name, known in ends if known)
    return f"Line chart of {chart.y_label} against {chart.x_label}: {'; '.join(parts)}."


def of_many(count: int, noun: str) -> str:
    return f" Only {MOST_NAMED} of the {count:,} {noun} are drawn." if count > MOST_NAMED else ""


def in_currency(text: str, currency: str | None) -> str:
    return f"{text}, in {shortened(currency, 12)}" if currency else text
