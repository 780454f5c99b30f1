"""The product knows classes and actions as text. A caller gets back the values that they named them by."""

import json
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from bayescost_cli.core.texts import Names, fold, loose_key
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.output_columns import DECISION, MOST_PROBABLE, RUNNER_UP
from bayescost_cli.inputs.vocabulary import Vocabulary

Values = dict[str, Any]
"""The caller's value for each of some texts."""

Keys = tuple[Sequence[Any], Sequence[Any]]
"""What a mapping calls its classes, and what it calls its actions."""


def keys_of(costs: Mapping[str, Any]) -> Keys:
    matrix = costs.get("costs", costs.get("miss_cost"))
    if isinstance(matrix, pd.DataFrame):
        matrix = matrix.to_dict("index")
    down = across = _keys(matrix)
    if down and "costs" in costs:
        across = _keys(next(iter(dict(matrix).values())))
    if fold(str(costs.get("rows"))) == "action":
        down, across = across, down
    classes = _items(costs.get("classes")) or down
    return classes, _items(costs.get("actions")) or across or classes


def _keys(value: Any) -> list[Any]:
    return list(value.keys()) if isinstance(value, Mapping | pd.Series) else []


def _items(value: Any) -> list[Any]:
    return list(value) if pd.api.types.is_list_like(value) else []


def label_values(frame: pd.DataFrame, label: object, classes: Sequence[str]) -> list[Any]:
    """Spell the classes in the label column's type, whichever of them this frame happens to hold."""
    if label is None or (at := Names(list(map(str, frame.columns))).find(str(label))) is None:
        return []
    kind = pd.api.types.infer_dtype(frame.iloc[:, at].dropna().head(1000).tolist())
    numbers = [key for key in map(loose_key, classes) if isinstance(key, Decimal)] or [Decimal(0), Decimal(1)]
    if kind == "boolean":
        return [False, True]
    if kind == "integer":
        return list(map(int, numbers))
    return list(map(float, numbers)) if kind == "floating" else []


def values_of(texts: Sequence[str], given: Iterable[Iterable[Any]]) -> Values | None:
    """Take the values from the first of the `given` lists that has one for every text."""
    for values in map(list, given):
        codes = list(map(Vocabulary(list(map(str, values)), "names").code, texts))
        if min(codes, default=-1) >= 0 and len(set(codes)) == len(codes):
            return {text: _plain(values[code]) for text, code in zip(texts, codes, strict=True)}
    return None


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def names_by_column(
    costs: CostFile, keys: Keys, class_lists: Sequence[Iterable[Any]], prefix: str
) -> dict[str, Values]:
    """The `keys` come first. The lists serve the actions only if all of those are classes."""
    are_classes = all(map(Names(costs.classes).matches, costs.actions))
    steps = [json.loads(name) for name in costs.actions if costs.grid.action_range and name != "abstain"]
    actions = values_of(costs.actions, [keys[1], steps, *(class_lists if are_classes else ())])
    classes = values_of(costs.classes, [keys[0], *class_lists])
    found = {DECISION: actions, RUNNER_UP: actions, MOST_PROBABLE: classes}
    return {prefix + name: each for name, each in found.items() if each and list(each) != list(each.values())}
