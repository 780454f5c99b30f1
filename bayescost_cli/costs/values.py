"""The small things that a cost file is made of: names, numbers, formulas, shares and limits."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, quoted, reworded
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.axis import Axis
from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.formula.evaluate import evaluate
from bayescost_cli.costs.formula.parser import NO_NAMES, FormulaParser, Scope
from bayescost_cli.costs.formula.tree import Formula, Number
from bayescost_cli.tables.cells.numbers import NumberStyle

MOST_ACTIONS_IN_RANGE = 10_000

_PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
_NOT_FINITE = re.compile(r"[+-]?\.?(inf|infinity|nan)", re.IGNORECASE)
_RANGE_EXAMPLE = "as in actions: 0:300:1, for 0 to 300 in steps of 1"
_SHARES_TOLERANCE = 0.011  # three shares of 0.33


def read_names(entry: Entry, what: str) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for item in entry.as_list(what):
        name = item.as_text(f"a name in {what}")
        if name in names:
            raise item.error(f"{quoted(name)} is repeated in {what}")
        names[name] = None
    return tuple(names)


def read_actions(entry: Entry) -> Sequence[str]:
    """Read a list of names, or a range of numbers."""
    if not (isinstance(entry.value, str) and ":" in entry.value):
        return read_names(entry, "actions")
    with reworded("in actions, ", entry.place):
        names = read_range(entry.value, MOST_ACTIONS_IN_RANGE, _RANGE_EXAMPLE)
    if float(names[0]) >= float(names[-1]):
        message = f"the range of actions {quoted(entry.value)} is empty: it must rise"
        raise entry.error(message, _RANGE_EXAMPLE)
    return names


def read_range(text: str, most_steps: int, example: str) -> list[str]:
    """A range includes both its ends. It is stepped in decimals, so 0.1 three times is 0.3."""
    numbers = [NumberStyle().read_one(part) for part in text.split(":")]
    if len(numbers) != 3:
        raise BayescostError(f"{quoted(text)} is not FROM:TO:STEP", hint=example)
    for part, number in zip(text.split(":"), numbers, strict=True):
        if not math.isfinite(number):
            raise BayescostError(f"{quoted(part)} is not a number", hint=example)
    first, last, step = (Decimal(repr(number)) for number in numbers)
    if not step or (step < 0 and last > first):
        raise BayescostError(f"the step of {quoted(text)} never reaches its end", hint=example)
    step = step.copy_sign(last - first)
    if (steps := math.ceil((last - first) / step)) > most_steps:
        message = f"{quoted(text)} has more steps than the limit of {most_steps:,}"
        raise BayescostError(message, hint="take larger steps")
    return [f"{each.normalize() + 0:f}" for each in (*(first + n * step for n in range(steps)), last)]


def plain_number(text: str) -> float | None:
    return float(text) if len(text) < 100 and _PLAIN_NUMBER.fullmatch(text) else None


def read_formula(text: str, place: Place, scope: Scope = NO_NAMES) -> Formula:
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
        hint = "to rule an action out, use allow"
        raise BayescostError(f"{quoted(text)} is not a finite number", place, hint)
    return FormulaParser(text, place, scope).parse()


def read_shares(entry: Entry, classes: Axis, what: str, optional: Collection[int]) -> Floats:
    """A class that is `optional` has the share 0 unless it is given one."""
    if isinstance(entry.value, str):
        if entry.value.lower() != "uniform":
            raise entry.error(f"{what} must give each class's share, or be uniform")
        return np.full(len(classes.names), 1 / len(classes.names))
    given = classes.some(entry, what)
    zeros = {classes.names[truth]: replace(entry, value="0") for truth in optional if truth not in given}
    items = classes.each(replace(entry, value=entry.as_mapping(what) | zeros), what)
    hint = "write a number from 0 to 1, as in 0.02 or 2%"
    shares: Floats = np.array([read_number(item, "a share", lambda s: 0 <= s <= 1, hint) for item in items])
    if abs(shares.sum() - 1) > _SHARES_TOLERANCE:
        raise entry.error(f"the shares in {what} sum to {shares.sum():.6g}, not 1")
    return shares / float(shares.sum())


def read_number(entry: Entry, what: str, is_valid: Callable[[float], bool], hint: str | None = None) -> float:
    """Read a number, or arithmetic on numbers such as `1/3`."""
    formula = read_formula(entry.as_text(what), entry.place)
    is_arithmetic = all(isinstance(leaf, Number) for leaf in formula.leaves())
    if not (is_arithmetic and is_valid(number := float(evaluate(formula.tree, {})))):
        raise entry.error(f"{quoted(formula.text)} is not {what}", hint)
    return number


@frozen
class Limit:
    """At most so many rows, or so large a share of them."""

    text: str
    amount: Fraction
    is_share: bool

    def slots(self, rows: int) -> int:
        return math.floor(self.amount * rows if self.is_share else self.amount)


def read_limit(text: str, place: Place) -> Limit:
    text = text.strip()
    has_words = re.search(r"\s[^\W\d]", text)  # as in "12 per day"
    tree = None if has_words else read_formula(text, place).tree
    if isinstance(tree, Number) and tree.value >= 0:
        amount = Fraction(repr(tree.value))  # as a float, 29% of 100 would round down to 28
        if text.endswith("%") and amount <= 1:
            return Limit(text, amount, is_share=True)
        if amount.denominator == 1 and not re.search(r"%|\.000$", text):
            return Limit(text, amount, is_share=False)
    hint = "write a whole number of rows, as in 200, or a share up to 100%, as in 1%"
    if has_words:
        hint += "; for each day or group, write a constraint with per"
    raise BayescostError(f"{quoted(text)} is not a limit", place, hint)
