"""Histograms of these rows beside those of a reference report or of a model's training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.digits import chance
from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.core.tails import chi_squared_tail
from bayescost_cli.models.features import Distribution, Feature, count_in_bins
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.tally import Keyed, Over, Sums, Tally, sums_over
from bayescost_cli.report.topics.bins import BINS, EDGES, effective_rows

if TYPE_CHECKING:
    from bayescost_cli.report.merging.stored import StoredReport

SUMS = {
    **sums_over(Over.ALL_ROWS, "drift", "drift_now"),
    **sums_over(Over.ALL_ROWS, "drift_before", "drift_ranked", blocks=np.fmax, runs=np.fmax),
    # Only until the run ends, when they become tables.
    **sums_over(Over.ALL_ROWS, "feature_bins"),
}

_FEWEST_DUE = 5  # rows, for a bin to be tested apart from the other small ones
_ALWAYS_APART = 12
_FEWEST_DIGITS = 4
_WITHOUT_BINS = "an older version made the reference, without a record of its scores; make it again"
_DECILES = np.arange(1, 10) / 10


class ReferenceFacts(TypedDict):
    file: str
    checksum: str
    rows: int
    incomparable: dict[str, str]  # scores or decisions -> why


def as_table(names: Sequence[str], before: Floats, now: Floats, ranked: int = 0) -> Keyed:
    """`before` sums to the number of equal rows that it is worth. The first `ranked` bins are a scale."""
    is_ranked = (np.arange(len(names)) < ranked).astype(np.float64)
    return Keyed.of(names, {"drift_before": before, "drift_now": now, "drift_ranked": is_ranked})


def _scale_names(ends: Sequence[str]) -> list[str]:
    return [*(f"up to {end}" for end in ends), f"over {ends[-1]}"] if ends else ["any value"]


@dataclass(frozen=True)
class Histograms:
    names: Sequence[str]
    before: Floats  # shares
    now: Floats
    rows_before: float
    rows_now: float
    ranked: int

    @staticmethod
    def of(table: Keyed, rows_now: float) -> "Histograms":
        before, now, ranked = (table.sums[f"drift_{name}"] for name in ("before", "now", "ranked"))
        shares = before / before.sum(), now / now.sum()
        return Histograms(list(table.groups), *shares, float(before.sum()), rows_now, int(ranked.sum()))

    @property
    def terms(self) -> Floats:
        """These sum to the stability index. An empty bin holds half a row, or the other's share if less."""
        before = np.where(self.before > 0, self.before, np.minimum(0.5 / self.rows_before, self.now))
        now = np.where(self.now > 0, self.now, np.minimum(0.5 / self.rows_now, self.before))
        return np.asarray(np.nan_to_num((now - before) * np.log(now / before)))

    @property
    def chance(self) -> float:
        """The G-test gives the chance that two samples of one population differ so much."""
        sizes = np.array([[self.rows_before], [self.rows_now]])
        counts = np.stack([self.before, self.now]) * sizes
        counts = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")]
        shares = counts.sum(axis=0) / sizes.sum()
        apart = max(np.count_nonzero(shares * sizes.min() >= _FEWEST_DUE), _ALWAYS_APART)
        counts = np.c_[counts[:, :apart], counts[:, apart:].sum(axis=1)]
        counts = counts[:, counts.any(axis=0)]
        if (freedom := counts.shape[1] - 1) < 1:
            return 1
        statistic = 2 * np.nansum(counts * np.log(counts / (sizes * counts.sum(axis=0) / sizes.sum())))
        return chi_squared_tail(statistic, freedom)


def count_features(features: Sequence[Feature], matrix: Floats, weights: Floats | None) -> Sums:
    return {f"feature_bins/{name}": sums for name, sums in count_in_bins(features, matrix, weights).items()}


def make_feature_tables(tally: Tally, features: Sequence[Feature]) -> None:
    for feature in {feature.name: feature for feature in features}.values():
        if known := feature.training:
            now = tally.overall.pop(f"feature_bins/{feature.name}")
            tally.tables[f"drift/features/{feature.name}"] = _feature_table(feature, known, now)


def _feature_table(feature: Feature, known: Distribution, now: Floats) -> Keyed:
    before = np.array(known.shares) * known.rows
    if feature.categories is None or feature.cells.is_time:
        names = _scale_names(_distinct(known.cuts))
        return as_table([*names, "missing"], before, now, len(names))
    names = [f'"{feature.categories[int(code)]}"' for code in known.cuts]
    return as_table([*names, "a rarer category", "missing or never seen"], before, now)


def _distinct(cuts: Sequence[float]) -> list[str]:
    """Spells the cuts with as few digits as tell them apart."""
    texts = (
        [np.format_float_positional(cut, digits, fractional=False, trim="-") for cut in cuts]
        for digits in range(_FEWEST_DIGITS, 18)
    )
    return next(each for each in texts if len(set(each)) == len(cuts))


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

    def tables(self, now: Sums) -> Iterator[tuple[str, Keyed]]:
        if "scores" not in self._incomparable and "bins_weight" in now:
            yield "drift/scores", self._scores(now["bins_weight"])
        if "decisions" not in self._incomparable:
            order = [self._stored.setting["actions"].index(action) for action in self._actions]
            yield (
                "drift/decisions",
                as_table(
                    self._actions, self._sums["decisions"][order] / Ties.of(self._sums).rows, now["decisions"]
                ),
            )

    def _scores(self, now: Floats) -> Keyed:
        before = self._sums["bins_weight"][:: -1 if self._is_mirrored else 1]
        edges = _decile_edges(before)
        if self._is_mirrored:  # a score of just one half lies above that edge for either class
            edges = np.unique(np.r_[edges + (edges == BINS // 2), edges - (edges == BINS // 2)])
        before, now = (np.add.reduceat(weights, np.r_[0, edges]) for weights in (before, now))
        names = _scale_names([chance(edge) for edge in EDGES[edges].tolist()])
        return as_table(names, before / before.sum() * effective_rows(self._sums), now, len(names))


def _decile_edges(weights: Floats) -> Indices:
    """Gives the edge nearest to each decile. A bin that holds several so gets both its edges."""
    below = np.r_[0, weights.cumsum()] / weights.sum()
    upper = below.searchsorted(_DECILES)
    edges = upper - (_DECILES - below[upper - 1] < below[upper] - _DECILES)
    return np.unique(edges.clip(1, BINS - 1))
