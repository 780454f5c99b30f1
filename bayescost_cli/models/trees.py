"""Boosted trees. The model file has its own plain form of them, and XGBoost only runs them."""

import json
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import BayescostError

if TYPE_CHECKING:
    from xgboost import Booster

_ROOT_PARENT = 2**31 - 1


class Split(NamedTuple):
    feature: int
    test: float | tuple[int, ...]  # a row goes right from this threshold up, or with these categories
    missing_goes_left: bool
    left: "Split | float"
    right: "Split | float"


Tree = Split | float
"""A leaf is just its score."""


@dataclass(frozen=True, eq=False)
class Trees:
    by_class: tuple[tuple[Tree, ...], ...]  # a class's score is the sum of its trees
    is_categorical: tuple[bool, ...]  # by feature

    def scores(self, columns: Floats) -> Floats:
        result = np.zeros((len(self.by_class), columns.shape[1]))
        if self._scored and result.size:
            rows = np.ascontiguousarray(columns.T, np.float32)
            margins = self._booster.inplace_predict(rows, predict_type="margin", validate_features=False)
            result[self._scored] = margins.reshape(len(rows), -1).T
        return result

    @cached_property
    def _scored(self) -> list[int]:
        return [position for position, trees in enumerate(self.by_class) if trees]

    @cached_property
    def _booster(self) -> "Booster":
        document = _booster_document(
            [self.by_class[position] for position in self._scored], self.is_categorical
        )
        # One thread each: the callers already work on several blocks at once.
        booster: Booster = import_xgboost().Booster(
            {"nthread": 1}, model_file=bytearray(json.dumps(document), "ascii")
        )
        return booster


def import_xgboost() -> ModuleType:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # its own error for a missing OpenMP is a ValueError
        raise BayescostError(
            f"boosted trees need XGBoost, which does not load: {str(error).strip().splitlines()[0]}",
            hint="on macOS, run `brew install libomp`; or fit with another --method, such as logistic",
        ) from error
    return xgboost


def _booster_document(outputs: list[tuple[Tree, ...]], is_categorical: tuple[bool, ...]) -> dict[str, Any]:
    """XGBoost's JSON for one boosting round that holds every tree."""
    width = str(len(is_categorical))
    trees = [_tree_document(tree, width) for trees in outputs for tree in trees]
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
        "iteration_indptr": [0, len(trees)],
        "tree_info": [output for output, trees in enumerate(outputs) for _ in trees],
        "trees": [tree | {"id": number} for number, tree in enumerate(trees)],
    }
    shape = {"base_score": "0", "num_class": "0", "num_feature": width, "num_target": str(len(outputs))}
    learner = {
        "attributes": {},
        "feature_names": [],
        "feature_types": ["c" if categorical else "q" for categorical in is_categorical],
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": shape | {"boost_from_average": "0"},
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return {"learner": learner, "version": [3, 1, 0]}


def _tree_document(root: Tree, width: str) -> dict[str, Any]:
    nodes, parents, lefts = [root], [_ROOT_PARENT], []
    for number, node in enumerate(nodes):  # breadth first: XGBoost expects siblings side by side
        lefts.append(len(nodes) if isinstance(node, Split) else -1)
        if isinstance(node, Split):
            nodes += node.left, node.right
            parents += number, number
    tests = [node.test if isinstance(node, Split) else node for node in nodes]
    sets = {number: test for number, test in enumerate(tests) if isinstance(test, tuple)}
    sizes = [len(categories) for categories in sets.values()]
    unused = [0.0] * len(nodes)
    return {
        "tree_param": {
            "num_deleted": "0",
            "num_feature": width,
            "num_nodes": str(len(nodes)),
            "size_leaf_vector": "1",
        },
        "parents": parents,
        "left_children": lefts,
        "right_children": [left + 1 if left > 0 else -1 for left in lefts],
        "split_indices": [node.feature if isinstance(node, Split) else 0 for node in nodes],
        "split_conditions": [0.0 if isinstance(test, tuple) else test for test in tests],
        "split_type": [int(isinstance(test, tuple)) for test in tests],
        "default_left": [int(isinstance(node, Split) and node.missing_goes_left) for node in nodes],
        "categories": [category for categories in sets.values() for category in categories],
        "categories_nodes": list(sets),
        "categories_segments": [sum(sizes[:count]) for count in range(len(sizes))],
        "categories_sizes": sizes,
        "base_weights": unused,
        "loss_changes": unused,
        "sum_hessian": unused,
    }
