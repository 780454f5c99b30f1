"""A constraint, as its cost file gives it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.core.flags.forms import split_list
from bayescost_cli.core.texts import ANY_OTHER, group_values, text_key
from bayescost_cli.costs.formula.language import Apply, ByName, ByText, Formula, Node, Number, Param
from bayescost_cli.tables.cells.periods import split_key

Term = Formula | Mapping[int, Formula]
"""One formula, or one for each of some actions, with 0 for the others."""

_TESTS = ("<", "<=", ">", ">=", "==", "!=", "not")


@dataclass(frozen=True)
class Constraint:
    name: str
    place: Place
    is_mean: bool
    value: Term
    among: Term | None
    is_at_most: bool
    bound: Formula
    per: tuple[str, ...] = ()
    price: float | Mapping[str, float] | None = None  # a mapping is by group, without time keys, and has "*"
    aim: float | None = None
    hard: bool = False
    confidence: float | None = None
    is_yes_or_no: bool = False  # the value and `among` can only be 0 or 1
    is_among_some: bool = False  # `among` picks rows, rather than weighing them
    is_share: bool = False  # a mean of a value that can only be 0 or 1

    @property
    def terms(self) -> list[Formula]:
        """The formulas of the value and of `among`."""
        return [*_formulas(self.value), *_formulas(self.among)]

    @property
    def charge_formulas(self) -> list[Formula]:
        """What a row's charge is made of. The bound is part of it only as a mean's aim."""
        if self.price is None:
            return []
        return [*self.terms, self.bound] if self.is_mean and self.aim is None else self.terms

    def prices_by_values(self, keys: int) -> dict[tuple[str, ...], float]:
        """Without "*", and by the `text_key` of each of so many keys' values."""
        prices = self.price if isinstance(self.price, Mapping) else {}
        groups = {
            tuple(map(text_key, group_values(group, keys))): prices[group]
            for group in prices
            if group != ANY_OTHER
        }
        return {values: price for values, price in groups.items() if len(values) == keys}

    def price_keys(self, is_column: Callable[[str], bool]) -> list[str]:
        """The columns that the price goes by. The periods of a time key share a price."""
        if not isinstance(self.price, Mapping):
            return []
        keys = (key for text in self.per for key in ([text] if is_column(text) else split_list(text)))
        return list(dict.fromkeys(key for key in keys if is_column(key) or split_key(key)[1] is None))

    @property
    def reads_truth(self) -> bool:
        return any(isinstance(leaf, ByName) and leaf.of_truth for f in self.terms for leaf in f.leaves())

    @property
    def reads_action(self) -> bool:
        return any(map(_depends_on_action, (self.value, self.among)))

    def require_action(self) -> None:
        """For a run in which the action does not change the outcome."""
        if not self.reads_action:
            problem = f"the {'mean' if self.is_mean else 'sum'} is the same whatever is decided"
            hint = "use action in the formula; truth alone takes posteriors for each action"
            raise self.error(problem, hint)

    @property
    def is_count(self) -> bool:
        """It counts rows, and the count is known as soon as they are decided."""
        return self.is_yes_or_no and not (self.is_mean or self.reads_truth)

    def error(self, problem: str, hint: str | None = None, place: Place | None = None) -> BayescostError:
        return _error(self.name, problem, place or self.place, hint)

    def with_params(self, params: Mapping[str, Formula]) -> "Constraint":
        """Checked for what depends on the params."""
        tests: set[str] = set()
        for name, param in params.items():
            if not isinstance(param.tree, Number) and _is_yes_or_no(param.tree, tests):
                tests.add(name)
        value, among = (
            all(_is_yes_or_no(formula.tree, tests) for formula in _formulas(term))
            for term in (self.value, self.among)
        )
        checked = replace(self, is_yes_or_no=value and among, is_share=self.is_mean and value)
        checked = replace(checked, is_among_some=self.among is not None and among)
        if self.confidence is not None and not (self.is_mean and checked.is_yes_or_no and self.reads_truth):
            hint = 'as in {mean: truth == "bad", among: action == "approve", at_most: 5%, confidence: 95%}'
            raise self.error("confidence needs a mean of yes-or-no terms that reads truth", hint)
        return checked

    def resolved(self, actions: Sequence[str]) -> dict[str, Any]:
        """As JSON values that read back as the same constraint."""

        def term(written: Term | None) -> Any:
            if isinstance(written, Mapping):
                return {actions[action]: formula.resolved() for action, formula in written.items()}
            return written and written.resolved()

        keys = {
            "mean" if self.is_mean else "sum": term(self.value),
            "among": term(self.among),
            "at_most" if self.is_at_most else "at_least": self.bound.resolved(),
            "per": list(self.per) or None,
            "price": self.price,
            "aim": self.aim,
            "hard": self.hard or None,
            "confidence": self.confidence,
        }
        return {key: value for key, value in keys.items() if value is not None}


def _error(name: str, problem: str, place: Place | None, hint: str | None) -> BayescostError:
    return BayescostError(f"in the constraint {quoted(name)}, {problem}", place, hint)


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except BayescostError as error:
        raise _error(name, error.message, error.place, error.hint) from None


def _formulas(term: Term | None) -> list[Formula]:
    return [] if term is None else list(term.values()) if isinstance(term, Mapping) else [term]


def _depends_on_action(term: Term | None) -> bool:
    if isinstance(term, Formula):
        return any(isinstance(leaf, ByName) and not leaf.of_truth for leaf in term.leaves())
    return term is not None


def _is_yes_or_no(node: Node, params: set[str]) -> bool:
    """`params` are those that are."""
    match node:
        case Apply(operator, arguments) if operator in ("and", "or", "*", "min", "max", "if"):
            results = {"if": arguments[1:], "and": arguments[-1:]}.get(operator, arguments)
            return all(_is_yes_or_no(result, params) for result in results)
        case Apply(operator):
            return operator in _TESTS
        case Param(name):
            return name in params
        case Number(value):
            return value in (0, 1)
        case ByName(values=values):
            return all(value in (0, 1) or math.isnan(value) for value in values)
        case ByText(values=by_key, otherwise=otherwise):
            return all(value in (0, 1) or math.isnan(value) for value in (*by_key.values(), otherwise))
    return False
