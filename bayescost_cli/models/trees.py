"""Boosted trees, as a term. XGBoost grows them, and is not needed to run them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.forest import Forest, Questions, Tree
from bayescost_cli.models.tree_shap import TreeShap

_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class Trees:
    by_class: tuple[tuple[Tree, ...], ...]  # a class's score is the sum of its trees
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
        return questions, [Forest.of(trees, questions) for trees in self.by_class]

    @cached_property
    def _shaps(self) -> list[TreeShap]:
        assert self.rows is not None
        questions, forests = self._compiled
        return [TreeShap.of(forest, questions, rows) for forest, rows in zip(forests, self.rows, strict=True)]
