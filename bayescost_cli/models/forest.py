"""Running trees on many rows at once, with one bit for each row.

Every tree is padded to a full one. A node's position in its level spells the turns that lead to it, the
first turn in the lowest bit, so a row's leaf is found by halving each level's answers once for each turn.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.frozen import frozen

DEEPEST_TREE = 8  # a leaf's position fits a byte

_ROWS_PER_WORD = 64
_VISITS_AT_ONCE = 1 << 17  # trees times rows: about what the processor's cache holds

Answers = NDArray[np.uint64]
"""As (question, word): a bit for each row, set where it goes right."""

Positions = NDArray[np.uint8]


class Split(NamedTuple):
    feature: int
    test: float | tuple[int, ...]  # a row goes right from this threshold up, or with these categories
    missing_goes_left: bool
    left: "Split | float"
    right: "Split | float"


Tree = Split | float
"""A leaf is just its score."""


class Questions:
    """The different tests of some trees, each asked only once. Number 0 pads: no row goes right."""

    def __init__(self) -> None:
        self.features = [-1]
        self._numbers: dict[tuple[int, float | tuple[int, ...], bool], int] = {}
        self._by_feature = defaultdict[int, list[tuple[int, Any, bool]]](list)

    def number(self, split: Split) -> int:
        number = self._numbers.setdefault(split[:3], len(self.features))
        if number == len(self.features):
            self.features.append(split.feature)
            self._by_feature[split.feature].append((number, split.test, split.missing_goes_left))
        return number

    def answer(self, columns: Floats) -> Answers:
        rows = columns.shape[1]
        values = np.zeros((len(columns), (rows // _ROWS_PER_WORD + 1) * _ROWS_PER_WORD), np.float32)
        values[:, :rows] = columns
        answers = np.zeros((len(self.features), values.shape[1] // 8), np.uint8)
        for feature, asked in self._by_feature.items():
            numbers, tests, goes_left = zip(*asked, strict=True)
            answers[list(numbers)] = _ask(tests, values[feature])
            if (is_gap := np.isnan(values[feature])).any():
                answers[np.array(numbers)[~np.array(goes_left)]] |= np.packbits(is_gap)
        return answers.view(np.uint64)


def _ask(tests: Sequence[Any], values: NDArray[np.float32]) -> list[NDArray[np.uint8]]:
    """Tests of one feature, so all are thresholds or all are sets of categories."""
    if isinstance(tests[0], tuple):
        members = {category: np.packbits(values == category) for category in set().union(*tests)}
        return [np.bitwise_or.reduce([members[category] for category in test]) for test in tests]
    thresholds, step = np.array(tests, np.float32)[:, None], max(1, _VISITS_AT_ONCE // len(values))
    parts = (np.packbits(values >= thresholds[at : at + step], axis=1) for at in range(0, len(tests), step))
    return list(chain.from_iterable(parts))


@frozen(eq=False)
class Forest:
    levels: Sequence[Indices]  # each has the number of every question, as (position, tree)
    scores: NDArray[np.float32]  # (tree, position)
    leaves: tuple[Indices, Indices]  # the tree and position of every real leaf, from left to right

    @staticmethod
    def of(trees: Sequence[Tree], questions: Questions) -> "Forest":
        nodes = np.zeros((1 << DEEPEST_TREE, len(trees)), np.intp)
        scores = np.zeros((len(trees), 1 << DEEPEST_TREE), np.float32)
        leaves: list[int] = []

        def place(tree: int, node: Tree, width: int, position: int) -> None:
            if isinstance(node, Split):
                nodes[width + position, tree] = questions.number(node)
                place(tree, node.left, 2 * width, position)
                place(tree, node.right, 2 * width, position + width)
            else:
                scores[tree, position] = node
                leaves.append(tree << DEEPEST_TREE | position)

        for number, root in enumerate(trees):
            place(number, root, 1, 0)
        depth = int(np.flatnonzero(nodes.any(axis=1)).max(initial=1)).bit_length()
        levels = [nodes[1 << level : 2 << level].copy() for level in range(depth)]
        return Forest(
            levels, scores[:, : 1 << depth].copy(), np.divmod(np.array(leaves, np.intp), 1 << DEEPEST_TREE)
        )

    def total(self, answers: Answers) -> NDArray[np.float32]:
        """In 32 bits and in the trees' order, as XGBoost adds them."""
        total = np.zeros(answers.shape[1] * _ROWS_PER_WORD, np.float32)
        for scores, positions in zip(self.scores, self.reached(answers), strict=True):
            total += scores.take(positions, mode="wrap")
        return total

    def reached(self, answers: Answers) -> Iterator[Positions]:
        """For each tree, the position of every row's leaf."""
        step = max(1, _VISITS_AT_ONCE // (answers.shape[1] * _ROWS_PER_WORD))
        for start in range(0, len(self.scores), step):
            turns: list[Answers] = []
            for level in self.levels:
                open_ = answers.take(level[:, start : start + step], axis=0)
                for turn in reversed(turns):
                    left, open_ = open_[: len(open_) // 2], open_[len(open_) // 2 :]
                    open_ ^= left
                    open_ &= turn
                    open_ ^= left
                turns.append(open_[0])
            yield from spell(turns)


def spell(turns: Sequence[Answers]) -> Positions:
    """The byte that each row's bits make, the first in the lowest place."""
    *others, result = (np.unpackbits(turn.view(np.uint8), axis=-1) for turn in turns)
    for bits in reversed(others):
        result += result
        result |= bits
    return result
