"""An earlier report, whose histograms are set beside those of these rows."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import chance
from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.core.texts import as_spelled_in
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.tally import Keyed, Sums, Tally
from bayescost_cli.report.topics.bins import BINS, EDGES, effective_rows
from bayescost_cli.report.topics.drift.histograms import (
    ReferenceFacts,
    as_table,
    group_worth,
    pooled,
    quantile_edges,
    scale_names,
)
from bayescost_cli.report.topics.drift.inputs import ENDS, NUMBERS, OTHER_TEXT, TEXTS, distinct

if TYPE_CHECKING:
    from bayescost_cli.report.merging.stored import StoredReport

_WITHOUT_BINS = "an older version made the reference, without a record of its scores; make it again"


class Reference:
    def __init__(self, stored: "StoredReport", classes: Sequence[str], actions: Sequence[str]) -> None:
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
        if not self._stored.setting["classes"]:
            yield "scores", "an outcome that is a number has no posteriors"
        elif self._sums.get("scoreless_rows") or not self._sums["weight"]:
            yield "scores", "the reference has no scores that count"
        elif "bins_weight" not in self._sums:
            yield "scores", _WITHOUT_BINS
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

    def add_tables(self, tally: Tally, by: Sequence[str]) -> None:
        """`by` are the keys of this run's groups."""
        now, tables = tally.whole(), tally.tables
        if "scores" not in self._incomparable and "bins_weight" in now:
            tables["drift/scores"] = self._scores(now["bins_weight"])
        if "decisions" not in self._incomparable:
            before = self._in_our_order(self._sums["decisions"]) / Ties.of(self._sums).rows
            tables["drift/decisions"] = as_table(self._actions, before, now["decisions"])
        if self._sums["weight"]:
            tables |= {f"drift/columns/{name}": table for name, table in self._columns(tally)}
            if by and list(by) == self._stored.setting["columns"].get("by"):
                tables["drift/groups"] = self._groups(list(tally.grouped.groups))

    def _in_our_order(self, by_action: Floats) -> Floats:
        return by_action[..., [self._stored.setting["actions"].index(action) for action in self._actions]]

    def _table(self, names: Sequence[str], before: Floats, now: Floats, ranked: int = 0) -> Keyed:
        return as_table(names, before / before.sum() * effective_rows(self._sums), now, ranked)

    def _scores(self, now: Floats) -> Keyed:
        before = self._sums["bins_weight"][:: -1 if self._is_mirrored else 1]
        edges = quantile_edges(before)
        if self._is_mirrored:  # a score of just one half lies above that edge for either class
            edges = np.unique(np.r_[edges + (edges == BINS // 2), edges - (edges == BINS // 2)])
        names = scale_names([chance(edge) for edge in EDGES[edges].tolist()])
        return self._table(names, pooled(before, edges), pooled(now, edges), len(names))

    def _columns(self, tally: Tally) -> Iterator[tuple[str, Keyed]]:
        for key, now in tally.overall.items():
            if key.startswith(NUMBERS) and (before := self._sums.get(key)) is not None:
                edges = quantile_edges(before[:-1])
                names, edges = scale_names(distinct(ENDS[edges - 1].tolist())), np.r_[edges, len(ENDS) + 1]
                before, now = pooled(before, edges), pooled(now, edges)
                yield key.removeprefix(NUMBERS), self._table([*names, "missing"], before, now, len(names))
        for key, ours in tally.tables.items():
            if key.startswith(TEXTS) and (theirs := self._stored.tally.tables.get(key)):
                # The cost file may have come to name other texts.
                names = [name for name in ours.groups if name in theirs.groups and name != OTHER_TEXT]
                table = self._table([*names, OTHER_TEXT], _among(names, theirs), _among(names, ours))
                yield key.removeprefix(TEXTS), table

    def _groups(self, ours: Sequence[str]) -> Keyed:
        """Give the earlier histograms of each group that both have, in rows that count as independent."""
        theirs, ties = self._stored.tally.grouped, Ties.of(self._sums)
        pairs = zip(ours, as_spelled_in(theirs.groups, ours), strict=True)
        shared = {name: spelled for name, spelled in pairs if spelled in theirs.groups}
        at = [theirs.groups[name] for name in shared.values()]
        worth = np.array([group_worth(theirs.group(name), self._sums, ties) for name in shared.values()])
        worth, sums = worth.reshape(-1, 2), Sums()
        if "decisions" not in self._incomparable:
            sums["drift_before/decisions"] = self._in_our_order(theirs.sums["decisions"][at]) * worth[:, :1]
        if "scores" not in self._incomparable and "group_bins" in theirs.sums and not self._is_mirrored:
            sums["drift_before/scores"] = theirs.sums["group_bins"][at] * worth[:, 1:]
        return Keyed.of(list(shared), sums)


def _among(names: Sequence[str], table: Keyed) -> Floats:
    """Give the weight of each of these texts, and then that of all the others."""
    weights, at = table.sums["drift_now"], [table.groups[name] for name in names]
    return np.append(weights[at], np.delete(weights, at).sum())
