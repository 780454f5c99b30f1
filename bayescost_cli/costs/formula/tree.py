"""What a formula is once it is parsed: a tree whose leaves are numbers, params and reads of columns."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from bayescost_cli.core.errors import Place
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import aliases_of, fold, text_key


@frozen
class Number:
    value: float


@frozen
class Param:
    name: str


@frozen
class Column:
    """A column read as a number."""

    name: str


@frozen
class Time:
    """A column read as seconds since 1970, as written.

    With a `zone`, in seconds east of UTC, a cell that has an offset is read on the clock of that zone.
    """

    name: str
    zone: float | None = None


@frozen(eq=False)
class ByText:
    """A number that depends on a column's text. All text in a formula comes down to this, or to `ByName`."""

    name: str
    values: Mapping[str, float]  # by `text_key`; NaN is undefined
    otherwise: float
    written: str  # the part of the formula that it stands for


@frozen(eq=False)
class ByName:
    """A number for each class, or for each action."""

    of_truth: bool
    values: tuple[float, ...]  # NaN is undefined
    written: str


@frozen
class Amount:
    """`truth`, where it is a number."""

    NAME = "truth"  # its value goes by this name among the params, where no param can have it


@frozen
class Apply:
    """An operator or a function. `+`, `min`, `max`, `and` and `or` take any number of arguments.

    Comparisons give 1 or 0, and any number but 0 is true. `if` takes (condition, then, otherwise).
    A step that is not finite is undefined, and so is all that depends on it; as in Python, `if`,
    `and` and `or` do not depend on an argument that they skip.
    """

    operator: str
    arguments: tuple["Node", ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.operator, self.arguments))

    def __reduce__(self) -> tuple[type["Apply"], tuple[str, tuple["Node", ...]]]:
        """The hash is left behind, since texts hash differently in each process."""
        return Apply, (self.operator, self.arguments)


Read = Column | Time | ByText
Leaf = Number | Param | ByName | Amount | Read
Node = Leaf | Apply
_Kind = TypeVar("_Kind", bound=Leaf)


@frozen
class Formula:
    text: str
    tree: Node
    place: Place

    def resolved(self) -> float | str:
        """As a JSON value that reads back as the same formula."""
        return self.tree.value if isinstance(self.tree, Number) else self.text

    @property
    def reads_amount(self) -> bool:
        return Amount() in self.leaves()

    def leaves(self) -> Iterator[Leaf]:
        pending = [self.tree]
        while pending:
            node = pending.pop()
            if isinstance(node, Apply):
                pending.extend(reversed(node.arguments))
            else:
                yield node


def leaves_in(formulas: Iterable[Formula], kind: type[_Kind]) -> list[_Kind]:
    return [leaf for formula in formulas for leaf in formula.leaves() if isinstance(leaf, kind)]


def is_yes_or_no(node: Node, params: set[str]) -> bool:
    """Tell whether it can only be 0 or 1. `params` are those that can."""
    match node:
        case Apply(operator, arguments) if operator in ("and", "or", "*", "min", "max", "if"):
            results = {"if": arguments[1:], "and": arguments[-1:]}.get(operator, arguments)
            return all(is_yes_or_no(result, params) for result in results)
        case Apply(operator):
            return operator in ("<", "<=", ">", ">=", "==", "!=", "not")
        case Param(name):
            return name in params
        case Number(value):
            return value in (0, 1)
        case ByName(values=values):
            return all(value in (0, 1) or math.isnan(value) for value in values)
        case ByText(values=by_key, otherwise=otherwise):
            return all(value in (0, 1) or math.isnan(value) for value in (*by_key.values(), otherwise))
    return False


class NamedTexts:
    """The texts that some formulas name for each column, by `text_key`."""

    def __init__(self, reads: Iterable[Read]) -> None:
        named = defaultdict[str, set[str]](set)
        for read in reads:
            if isinstance(read, ByText):
                named[fold(read.name)].update(read.values)
        self._named = {column: frozenset(keys) for column, keys in named.items()}
        self._aliases: dict[tuple[str, bool], dict[str, str]] = {}

    def of(self, column: str) -> frozenset[str]:
        return self._named.get(fold(column), frozenset())

    def aliases(self, column: str, are_decimals: bool = False) -> dict[str, str]:
        if (column, are_decimals) not in self._aliases:
            self._aliases[column, are_decimals] = aliases_of(self.of(column), are_decimals)
        return self._aliases[column, are_decimals]

    def number(self, read: ByText, cell: str, is_decimal: bool = False) -> float:
        key = text_key(cell)
        return read.values.get(self.aliases(read.name, is_decimal).get(key, key), read.otherwise)
