"""Cross-validation: a row is scored by a fit that has not seen it, nor its group, nor any later row."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.sample import Outcomes

MOST_FOLDS = 5
_FOLDS_FOR_MANY_ROWS = 3  # half the work, and there are rows to spare
_MANY_ROWS = 100_000
_FEWEST_ROWS = 20
_FEWEST_IN_CLASS = 3
_NEVER_HELD_OUT = -1

TOO_FEW = f"there are too few labels: it takes {_FEWEST_ROWS}, with {_FEWEST_IN_CLASS} in each of two classes"


@frozen(eq=False)
class FoldKeys:
    """The rows' groups and times, which keep them from being dealt at random."""

    groups: Indices | None = None
    times: Floats | None = None

    def select(self, rows: Mask | Indices | slice) -> "FoldKeys":
        groups = None if self.groups is None else self.groups[rows]
        return FoldKeys(groups, None if self.times is None else self.times[rows])


class Fold(NamedTuple):
    train: Mask
    held: Mask

    @staticmethod
    def of_all(rows: int) -> "Fold":
        return Fold(np.ones(rows, np.bool_), np.zeros(rows, np.bool_))


@frozen(eq=False)
class Folds:
    parts: list[Fold]
    outcomes: Outcomes
    seed: int  # also for what is fitted on them
    in_time: bool = False

    @staticmethod
    def deal(outcomes: Outcomes, seed: int, keys: FoldKeys) -> "Folds":
        count = _FOLDS_FOR_MANY_ROWS if len(outcomes) > _MANY_ROWS else MOST_FOLDS
        if keys.times is not None:
            return Folds(_in_time(outcomes.labels, keys.times, keys.groups, count), outcomes, seed, True)
        random = np.random.default_rng(seed)
        if keys.groups is None:
            of_row = _deal_rows(outcomes.labels, count, random)
        else:
            of_row = _deal_groups(outcomes.labels, keys.groups, count, random)
        parts = [Fold(of_row != fold, of_row == fold) for fold in range(int(of_row.max()) + 1)]
        return Folds(parts, outcomes, seed)

    def __iter__(self) -> Iterator[Fold]:
        return iter(self.parts)

    @property
    def judged(self) -> Mask:
        """The rows that have held-out scores: all but the earliest in time."""
        held: Mask = np.logical_or.reduce([fold.held for fold in self])
        return held if self.in_time else np.ones_like(held)

    @cached_property
    def fair(self) -> Mask:
        """The rows to choose by: not those of a class that their fold never saw, as the model itself will."""
        fair, labels = self.judged, self.outcomes.labels
        for train, held in self:
            fair &= ~held | np.isin(labels, np.unique(labels[train]))
        return fair if fair.any() else self.judged

    def training_only_on(self, rows: Mask) -> "Folds":
        return replace(self, parts=[Fold(train & rows, held) for train, held in self])

    def gather(self, scores: Iterable[Floats]) -> Floats:
        """Each fold's (class, row) scores in the rows' order. A row that no fold holds gets the priors."""
        result = np.repeat(self.outcomes.baseline[:, None], len(self.outcomes), axis=1)
        for fold, part in zip(self, scores, strict=True):
            result[:, fold.held] = part
        return result

    def cross(self, score: Callable[[Mask, Mask], Floats]) -> Floats:
        """`score` fits on the first rows, and scores the second."""
        return self.gather(score(*fold) for fold in self)


@frozen(eq=False)
class Validated:
    estimator: Estimator
    held_out: Floats  # (class, row) scores


def can_cross_validate(outcomes: Outcomes) -> bool:
    sizes = np.bincount(outcomes.labels)
    return len(outcomes) >= _FEWEST_ROWS and int((sizes >= _FEWEST_IN_CLASS).sum()) >= 2


def _deal_rows(labels: Indices, count: int, random: np.random.Generator) -> Indices:
    """Each class's shuffled rows go round the folds. The only row of a class is in every fit."""
    shuffled = random.permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    order = order[np.bincount(labels)[labels[order]] > 1]
    of_row = np.full(len(labels), _NEVER_HELD_OUT)
    of_row[order] = np.arange(len(order)) % count
    return of_row


def _deal_groups(labels: Indices, groups: Indices, count: int, random: np.random.Generator) -> Indices:
    """Whole groups go round, by their rarest class and their size, so that the folds are alike."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        hint = "name a column that tells customers, patients or sites apart"
        raise BayescostError("all labelled rows are in one --group, so none can be held out", hint=hint)
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    rarest = np.full(len(sizes), len(rarity))
    np.minimum.at(rarest, groups, rarity[labels])
    of_group = np.empty(len(sizes), np.intp)
    of_group[np.lexsort((random.random(len(sizes)), sizes, rarest))] = np.arange(len(sizes)) % count
    return of_group[groups]


def _in_time(labels: Indices, times: Floats, groups: Indices | None, count: int) -> list[Fold]:
    """Periods of about equal size, each judged by those before it. The latest, most telling, leads."""
    starts = np.quantile(times, np.arange(1, count + 1) / (count + 1), method="higher")
    if starts[0] == times.min() < times.max():  # or the second time might share the first period
        starts = np.append(starts, times[times > starts[0]].min())
    periods, folds = np.unique(starts).searchsorted(times, "right"), []
    for period in np.unique(periods)[:0:-1]:
        train, held = periods < period, periods == period
        if groups is not None:
            train &= ~np.isin(groups, groups[held])
        if np.count_nonzero(np.bincount(labels[train])) > 1:
            folds.append(Fold(train, held))
    if folds:
        return folds
    others, hint = "", "it takes labelled rows from several times"
    if groups is not None:
        others, hint = " of other groups", "drop --group if the same groups come again later, or else --time"
    message = f"--time leaves nothing to judge by: no period has earlier rows{others} with different labels"
    raise BayescostError(message, hint=hint)
