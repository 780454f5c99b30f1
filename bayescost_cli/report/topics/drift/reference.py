"""An earlier report, as the yardstick for this run's scores and decisions."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.digits import chance
from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.report.merging.stored import StoredReport
from bayescost_cli.report.schema import ReferenceFacts
from bayescost_cli.report.tally import Keyed, Sums
from bayescost_cli.report.topics.bins import BINS, EDGES, effective_rows
from bayescost_cli.report.topics.drift.histograms import as_table, scale_names

_DECILES = np.arange(1, 10) / 10


class Reference:
    def __init__(self, stored: StoredReport, classes: Sequence[str], actions: Sequence[str]) -> None:
        self._stored, self._sums, self._actions = stored, stored.tally.whole(), actions
        theirs = stored.setting["classes"]
        if set(theirs) != set(classes):
            message = f"its classes are {listed(theirs)}, but this run's are {listed(classes)}"
            hint = "a --reference is a report of the same job on earlier rows"
            raise BayescostError(f"{message}, so their scores cannot be compared", Place(stored.name), hint)
        self._is_mirrored = len(classes) == 2 and theirs[0] != classes[0]
        self._incomparable = dict(self._obstacles())

    def _obstacles(self) -> Iterator[tuple[str, str]]:
        if not self._sums["decisions"].any():
            yield from dict.fromkeys(("scores", "decisions"), "the reference has no rows").items()
            return
        if self._sums.get("scoreless_rows") or not self._sums["weight"]:
            yield "scores", "the reference has no scores that count"
        elif "bins_weight" not in self._sums:
            yield (
                "scores",
                "an older version made the reference, without a record of its scores; make it again",
            )
        if set(theirs := self._stored.setting["actions"]) != set(self._actions):
            yield "decisions", f"the reference's actions are {listed(theirs)}, not {listed(self._actions)}"

    @property
    def facts(self) -> ReferenceFacts:
        return {
            "file": self._stored.name,
            "checksum": self._stored.checksum,
            "rows": int(self._sums["decisions"].sum()),
            "incomparable": self._incomparable,
        }

    def tables(self, now: Sums) -> Iterator[tuple[str, Keyed]]:
        if "scores" not in self._incomparable and "bins_weight" in now:
            yield "drift/scores", self._scores(now["bins_weight"])
        if "decisions" not in self._incomparable:
            order = [self._stored.setting["actions"].index(action) for action in self._actions]
            yield "drift/decisions", as_table(self._actions, self._sums["decisions"][order], now["decisions"])

    def _scores(self, now: Floats) -> Keyed:
        before = self._sums["bins_weight"][:: -1 if self._is_mirrored else 1]
        edges = _decile_edges(before)
        if self._is_mirrored:  # a score of just one half lies above that edge for either class
            edges = np.unique(np.r_[edges + (edges == BINS // 2), edges - (edges == BINS // 2)])
        before, now = (np.add.reduceat(weights, np.r_[0, edges]) for weights in (before, now))
        names = scale_names([chance(edge) for edge in EDGES[edges].tolist()])
        return as_table(names, before / before.sum() * effective_rows(self._sums), now, len(names))


def _decile_edges(weights: Floats) -> Indices:
    """The edge nearest to each decile. A bin that holds several so gets both its edges."""
    below = np.r_[0, weights.cumsum()] / weights.sum()
    upper = below.searchsorted(_DECILES)
    edges = upper - (_DECILES - below[upper - 1] < below[upper] - _DECILES)
    return np.unique(edges.clip(1, BINS - 1))
