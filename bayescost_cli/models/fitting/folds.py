"""Cross-validation: every row is scored by a fit that has not seen it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.sample import Outcomes

MOST_FOLDS = 5
_FOLDS_FOR_MANY_ROWS = 3  # half the work, and there are rows to spare
_MANY_ROWS = 100_000
_FEWEST_ROWS = 20
_FEWEST_IN_CLASS = 3
_NEVER_HELD_OUT = -1

TOO_FEW = (
    f"there are too few labelled rows to cross-validate (it takes {_FEWEST_ROWS}, "
    f"with {_FEWEST_IN_CLASS} in each of two classes)"
)


@dataclass(frozen=True, eq=False)
class Folds:
    of_row: Indices
    log_priors: Floats

    @staticmethod
    def deal(outcomes: Outcomes, seed: int) -> "Folds":
        """Deal each class's shuffled rows round the folds. The only row of a class is in every fit."""
        labels = outcomes.labels
        shuffled = np.random.default_rng(seed).permutation(len(labels))
        order = shuffled[np.argsort(labels[shuffled], kind="stable")]
        order = order[np.bincount(labels)[labels[order]] > 1]
        of_row = np.full(len(labels), _NEVER_HELD_OUT)
        of_row[order] = np.arange(len(order)) % (
            _FOLDS_FOR_MANY_ROWS if len(labels) > _MANY_ROWS else MOST_FOLDS
        )
        return Folds(of_row, np.log(outcomes.priors))

    def __iter__(self) -> Iterator[Mask]:
        """The rows that each fold holds out."""
        return (self.of_row == fold for fold in range(int(self.of_row.max()) + 1))

    def gather(self, scores: Iterable[Floats]) -> Floats:
        """Each fold's (class, row) scores in the rows' order. A row that no fold holds gets the priors."""
        result = np.repeat(self.log_priors[:, None], len(self.of_row), axis=1)
        for held, part in zip(self, scores, strict=True):
            result[:, held] = part
        return result

    def cross(self, score: Callable[[Mask], Floats]) -> Floats:
        """`score` fits without the given rows, and scores them."""
        return self.gather(map(score, self))


@dataclass(frozen=True, eq=False)
class Validated:
    estimator: Estimator
    held_out: Floats  # (class, row) scores


def can_cross_validate(outcomes: Outcomes) -> bool:
    sizes = np.bincount(outcomes.labels)
    return len(outcomes) >= _FEWEST_ROWS and int((sizes >= _FEWEST_IN_CLASS).sum()) >= 2
