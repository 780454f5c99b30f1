"""Every way to write the matrix, read into one form."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import choices, counted, quoted
from bayescost_cli.costs.axis import Axis
from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.formula.parser import Scope
from bayescost_cli.costs.formula.tree import Formula, Number
from bayescost_cli.costs.tables import DIRECTIONS, MOST_CELLS, names_a_table, read_matrix, table_path
from bayescost_cli.costs.values import plain_number, read_actions, read_formula, read_names

MOST_FORMULAS = 1_000_000

_KEYS_OF_CLASSES = ("classes", "miss_cost", "rows", "priors", "unscored")
_SHORTHANDS: dict[str, Callable[[Floats], Floats]] = {
    "zero-one": lambda distance: np.minimum(distance, 1),
    "linear": lambda distance: distance,
    "quadratic": np.square,
}


@dataclass
class Grid:
    classes: Axis
    actions: Axis
    numbers: Floats  # (class, action); 0 where the cell is a formula
    formulas: dict[tuple[int, int], Formula] = field(default_factory=dict)
    rows: str | None = None  # "truth" or "action", where the matrix was written cell by cell
    path: str | None = None  # of the table that those cells were read from
    whole: Formula | None = None  # where it was written as one formula, which leaves out `abstain`
    whole_actions: int = 0  # how many actions that formula covers
    action_range: str | None = None  # where the actions were written as one

    def fill(self, cells: list[tuple[int, int]], entry: Entry, scope: Scope) -> None:
        text = entry.as_text("a cost")
        if (value := plain_number(text)) is None:  # a large matrix has no time for a formula in each cell
            formula = read_formula(text, entry.place, scope)
            value = formula.tree.value if isinstance(formula.tree, Number) else None
        if value is None:
            self.formulas |= dict.fromkeys(cells, formula)
        else:
            for cell in cells:
                self.numbers[cell] = value
        if len(self.formulas) > MOST_FORMULAS:
            raise entry.error(f"more cells of the matrix are formulas than the limit of {MOST_FORMULAS:,}")

    def fill_whole(self, entry: Entry, scope: Scope) -> None:
        self.whole = read_formula(entry.as_text("costs"), entry.place, scope.over(self.classes, self.actions))
        self.whole_actions = len(self.actions.names)

    def resolved(self) -> dict[str, Any]:
        """The keys that give this grid, as JSON values."""
        cells: list[list[float | str]] = self.numbers[: 1 if self.whole else None].tolist()
        for (truth, action), formula in self.formulas.items():
            if truth < len(cells):
                cells[truth][action] = formula.text
        classes, actions = list(self.classes.names), list(self.actions.names)
        kind: dict[str, Any] = {"classes": classes} if classes else {"truth": "number"}
        if self.whole is None:
            costs = cells if classes else dict(zip(actions, cells[0], strict=True))
            return kind | {"actions": actions, "costs": costs}
        abstain = {"abstain": cells[0][-1]} if self.whole_actions < len(actions) else {}
        listed = self.action_range or actions[: self.whole_actions]
        return kind | {"actions": listed, "costs": self.whole.text} | abstain


def read_grid(root: Entry, scope: Scope, folder: Path | None) -> Grid:
    keys = root.as_mapping("the cost file")
    if "costs" in keys and "miss_cost" in keys:
        raise keys["miss_cost"].error("miss_cost stands in place of costs", "remove one of the two")
    if _word(keys, "truth", ("class", "number")) == "number":
        grid = _of_amounts(root, scope)
    elif "miss_cost" in keys:
        grid = _from_miss_costs(keys, scope)
    elif "costs" not in keys:
        raise root.error("the cost file has neither costs nor miss_cost", "bayescost init writes a starter")
    elif not isinstance(keys["costs"].value, str):
        grid = _from_cells(keys, keys["costs"], _word(keys, "rows", DIRECTIONS), scope)
    elif names_a_table(keys["costs"].value):
        grid = _from_table(keys, scope, folder)
    else:
        grid = _from_one_text(keys, scope)
    if "actions" in keys and isinstance(written := keys["actions"].value, str):
        grid.action_range = written
    return _with_abstain(grid, keys["abstain"], scope) if "abstain" in keys else grid


def _word(keys: Mapping[str, Entry], key: str, words: Sequence[str]) -> str:
    """Read a key that takes one of two words. The first is its default."""
    word = keys[key].as_text(key).lower() if key in keys else words[0]
    if word not in words:
        raise keys[key].error(f"{key} must be {' or '.join(words)}, not {quoted(word)}")
    return word


def _of_amounts(root: Entry, scope: Scope) -> Grid:
    """It has no classes, and one row of cells for every outcome."""
    keys = root.as_mapping("the cost file")
    for key in (key for key in _KEYS_OF_CLASSES if key in keys):
        raise keys[key].error(f"{key} is for classes, but truth is a number", f"remove {key}")
    entry = keys.get("costs")
    is_one_formula = entry and isinstance(entry.value, str) and "actions" in keys
    if not entry or not (is_one_formula or isinstance(entry.value, dict)):
        hint = "as in actions: 0:300:1 and costs: abs(truth - action), or costs: {none: 0, mail: 1 - truth}"
        message = "truth: number needs actions and one formula for costs, or a formula for each action"
        raise (entry or root).error(message, hint)
    actions = declared(keys, "actions", list(entry.value) if isinstance(entry.value, dict) else [])
    grid = _empty_grid(None, actions, entry)
    scope = scope.over(grid.classes, grid.actions)
    if is_one_formula:
        grid.fill_whole(entry, scope)
    else:
        for action, cell in enumerate(grid.actions.each(entry, "costs")):
            grid.fill([(0, action)], cell, scope)
    if not any(formula.reads_amount for formula in ([grid.whole] if grid.whole else grid.formulas.values())):
        raise entry.error("no cost depends on the outcome", "write truth for it, as in abs(truth - action)")
    return grid


def _empty_grid(classes: Sequence[str] | None, actions: Sequence[str], entry: Entry) -> Grid:
    if (classes is not None and len(classes) < 2) or not actions:
        raise entry.error("a cost matrix needs at least two classes and an action")
    classes = classes or []
    if not all(name.strip() for name in (*classes, *actions)):
        raise entry.error("the name of a class or an action is empty")
    if len(classes) * len(actions) > MOST_CELLS:
        raise entry.error(f"the matrix has more cells than the limit of {MOST_CELLS:,}")
    axes = Axis(classes, "class", "classes"), Axis(actions, "action", "actions")
    return Grid(*axes, np.zeros((len(classes) or 1, len(actions))))


def declared(keys: Mapping[str, Entry], key: str, default: Sequence[str] = ()) -> Sequence[str]:
    if key not in keys:
        return default
    return read_actions(keys[key]) if key == "actions" else read_names(keys[key], key)


def _required_classes(keys: Mapping[str, Entry]) -> Sequence[str]:
    if "classes" not in keys:
        hint = "add a line like classes: [ok, fraud], or truth: number if the outcome is an amount"
        raise keys["costs"].error("costs in this form need classes", hint)
    return read_names(keys["classes"], "classes")


def _square_grid(keys: Mapping[str, Entry], classes: Sequence[str], entry: Entry) -> tuple[Grid, list[int]]:
    """A grid whose actions are the classes, perhaps reordered, and the class of each action."""
    grid = _empty_grid(classes, declared(keys, "actions", classes), entry)
    named = [grid.classes.index(action, keys.get("actions", entry).place) for action in grid.actions.names]
    if sorted(named) != list(range(len(classes))):
        raise keys["actions"].error("here actions can only reorder the classes", "write costs cell by cell")
    return grid, named


def _from_one_text(keys: Mapping[str, Entry], scope: Scope) -> Grid:
    entry = keys["costs"]
    text = entry.as_text("costs")
    shorthand = _SHORTHANDS.get(text.lower())
    if shorthand is None and not re.search(r"\baction\b", text):
        named_ones = choices(text.lower(), _SHORTHANDS, "named matrices")
        hint = f"{named_ones}; a formula must use action, and a table be CSV or xlsx"
        raise entry.error(f"{quoted(text)} is not a cost matrix", hint)
    _word(keys, "rows", DIRECTIONS)  # checked, though these matrices have no rows
    classes = _required_classes(keys)
    if shorthand:
        grid, named = _square_grid(keys, classes, entry)
        return replace(grid, numbers=shorthand(np.abs(np.arange(len(named), dtype=float)[:, None] - named)))
    grid = _empty_grid(classes, declared(keys, "actions", classes), entry)
    grid.fill_whole(entry, scope)
    return grid


def _from_miss_costs(keys: Mapping[str, Entry], scope: Scope) -> Grid:
    entry = keys["miss_cost"]
    if _word(keys, "rows", DIRECTIONS) == "action":
        raise keys["rows"].error("miss_cost is always by true class", "remove the line rows:")
    grid, named = _square_grid(keys, declared(keys, "classes", list(entry.as_mapping("miss_cost"))), entry)
    for truth, cost in enumerate(grid.classes.each(entry, "miss_cost")):
        grid.fill([(truth, action) for action, said in enumerate(named) if said != truth], cost, scope)
    return grid


def _from_cells(keys: Mapping[str, Entry], entry: Entry, rows: str, scope: Scope) -> Grid:
    by_action = rows == "action"
    if isinstance(entry.value, dict):
        first = next(iter(entry.value.values()), entry)
        outer, inner = list(entry.value), list(first.as_mapping("a row of costs"))
        classes = declared(keys, "classes", inner if by_action else outer)
        actions = declared(keys, "actions", outer if by_action else inner)
    else:
        classes = _required_classes(keys)
        actions = declared(keys, "actions", classes)
    grid = replace(_empty_grid(classes, actions, entry), rows=rows)
    down, across = (grid.actions, grid.classes) if by_action else (grid.classes, grid.actions)
    read = Axis.each if isinstance(entry.value, dict) else _in_order
    for i, row in enumerate(read(down, entry, "costs")):
        for j, cell in enumerate(read(across, row, f"the row {quoted(down.names[i])}")):
            grid.fill([(j, i) if by_action else (i, j)], cell, scope)
    return grid


def _from_table(keys: Mapping[str, Entry], scope: Scope, folder: Path | None) -> Grid:
    path = table_path(keys["costs"], "the matrix", folder)
    direction, cells = read_matrix(path)
    if "rows" in keys and _word(keys, "rows", DIRECTIONS) != direction:
        raise keys["rows"].error(f"rows contradicts the corner cell of {path}", "remove the line rows:")
    return replace(_from_cells(keys, cells, direction, scope), path=path)


def _in_order(axis: Axis, entry: Entry, what: str) -> list[Entry]:
    items = entry.as_list(what)
    if len(items) != len(axis.names):
        has, needs = counted(len(items), "item"), counted(len(axis.names), axis.noun, axis.plural)
        hint = "a row is a true class, unless rows: action; list your own actions under actions"
        raise entry.error(f"{what} has {has} for {needs}", hint)
    return items


def _with_abstain(grid: Grid, entry: Entry, scope: Scope) -> Grid:
    if "abstain" in grid.actions.names:
        raise entry.error("there is already an action named abstain")
    actions = Axis([*grid.actions.names, "abstain"], "action", "actions")
    wider = replace(grid, actions=actions, numbers=np.pad(grid.numbers, [(0, 0), (0, 1)]))
    scope = scope if grid.classes.names else scope.over(grid.classes, actions)
    wider.fill([(truth, len(grid.actions.names)) for truth in range(len(grid.numbers))], entry, scope)
    return wider
