"""An axis of probabilities: even, or in log-odds where what matters lies close to 0 or 1."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import chance
from bayescost_cli.report.topics.bins import BIN_WIDTH, BINS

if TYPE_CHECKING:
    from matplotlib.axis import Axis

_FURTHEST = BIN_WIDTH * BINS / 2
_ROUND_TICKS = (0.5, 0.01, 0.99, 0.1, 0.9, 1e-4, 1 - 1e-4, 1e-3, 1 - 1e-3, 1e-5, 1 - 1e-5)  # the best first
_TICK_ROOM = 0.13  # of the axis


def log_odds(probabilities: ArrayLike) -> Floats:
    """0 and 1 come to lie where the bins end."""
    shares = np.clip(np.asarray(probabilities, np.float64), 0, 1)
    with np.errstate(divide="ignore"):
        exact: Floats = np.log(shares) - np.log1p(-shares)
    return exact.clip(-_FURTHEST, _FURTHEST)


@dataclass(frozen=True)
class ProbabilityAxis:
    low: float
    high: float
    in_log_odds: bool

    def place(self, probabilities: ArrayLike) -> Floats:
        return log_odds(probabilities) if self.in_log_odds else np.asarray(probabilities, np.float64)

    def label(self, axis: "Axis", text: str) -> None:
        low, high = self.place([self.low, self.high]).tolist()
        margin = 0.03 * (high - low)
        ticks = self._ticks()
        axis.set_ticks(self.place(ticks), [chance(tick) for tick in ticks])
        set_limits = axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim
        set_limits(low - margin, high + margin)
        axis.set_label_text(text + (" (log-odds scale)" if self.in_log_odds else ""))

    def _ticks(self) -> list[float]:
        from matplotlib.ticker import MaxNLocator

        ticks: list[float] = []
        room = _TICK_ROOM * np.ptp(self.place([self.low, self.high]))
        for tick in _ROUND_TICKS:
            if self.low <= tick <= self.high and (np.abs(self.place(ticks) - self.place(tick)) >= room).all():
                ticks.append(tick)
        if self.in_log_odds and len(ticks) > 1:
            return sorted(ticks)
        even = np.round(MaxNLocator(5, steps=[1, 2, 5]).tick_values(self.low, self.high), 12)
        return [tick for tick in even.tolist() if self.low <= tick <= self.high]
