"""Reading the terms of an estimator from the model file."""

from typing import Any, get_args

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models import terms
from bayescost_cli.models.estimator import Estimator, Term
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fields import LARGEST, Field, is_number
from bayescost_cli.models.forest import DEEPEST_TREE, Split, Tree
from bayescost_cli.models.trees import Trees

_KINDS = "table", "line", "curve", "bell", "gaussian", "kernel", "trees"
TERM_KINDS = dict(zip(get_args(Term), _KINDS, strict=True))

_LARGEST_IN_TREE = 1e20  # trees work in 32-bit floats
_LEAST_EIGENVALUE = 1e-12


@frozen
class EstimatorReader:
    classes: int
    features: tuple[Feature, ...]

    def read(self, field: Field) -> Estimator:
        averages = field["averages"].optional(lambda found: found.numbers(len(self.features), self.classes))
        found = field["terms"].each(lambda term: self._term(term, has_averages=averages is not None))
        return Estimator(field["intercepts"].numbers(self.classes), found, averages)

    def _term(self, field: Field, has_averages: bool) -> Term:
        def by_class(key: str, *shape: int, least: float = -LARGEST) -> Floats:
            return field[key].numbers(self.classes, *shape, least=least)

        match field["kind"].choice(_KINDS):
            case "table":
                categories = self._feature(field["feature"]).categories or ()
                field["feature"].require(categories, "a categorical feature")
                values = by_class("values", len(categories))
                return terms.CategoryScores(field["feature"].value, values, by_class("missing"))
            case "line":
                return terms.Line(self._numeric(field["feature"]), by_class("slopes"), by_class("missing"))
            case "curve":
                feature, knots = self._numeric(field["feature"]), field["knots"].knots()
                return terms.Curve(feature, knots, by_class("values", len(knots)), by_class("missing"))
            case "bell":
                variances = by_class("variances", least=1 / LARGEST)
                return terms.Bell(self._numeric(field["feature"]), by_class("means"), variances)
            case "gaussian":
                width = len(features := self._numerics(field["features"]))
                matrices = field["covariances"].each(lambda matrix: _covariance(matrix, width))
                field["covariances"].require(len(matrices) in (1, self.classes), "one, or one for each class")
                return terms.Gaussian(features, by_class("means", width), np.array(matrices))
            case "kernel":
                width = len(features := self._numerics(field["features"]))
                marks = field["landmarks"].numbers(None, width, least=-terms.REACH, most=terms.REACH)
                field["landmarks"].require(len(marks), "a list of one or more")
                widths = field["widths"].numbers(width, least=1 / LARGEST)
                return terms.Kernel(features, widths, marks, by_class("weights", len(marks)))
        return self._trees(field, has_averages)

    def _feature(self, field: Field) -> Feature:
        field.require(_is_position(field.value, len(self.features)), "the position of a feature")
        return self.features[int(field.value)]

    def _numeric(self, field: Field) -> int:
        field.require(self._feature(field).categories is None, "a numeric feature")
        return int(field.value)

    def _numerics(self, field: Field) -> tuple[int, ...]:
        features = field.each(self._numeric, least=1)
        field.require(len(set(features)) == len(features), "all different")
        return features

    def _trees(self, field: Field, has_rows: bool) -> Trees:
        lists = field["trees"].items(self.classes)
        by_class = tuple(each.each(lambda root: self._tree(root, root.value, 0)) for each in lists)
        if not has_rows:
            return Trees(by_class)
        rows = zip(field["rows"].items(self.classes), by_class, strict=True)
        counts = (each.numbers(sum(map(_leaves, trees)), least=1).tolist() for each, trees in rows)
        return Trees(by_class, tuple(counts))

    def _tree(self, root: Field, node: Any, depth: int) -> Tree:
        if is_number(node, -_LARGEST_IN_TREE, _LARGEST_IN_TREE):
            return float(node)
        is_split = isinstance(node, list) and len(node) == len(Split._fields) and isinstance(node[2], bool)
        root.require(is_split and depth < DEEPEST_TREE, f"scores and splits, at most {DEEPEST_TREE} deep")
        feature, test, missing_goes_left, left, right = node
        root.require(_is_position(feature, len(self.features)), "split on features that exist")
        if categories := self.features[feature].categories:
            suits = test and isinstance(test, list) and all(_is_position(at, len(categories)) for at in test)
        else:
            suits = is_number(test, -_LARGEST_IN_TREE, _LARGEST_IN_TREE)
        root.require(suits, "split by tests that suit their features")
        left, right = self._tree(root, left, depth + 1), self._tree(root, right, depth + 1)
        return Split(feature, tuple(test) if categories else float(test), missing_goes_left, left, right)


def _covariance(field: Field, width: int) -> Floats:
    matrix = field.numbers(width, width)
    field.require(
        (matrix == matrix.T).all()
        and matrix.diagonal().min() >= 1 / LARGEST
        and np.linalg.eigvalsh(terms.split_covariance(matrix)[1])[0] > _LEAST_EIGENVALUE,
        "symmetric and positive definite",
    )
    return matrix


def _is_position(value: object, count: int) -> bool:
    return type(value) is int and 0 <= value < count


def _leaves(tree: Tree) -> int:
    return _leaves(tree.left) + _leaves(tree.right) if isinstance(tree, Split) else 1
