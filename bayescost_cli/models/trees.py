"""Boosted trees, as a term. XGBoost grows them, and is not needed to run them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.forest import Answers, Forest, Questions, Tree, spell

_ROWS_AT_ONCE = 1 << 15
_VISITS_AT_ONCE = 1 << 17  # leaves times rows


@frozen(eq=False)
class TreeShap:
    """Each feature's Shapley value in a sum of trees (Lundberg and others, 2020), leaf by leaf.

    A leaf adds `score × Π_j (o_j if feature j is known, else z_j)`, where `o_j` says whether the row passes
    the path's tests of that feature, and `z_j` is the share of training rows that do. In such a product,
    feature i is worth `score × (o_i − z_i) × ∫₀¹ Π_{j≠i} (z_j + t (o_j − z_j)) dt`. That depends on a row
    only through its answers along the path, so it is worked out for each pattern, and then looked up.

    Arrays are (leaf,) or (step, leaf). A feature's tests along a path all count at the first of them.
    """

    scores: Floats
    positions: Indices
    questions: Indices
    features: Indices
    steps: Indices  # a bit for each step that counts here
    shares: Floats  # z

    @staticmethod
    def of(forest: Forest, questions: Questions, rows: Sequence[float]) -> "TreeShap":
        trees, positions = forest.leaves
        counts = np.zeros(forest.scores.shape)
        counts[forest.leaves] = rows
        depth, leaves = len(forest.levels), np.arange(len(trees))
        below = [counts.reshape(len(counts), (1 << depth) >> at, 1 << at) for at in range(depth + 1)]
        reaching = [each.sum(axis=1)[trees, positions % each.shape[2]] for each in below]
        asked = np.array([level[positions % len(level), trees] for level in forest.levels])
        features = np.array(questions.features)[asked]
        steps, shares = np.zeros_like(asked), np.ones(asked.shape)
        for step, feature in enumerate(features):
            first = (features == feature).argmax(axis=0)
            steps[first, leaves] |= 1 << step
            shares[first, leaves] *= reaching[step + 1] / reaching[step]
        scores = forest.scores[forest.leaves].astype(np.float64)
        return TreeShap(scores, positions, asked, features, steps, shares)

    def contribute(self, answers: Answers, totals: Floats) -> None:
        """Adds to (feature, row) totals."""
        rows, patterns = totals.shape[1], 1 << len(self.steps)
        at_once = max(1, _VISITS_AT_ONCE // max(rows, 8 * patterns))
        for start in range(0, len(self.scores), at_once):
            part = slice(start, start + at_once)
            seen = spell(list(answers[self.questions[:, part]]))[:, :rows]
            cells = seen + patterns * np.arange(len(seen))[:, None]
            is_real = (self.steps[:, part] > 0) & (self.features[:, part] >= 0)
            steps = zip(self._worths(part), self.features[:, part], is_real, strict=True)
            for table, features, real in steps:
                for feature in set(features[real].tolist()):
                    worths = table.take(cells[real & (features == feature)], mode="wrap")
                    totals[feature] += worths.sum(axis=0)

    def _worths(self, leaves: slice) -> Floats:
        """As (step, leaf, pattern)."""
        depth, shares = len(self.steps), self.shares[:, leaves, None]
        strays = np.arange(1 << depth) ^ self.positions[leaves, None]
        gains = (strays & self.steps[:, leaves, None] == 0) - shares
        integral = np.zeros_like(gains)
        # Gauss's rule is exact for a polynomial of this degree.
        for point, weight in zip(*np.polynomial.legendre.leggauss((depth + 1) // 2), strict=True):
            factors = shares + (point + 1) / 2 * gains
            integral += weight / 2 * factors.prod(axis=0) / factors
        worths: Floats = self.scores[leaves, None] * gains * integral
        return worths


@frozen(eq=False)
class Trees:
    trees: tuple[tuple[Tree, ...], ...]  # by class, whose score is their sum
    rows: tuple[list[float], ...] | None = None  # by class, the training rows in every leaf, left to right

    def scores(self, columns: Floats) -> Floats:
        questions, forests = self._compiled
        answers = questions.answer(columns)
        return np.array([forest.total(answers)[: columns.shape[1]] for forest in forests], np.float64)

    def contribute(self, columns: Floats, totals: Floats) -> None:
        answers = self._compiled[0].answer(columns)
        for label, shap in enumerate(self._shaps):
            shap.contribute(answers, totals[:, label])

    def counting(self, columns: Floats, weights: Floats) -> "Trees":
        """With these rows as the training rows."""
        questions, forests = self._compiled
        sums = [np.zeros(forest.scores.shape) for forest in forests]
        for start in range(0, len(weights), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            answers, counted = questions.answer(columns[:, part]), weights[part]
            for forest, by_tree in zip(forests, sums, strict=True):
                for line, positions in zip(by_tree, forest.reached(answers), strict=True):
                    line += np.bincount(positions[: len(counted)], counted, len(line))
        rows = (by_tree[forest.leaves] for forest, by_tree in zip(forests, sums, strict=True))
        return replace(self, rows=tuple(np.maximum(each.round(), 1).astype(int).tolist() for each in rows))

    @cached_property
    def _compiled(self) -> tuple[Questions, list[Forest]]:
        questions = Questions()
        return questions, [Forest.of(trees, questions) for trees in self.trees]

    @cached_property
    def _shaps(self) -> list[TreeShap]:
        assert self.rows is not None
        questions, forests = self._compiled
        return [TreeShap.of(forest, questions, rows) for forest, rows in zip(forests, self.rows, strict=True)]
