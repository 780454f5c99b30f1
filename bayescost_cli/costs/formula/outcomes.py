"""Formulas in which `truth` is a number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.formula.evaluate import RowValues, evaluate
from bayescost_cli.costs.formula.tree import Amount, Apply, ByName, Formula, Node, Param


@frozen
class OutcomeFormula:
    """A formula on some rows, of which only the parts that read `truth` or `action` are left to work out."""

    formula: Formula
    actions: Indices  # those whose cells it gives
    tree: Node  # its params are the keys of the next two
    by_row: dict[str, Floats]
    by_action: dict[str, Floats]

    @staticmethod
    def of(formula: Formula, actions: Sequence[int], values: RowValues) -> "OutcomeFormula":
        result = OutcomeFormula(formula, np.array(actions), formula.tree, {}, {})
        return replace(result, tree=result._left_of(formula.tree, values))

    def _left_of(self, node: Node, values: RowValues) -> Node:
        """Work out what can be. As a closure this would be a cycle, which keeps each batch in memory."""
        part, slot = replace(self.formula, tree=node), str(len(self.by_row) + len(self.by_action))
        if isinstance(node, ByName):
            self.by_action[slot] = np.array(node.values)
        elif not any(isinstance(leaf, Amount | ByName) for leaf in part.leaves()):
            # A constant too, since numpy takes a maximum twice as fast against a vector.
            self.by_row[slot] = np.ascontiguousarray(values.of(part))
        elif isinstance(node, Apply):
            return Apply(node.operator, tuple(self._left_of(each, values) for each in node.arguments))
        else:
            return node
        return Param(slot)

    def select(self, rows: Mask | slice) -> "OutcomeFormula":
        return replace(self, by_row={slot: values[rows] for slot, values in self.by_row.items()})

    def cells(self, outcomes: Floats, actions: Indices) -> Floats:
        """The two broadcast against each other, with the rows along the last axis."""
        chosen = {slot: values[actions] for slot, values in self.by_action.items()}
        return np.asarray(evaluate(self.tree, {Amount.NAME: outcomes, **self.by_row, **chosen}))


def is_straight(formula: Formula) -> bool:
    """Whether it is plainly a straight line in `truth`, so that its mean is its value at the mean."""
    return _degree(formula.tree) <= 1


def _degree(node: Node) -> int:
    """0 where it does not read `truth`, 1 for a straight line, and more for any other shape."""
    if not isinstance(node, Apply):
        return int(isinstance(node, Amount))
    first, *others = degrees = [_degree(argument) for argument in node.arguments]
    match node.operator:
        case "+" | "neg":
            return max(degrees)
        case "*":
            return sum(degrees)
        case "/":
            return first + 2 * sum(others)
        case "if":
            return 2 * first + max(others)
        case "and":
            return 2 * sum(degrees[:-1]) + degrees[-1]
    return 2 * sum(degrees)
