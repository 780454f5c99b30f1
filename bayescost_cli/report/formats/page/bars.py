"""Horizontal bars with the name above and the figure at the tip, which suits long names and phones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayescost_cli.core.digits import column_style
from bayescost_cli.report.formats.page.canvas import MUTED, PALE_GREY, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE = 0.19  # inches, for a name or a bar
_GAP = 0.45  # lines between groups
_LETTER = 0.019  # of the plot's width
_LONGEST_NAME = 46


@dataclass(frozen=True)
class Bar:
    value: float
    colour: str
    remark: str = ""


Groups = Sequence[tuple[str, Sequence[Bar]]]


def bars_height(groups: Groups) -> float:
    return _LINE * sum(1 + len(bars) + _GAP for _, bars in groups)


def draw_bars(axes: "Axes", groups: Groups) -> None:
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
        axes.vlines(zero, line + 0.5, line + 0.5 + len(bars), PALE_GREY, linewidth=1, clip_on=False)
        for bar in bars:
            line += 1
            length = room * bar.value / (high - low)
            axes.barh(line, length, height=0.82, left=zero, color=bar.colour)
            tip = zero + max(length, 0) + _LETTER / 2
            axes.text(tip, line, labels[bar], va="center_baseline", color=MUTED)
        line += 1 + _GAP
    axes.set(xlim=(0, 1), ylim=(line - 0.5 - _GAP, 0))
    axes.set_axis_off()
