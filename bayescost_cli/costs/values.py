"""The small things that a cost file is made of: names, numbers, formulas, shares and limits."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.evaluate import evaluate
from bayescost_cli.costs.formula import Formula, Number, Parser
from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import BayescostError, Place, choices, listed, quoted
from bayescost_cli.names import Names
from bayescost_cli.tables.numbers import NumberStyle

_PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
_NOT_FINITE = re.compile(r"[+-]?\.?(inf|infinity|nan)", re.IGNORECASE)
_SHARES_TOLERANCE = 0.011  # three shares of 0.33


class Axis:
    """The classes or the actions of a cost file."""

    def __init__(self, names: Sequence[str], noun: str, plural: str) -> None:
        self.names = tuple(names)
        self.noun = noun
        self.plural = plural
        self._lookup = Names(names)

    def index(self, name: str, place: Place) -> int:
        index = self._lookup.find(name)
        if index is None:
            hint = choices(name, self.names, self.plural)
            raise BayescostError(f"{quoted(name)} is not one of the {self.plural}", place, hint)
        return index

    def some(self, entry: Entry, what: str) -> dict[int, Entry]:
        """A mapping whose keys are among these names."""
        found: dict[int, Entry] = {}
        for name, value in entry.as_mapping(what).items():
            index = self.index(name, value.place)
            if index in found:
                raise value.error(f"the {self.noun} {quoted(self.names[index])} is repeated in {what}")
            found[index] = value
        return found

    def each(self, entry: Entry, what: str) -> list[Entry]:
        """A mapping with a value for every one of these names, in their order."""
        if tuple(entry.as_mapping(what)) == self.names:
            return list(entry.as_mapping(what).values())
        found = self.some(entry, what)
        if missing := [name for index, name in enumerate(self.names) if index not in found]:
            message = f"{what} has no value for the {self.noun} {listed(missing)}"
            raise entry.error(message, "write it out: nothing defaults to 0")
        return [found[index] for index in range(len(self.names))]


def read_names(entry: Entry, what: str) -> list[str]:
    names: dict[str, None] = {}
    for item in entry.as_list(what):
        name = item.as_text(f"a name in {what}")
        if name in names:
            raise item.error(f"{quoted(name)} is repeated in {what}")
        names[name] = None
    return list(names)


def plain_number(text: str) -> float | None:
    return float(text) if len(text) < 100 and _PLAIN_NUMBER.fullmatch(text) else None


def read_formula(text: str, place: Place, params: Collection[str] = ()) -> Formula:
    """A number, also as a table may spell it (`10%`, `0,5`), or a formula."""
    text = text.strip()
    value = plain_number(text)
    if value is None and not re.search(r"[a-zA-Z(*/]", text):
        if NumberStyle().is_ambiguous(text):
            message = f"{quoted(text)} is ambiguous: the comma may mark decimals or thousands"
            raise BayescostError(message, place, "write numbers like 1000 or 0.5")
        value = NumberStyle().read_one(text)
    if value is not None and math.isfinite(value):
        return Formula(text, Number(value), place)
    if _NOT_FINITE.fullmatch(text):
        raise BayescostError(
            f"{quoted(text)} is not a finite number", place, "to rule an action out, use allow"
        )
    return Parser(text, place, params).parse()


def read_shares(entry: Entry, classes: Axis, what: str) -> Floats:
    if isinstance(entry.value, str):
        if entry.value.lower() != "uniform":
            raise entry.error(f"{what} must give each class's share, or be uniform")
        return np.full(len(classes.names), 1 / len(classes.names))
    shares: Floats = np.array([_read_share(item) for item in classes.each(entry, what)])
    if abs(shares.sum() - 1) > _SHARES_TOLERANCE:
        raise entry.error(f"the shares in {what} sum to {shares.sum():.6g}, not 1")
    return shares / float(shares.sum())


def _read_share(entry: Entry) -> float:
    formula = read_formula(entry.as_text("a share"), entry.place)
    if all(isinstance(leaf, Number) for leaf in formula.leaves()):
        share = float(evaluate(formula.tree, {}))
        if 0 <= share <= 1:
            return share
    raise entry.error(
        f"{quoted(formula.text)} is not a share", "write a number from 0 to 1, as in 0.02 or 2%"
    )


@dataclass(frozen=True)
class Limit:
    """At most so many rows, or so large a share of them."""

    text: str
    amount: Fraction
    is_share: bool

    def slots(self, rows: int) -> int:
        return math.floor(self.amount * rows if self.is_share else self.amount)


def read_limit(text: str, place: Place) -> Limit:
    text = text.strip()
    tree = read_formula(text, place).tree
    if isinstance(tree, Number) and tree.value >= 0:
        amount = Fraction(repr(tree.value))  # as a float, 29% of 100 would round down to 28
        if text.endswith("%") and amount <= 1:
            return Limit(text, amount, is_share=True)
        if amount.denominator == 1 and not re.search(r"%|\.000$", text):
            return Limit(text, amount, is_share=False)
    hint = "write a whole number of rows, as in 200, or a share up to 100%, as in 1%"
    raise BayescostError(f"{quoted(text)} is not a limit", place, hint)
