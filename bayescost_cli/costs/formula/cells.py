"""One formula over `truth` and `action` as a matrix: a number, or a simpler formula, for each cell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, quoted
from bayescost_cli.costs.formula.evaluate import Value, evaluate
from bayescost_cli.costs.formula.tree import Apply, ByName, Formula, Node, Number, Param

MOST_ROW_CELLS = 10_000

_CELLS_AT_ONCE = 1 << 18
_ZERO, _ONE = Number(0.0), Number(1.0)


@dataclass
class Cells:
    fixed: Floats  # (class, action); 0 where the cell depends on the row, NaN where it is undefined
    by_row: dict[tuple[int, int], Formula] = field(default_factory=dict)
    filled: dict[Formula, list[int]] = field(default_factory=dict)  # the actions that `fill` gave each

    @cached_property
    def by_outcome(self) -> dict[Formula, list[int]]:
        """Give the actions of the formulas in which truth is a number, once all cells are filled."""
        return {formula: actions for formula, actions in self.filled.items() if formula.reads_amount}

    def fill(self, formula: Formula, actions: Sequence[int], constants: Mapping[str, Value]) -> None:
        """Fill a few classes at a time, so that memory stays small and a refusal comes early."""
        self.filled.setdefault(formula, []).extend(actions)
        if formula.reads_amount:
            return
        step = max(1, _CELLS_AT_ONCE // len(actions))
        for first in range(0, len(self.fixed), step):
            self._fill_classes(formula, slice(first, first + step), np.array(actions), constants)

    def _fill_classes(
        self, formula: Formula, classes: slice, actions: Indices, constants: Mapping[str, Value]
    ) -> None:
        """Cells in which the parts that read no column come to the same values share one formula."""
        parts: list[Floats] = []
        template = _without_fixed_parts(_for_classes(formula.tree, classes), constants, parts)
        shape = len(self.fixed[classes]), len(actions)
        parts = [np.broadcast_to(part[:, actions] if part.shape[1] > 1 else part, shape) for part in parts]
        if _is_slot(template):
            self.fixed[classes, actions] = parts[0]
            return
        for cells in _alike(parts, shape[0] * shape[1]):
            truths, columns = np.divmod(cells, len(actions))
            tree = _simplified(template, [float(part[truths[0], columns[0]]) for part in parts])
            truths, columns = classes.start + truths, actions[columns]
            if isinstance(tree, Number):
                self.fixed[truths, columns] = tree.value
                continue
            if len(self.by_row) + len(cells) > MOST_ROW_CELLS:
                excess = f"more cells of the matrix than the limit of {MOST_ROW_CELLS:,}"
                message = f"{quoted(formula.text)} depends on the row in {excess}"
                raise BayescostError(message, formula.place, "use columns for fewer classes or actions")
            places = zip(truths.tolist(), columns.tolist(), strict=True)
            self.by_row |= dict.fromkeys(places, replace(formula, tree=tree))

    @cached_property
    def actions_by_formula(self) -> dict[Formula, list[int]]:
        """Once all cells are filled."""
        actions = defaultdict[Formula, set[int]](set)
        for (_, action), formula in self.by_row.items():
            actions[formula].add(action)
        return {formula: sorted(each) for formula, each in actions.items()}

    def known(self) -> Floats:
        """Give the matrix with NaN where a cell depends on the row."""
        matrix = self.fixed.copy()
        for cell in self.by_row:
            matrix[cell] = np.nan
        return matrix


def _for_classes(node: Node, classes: slice) -> Node:
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(_for_classes(argument, classes) for argument in node.arguments))
    return replace(node, values=node.values[classes]) if isinstance(node, ByName) and node.of_truth else node


def _is_slot(node: Node) -> bool:
    """A slot stands for a fixed part. It is a param named by a number, which no real param can be."""
    return isinstance(node, Param) and node.name.isdigit()


def _without_fixed_parts(node: Node, constants: Mapping[str, Value], parts: list[Floats]) -> Node:
    """The largest parts that read no column are worked out for every cell, and added to `parts`."""
    if _is_fixed(node, constants):
        parts.append(np.atleast_2d(evaluate(node, constants)))
        return Param(str(len(parts) - 1))
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(_without_fixed_parts(a, constants, parts) for a in node.arguments))
    return node


def _is_fixed(node: Node, constants: Mapping[str, Value]) -> bool:
    if isinstance(node, Apply):
        return all(_is_fixed(argument, constants) for argument in node.arguments)
    return isinstance(node, Number | ByName) or (isinstance(node, Param) and node.name in constants)


def _alike(parts: Sequence[Floats], size: int) -> list[Indices]:
    """Group the cells, by flat position, that agree in every part."""
    groups = np.zeros(size, np.intp)
    for part in parts:
        values, positions = np.unique(part.ravel(), return_inverse=True)
        groups = np.unique(groups * len(values) + positions, return_inverse=True)[1]
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def _simplified(node: Node, slots: Sequence[float]) -> Node:
    """A part that cannot matter in this cell, such as one that is multiplied by 0, is dropped."""
    if isinstance(node, Param) and _is_slot(node):
        return Number(slots[int(node.name)])
    if not isinstance(node, Apply):
        return node
    operator, arguments = node.operator, [_simplified(argument, slots) for argument in node.arguments]
    if (operator in ("*", "and") and _ZERO in arguments) or (operator == "/" and arguments[0] == _ZERO):
        return _ZERO
    if operator == "if" and _is_settled(arguments[0]):
        return arguments[2 if arguments[0] == _ZERO else 1]
    if operator in ("+", "or", "*"):
        neutral = _ONE if operator == "*" else _ZERO
        arguments = [argument for argument in arguments if argument != neutral] or [neutral]
    if operator == "and":
        arguments[:-1] = [argument for argument in arguments[:-1] if not _is_settled(argument)]
    if operator == "or" and _is_settled(arguments[0]):
        return arguments[0]
    if operator in ("+", "or", "*", "and") and len(arguments) == 1:
        return arguments[0]
    simpler = Apply(operator, tuple(arguments))
    is_known = all(isinstance(argument, Number) for argument in arguments)
    return Number(float(evaluate(simpler, {}))) if is_known else simpler


def _is_settled(node: Node) -> bool:
    return isinstance(node, Number) and not np.isnan(node.value)
