"""The terms of an estimator in the model file."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, get_args

import numpy as np

from bayescost_cli.models.estimator import Term
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fields import LARGEST, Field, is_number, is_position, without_none
from bayescost_cli.models.forest import DEEPEST_TREE, Split, Tree
from bayescost_cli.models.terms import (
    REACH,
    Bell,
    CategoryScores,
    Curve,
    Gaussian,
    Kernel,
    Line,
    split_covariance,
)
from bayescost_cli.models.trees import Trees

_LARGEST_IN_TREE = 1e20  # trees work in 32-bit floats
_LEAST_EIGENVALUE = 1e-12


class Kind(StrEnum):
    """They are in the order of `Term`."""

    TABLE = "table"
    LINE = "line"
    CURVE = "curve"
    BELL = "bell"
    GAUSSIAN = "gaussian"
    KERNEL = "kernel"
    TREES = "trees"


_KINDS = dict(zip(get_args(Term), Kind, strict=True))


def dump_term(term: Term) -> dict[str, Any]:
    keys = {"trees": term.by_class, "rows": term.rows} if isinstance(term, Trees) else vars(term)
    return {"kind": _KINDS[type(term)]} | without_none(keys)


@dataclass(frozen=True)
class TermReader:
    classes: int
    features: tuple[Feature, ...]
    has_averages: bool  # then its trees count their training rows

    def read(self, field: Field) -> Term:
        match field["kind"].choice(Kind):
            case Kind.TABLE:
                return self._table(field)
            case Kind.LINE:
                slopes, missing = (field[key].numbers(self.classes) for key in ("slopes", "missing"))
                return Line(self._numeric(field["feature"]), slopes, missing)
            case Kind.CURVE:
                return self._curve(field)
            case Kind.BELL:
                variances = field["variances"].numbers(self.classes, least=1 / LARGEST)
                return Bell(self._numeric(field["feature"]), field["means"].numbers(self.classes), variances)
            case Kind.GAUSSIAN:
                return self._gaussian(field)
            case Kind.KERNEL:
                return self._kernel(field)
            case Kind.TREES:
                return self._trees(field)

    def _feature(self, field: Field) -> Feature:
        field.require(is_position(field.value, len(self.features)), "the position of a feature")
        return self.features[int(field.value)]

    def _numeric(self, field: Field) -> int:
        field.require(self._feature(field).categories is None, "a numeric feature")
        return int(field.value)

    def _numerics(self, field: Field) -> tuple[int, ...]:
        features = tuple(map(self._numeric, field.items()))
        field.require(len(set(features)) == len(features) > 0, "one or more features, all different")
        return features

    def _table(self, field: Field) -> CategoryScores:
        categories = self._feature(field["feature"]).categories or ()
        field["feature"].require(categories, "a categorical feature")
        values = field["values"].numbers(self.classes, len(categories))
        return CategoryScores(field["feature"].value, values, field["missing"].numbers(self.classes))

    def _curve(self, field: Field) -> Curve:
        knots = field["knots"].knots()
        values = field["values"].numbers(self.classes, len(knots))
        return Curve(self._numeric(field["feature"]), knots, values, field["missing"].numbers(self.classes))

    def _gaussian(self, field: Field) -> Gaussian:
        features = self._numerics(field["features"])
        width = len(features)
        matrices = field["covariances"]
        covariances = matrices.numbers(1 if len(matrices.items()) == 1 else self.classes, width, width)
        for matrix, covariance in zip(matrices.items(), covariances, strict=True):
            matrix.require(
                (covariance == covariance.T).all()
                and covariance.diagonal().min() >= 1 / LARGEST
                and np.linalg.eigvalsh(split_covariance(covariance)[1])[0] > _LEAST_EIGENVALUE,
                "symmetric and positive definite",
            )
        return Gaussian(features, field["means"].numbers(self.classes, width), covariances)

    def _kernel(self, field: Field) -> Kernel:
        features, count = self._numerics(field["features"]), len(field["landmarks"].items())
        landmarks = field["landmarks"].numbers(count, len(features))
        field["landmarks"].require(count and np.abs(landmarks).max() <= REACH, f"within {REACH:g} of 0")
        widths = field["widths"].numbers(len(features), least=1 / LARGEST)
        return Kernel(features, widths, landmarks, field["weights"].numbers(self.classes, count))

    def _trees(self, field: Field) -> Trees:
        by_class = tuple(
            tuple(self._tree(tree, tree.value) for tree in trees.items())
            for trees in field["trees"].items(self.classes)
        )
        if not self.has_averages:
            return Trees(by_class)
        rows = zip(field["rows"].items(self.classes), by_class, strict=True)
        return Trees(
            by_class, tuple(each.numbers(sum(map(_leaves, trees)), least=1).tolist() for each, trees in rows)
        )

    def _tree(self, root: Field, node: Any, depth: int = 0) -> Tree:
        if is_number(node, -_LARGEST_IN_TREE, _LARGEST_IN_TREE):
            return float(node)
        if depth == DEEPEST_TREE:
            raise root.damaged(f"is more than {DEEPEST_TREE} splits deep")
        if not (isinstance(node, list) and len(node) == len(Split._fields) and isinstance(node[2], bool)):
            raise root.damaged("has a node that is neither a score nor a split")
        feature, test, missing_goes_left, left, right = node
        if not is_position(feature, len(self.features)):
            raise root.damaged("splits on a feature that does not exist")
        categories = self.features[feature].categories
        if categories is None and is_number(test, -_LARGEST_IN_TREE, _LARGEST_IN_TREE):
            test = float(test)
        elif categories and _are_positions(test, len(categories)):
            test = tuple(test)
        else:
            raise root.damaged("has a split that does not suit its feature")
        left, right = self._tree(root, left, depth + 1), self._tree(root, right, depth + 1)
        return Split(feature, test, missing_goes_left, left, right)


def _are_positions(value: object, count: int) -> bool:
    return isinstance(value, list) and bool(value) and all(is_position(each, count) for each in value)


def _leaves(tree: Tree) -> int:
    return _leaves(tree.left) + _leaves(tree.right) if isinstance(tree, Split) else 1
