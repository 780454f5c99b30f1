"""The `constraints` of a cost file: what one is, and how it is read and checked."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import product
from typing import Any

from bayescost_cli.core.errors import BayescostError, Place, quoted, reworded
from bayescost_cli.core.flags.forms import split_list
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import ANY_OTHER, JOINT, aliases_of, group_values, on_or_off, text_key
from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.formula.parser import ACTION, Scope
from bayescost_cli.costs.formula.tree import Amount, Apply, ByName, Formula, Number, is_yes_or_no, leaves_in
from bayescost_cli.costs.values import read_formula, read_names, read_number
from bayescost_cli.tables.cells.times import split_key

Term = Formula | Mapping[int, Formula]
"""One formula, or one for each of some actions, with 0 for the others."""

MOST_CONSTRAINTS = 100
MOST_PRICES = 10_000  # of one constraint, besides "*"

_KEYS = (
    "sum", "mean", "among", "at_most", "at_least", "per", "price", "aim", "hard", "confidence", "priced_on",
)  # fmt: skip
_EXAMPLE = '{sum: action == "review", at_most: 200}'
_SHARE_HINT = "write a share from 50% to below 100%, as in 95%"


@frozen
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
    priced_on: tuple[str, ...] = ()  # the scores for which the confidence holds
    is_yes_or_no: bool = False  # the value and `among` can only be 0 or 1
    is_among_some: bool = False  # `among` picks rows, rather than weighing them
    is_share: bool = False  # a mean of a value that can only be 0 or 1

    @property
    def side(self) -> str:
        return "at most" if self.is_at_most else "at least"

    @property
    def terms(self) -> list[Formula]:
        """The formulas of the value and of `among`."""
        return [*_formulas(self.value), *_formulas(self.among)]

    @property
    def expected_formulas(self) -> list[Formula]:
        """List those whose mean over the outcomes may be needed."""
        pairs = product(_formulas(self.value), _formulas(self.among))
        return [*self.terms, *(weighted(*pair) for pair in pairs if all(f.reads_amount for f in pair))]

    @property
    def charge_formulas(self) -> list[Formula]:
        """What a row's charge is made of. The bound is part of it only as a mean's aim."""
        if self.price is None:
            return []
        return [*self.terms, self.bound] if self.is_mean and self.aim is None else self.terms

    def prices_by_values(self, keys: int, decimals: Collection[int] = ()) -> dict[tuple[str, ...], float]:
        """Give the prices without "*", by `price_key`, and under every spelling that a lookup would take.

        `decimals` are the positions of the keys whose columns hold typed decimals.
        """
        written = self.price if isinstance(self.price, Mapping) else {}
        prices = {price_key(group, keys): price for group, price in written.items() if group != ANY_OTHER}
        prices = {values: price for values, price in prices.items() if len(values) == keys}
        for at in range(keys):
            spellings = defaultdict[str, list[str]](list)
            for alias, named in aliases_of({values[at] for values in prices}, at in decimals).items():
                spellings[named].append(alias)
            prices |= {
                (*values[:at], alias, *values[at + 1 :]): price
                for values, price in prices.items()
                for alias in spellings[values[at]]
            }
        return prices

    def price_keys(self, is_column: Callable[[str], bool]) -> list[str]:
        """The columns that the price goes by. The periods of a time key share a price."""
        if not isinstance(self.price, Mapping):
            return []
        keys = (key for text in self.per for key in ([text] if is_column(text) else split_list(text)))
        return list(dict.fromkeys(key for key in keys if is_column(key) or split_key(key)[1] is None))

    @property
    def reads_truth(self) -> bool:
        by_class = any(leaf.of_truth for leaf in leaves_in(self.terms, ByName))
        return by_class or any(formula.reads_amount for formula in self.terms)

    @property
    def reads_action(self) -> bool:
        is_by_action = isinstance(self.value, Mapping) or isinstance(self.among, Mapping)
        return is_by_action or any(not leaf.of_truth for leaf in leaves_in(self.terms, ByName))

    def require_action(self) -> None:
        """For a run in which the action does not change the outcome."""
        if not self.reads_action:
            problem = f"the {'mean' if self.is_mean else 'sum'} is the same whatever is decided"
            hint = "use action in the formula; truth alone takes posteriors for each action"
            raise self.error(problem, hint)

    def error(self, problem: str, hint: str | None = None, place: Place | None = None) -> BayescostError:
        return BayescostError(f"in the constraint {quoted(self.name)}, {problem}", place or self.place, hint)

    def with_params(self, params: Mapping[str, Formula]) -> "Constraint":
        """Checked for what depends on the params."""
        tests: set[str] = set()
        for name, param in params.items():
            if not isinstance(param.tree, Number) and is_yes_or_no(param.tree, tests):
                tests.add(name)
        value = all(is_yes_or_no(formula.tree, tests) for formula in _formulas(self.value))
        among = all(is_yes_or_no(formula.tree, tests) for formula in _formulas(self.among))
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
            "priced_on": list(self.priced_on) or None,
        }
        return {key: value for key, value in keys.items() if value is not None}


def weighted(value: Formula, weight: Formula) -> Formula:
    """`value × weight`. Where the weight is 0, the value need not be defined."""
    return replace(value, tree=Apply("and", (weight.tree, Apply("*", (value.tree, weight.tree)))))


def price_key(group: str, keys: int) -> tuple[str, ...]:
    return tuple(map(text_key, group_values(group, keys)))


def naming(name: str, place: Place | None = None) -> AbstractContextManager[None]:
    return reworded(f"in the constraint {quoted(name)}, ", place)


def _formulas(term: Term | None) -> list[Formula]:
    if isinstance(term, Mapping):
        return list(term.values())
    return [term] if term else []


def read_constraints(section: Entry, scope: Scope) -> dict[str, Constraint]:
    entries = section.as_mapping("constraints")
    if len(entries) > MOST_CONSTRAINTS:
        hint = "per gives one constraint a bound in each of many groups"
        raise section.error(f"there are more constraints than the limit of {MOST_CONSTRAINTS}", hint)
    constraints = {}
    for name, entry in entries.items():
        if not name.strip() or (name in _KEYS and isinstance(entry.value, str)):
            raise entry.error("each constraint needs a name", f"write name: {_EXAMPLE}")
        with naming(name):
            constraint = _read_constraint(name, entry, scope)
        constraints[name] = constraint.with_params(scope.params)
        _check_bound(constraints[name])
    return constraints


def _read_constraint(name: str, entry: Entry, scope: Scope) -> Constraint:
    if not isinstance(entry.value, dict):
        raise entry.error("a sum or a mean and its bound must be given", f"as in {_EXAMPLE}")
    keys = entry.with_keys(_KEYS, "a constraint")
    kind = _one_of(entry, "sum", "mean", f"as in {_EXAMPLE}")
    side = _one_of(entry, "at_most", "at_least", "for a range, write two constraints")
    if kind == "sum" and "among" in keys:
        raise keys["among"].error("among goes only with a mean", "multiply the sum's formula by it")
    if "aim" in keys and not (kind == "mean" and "price" in keys):
        raise keys["aim"].error("aim goes only with a mean that has a price", "remove it")
    readers: dict[str, Callable[[Entry], Any]] = {
        "per": lambda per: (per.as_text("per"),) if isinstance(per.value, str) else read_names(per, "per"),
        "price": lambda price: _read_prices(price, has_groups=bool("per" in keys and keys["per"].value)),
        "aim": lambda aim: read_number(aim, "a number to aim at", math.isfinite),
        "hard": lambda hard: _read_hard(hard, may_be_hard=(kind, side) == ("sum", "at_most")),
        "confidence": lambda share: read_number(share, "a confidence", lambda c: 0.5 <= c < 1, _SHARE_HINT),
        "priced_on": lambda scores: read_names(scores, "priced_on"),
    }
    constraint = Constraint(
        name,
        entry.place,
        is_mean=kind == "mean",
        value=_read_term(keys[kind], kind, scope),
        among=_read_term(keys["among"], "among", scope) if "among" in keys else None,
        is_at_most=side == "at_most",
        bound=_read_bound(keys[side], side, scope),
        **{key: read(keys[key]) for key, read in readers.items() if key in keys},
    )
    if not (constraint.reads_action or constraint.reads_truth):
        hint = "use action in the formula, or give a value by action, as in {review: minutes}"
        raise keys[kind].error(f"the {kind} is the same whatever is decided", hint)
    return constraint


def _one_of(entry: Entry, first: str, second: str, hint: str) -> str:
    given = [key for key in (first, second) if key in entry.as_mapping("a constraint")]
    if not given:
        raise entry.error(f"{first} or {second} is missing", f"as in {_EXAMPLE}")
    if len(given) > 1:
        raise entry.error(f"only one of {first} and {second} may be given", hint)
    return given[0]


def _read_term(entry: Entry, key: str, scope: Scope) -> Term:
    if isinstance(entry.value, str):
        return read_formula(entry.as_text(key), entry.place, scope)
    if not (isinstance(entry.value, dict) and entry.value):
        raise entry.error(f"{key} must be a formula, or a value by action", "as in {review: minutes}")
    return {
        action: read_formula(value.as_text(f"a value in {key}"), value.place, scope)
        for action, value in sorted(scope.axes[ACTION].some(entry, key).items())
    }


def _read_bound(entry: Entry, key: str, scope: Scope) -> Formula:
    if isinstance(entry.value, dict):
        raise entry.error(f"{key} must be one formula", "for a bound by group, use a lookup: cap[region]")
    bound = read_formula(entry.as_text(key), entry.place, scope)
    if any(isinstance(leaf, ByName | Amount) for leaf in bound.leaves()):
        raise entry.error(f"{key} cannot depend on truth or action", 'for a column, write col("action")')
    return bound


def _check_bound(constraint: Constraint) -> None:
    """A share and a number of rows are easily mixed up."""
    bound = constraint.bound
    if not isinstance(bound.tree, Number):
        return
    if constraint.is_share and not 0 <= bound.tree.value <= 1:
        problem = f"the mean is a share, but its bound {quoted(bound.text)} is not"
        hint = "write a share as in 5% or 0.05; a number of rows needs sum"
        raise constraint.error(problem, hint, bound.place)
    if constraint.is_yes_or_no and not constraint.is_mean and bound.text.endswith("%"):
        problem = f"the sum counts rows, but its bound {quoted(bound.text)} is a share"
        raise constraint.error(problem, "for a share of the rows, write mean in place of sum", bound.place)


def _read_prices(entry: Entry, has_groups: bool) -> float | dict[str, float]:
    if not isinstance(entry.value, dict):
        return _read_price(entry)
    if not has_groups:
        raise entry.error("prices by group need per", "write one price, as in price: 2.5")
    if ANY_OTHER not in entry.value:
        raise entry.error('the prices lack "*", the price for any other group', 'add it, as in "*": 1.25')
    if len(entry.value) > MOST_PRICES + 1:
        raise entry.error(f"there are more prices than the limit of {MOST_PRICES:,}")
    prices = {group: _read_price(price) for group, price in entry.value.items()}
    by_key: dict[tuple[str, ...], float] = {}
    for group, price in prices.items():
        if by_key.setdefault(tuple(map(text_key, group.split(JOINT))), price) != price:
            message = f"the group {quoted(group)} has a second price"
            raise entry.value[group].error(message, "groups that differ only in case share a price")
    return prices


def _read_price(entry: Entry) -> float:
    hint = "a price is a number, 0 or more, also under at_least; bayescost price writes them"
    return read_number(entry, "a price", lambda price: price >= 0, hint)


def _read_hard(entry: Entry, may_be_hard: bool) -> bool:
    if (hard := on_or_off(entry.as_text("hard"))) is None:
        raise entry.error(f"hard must be true or false, not {quoted(str(entry.value))}")
    if hard and not may_be_hard:
        hint = "only such a bound can be kept by closing actions as the rows go by"
        raise entry.error("hard goes only with a sum and at_most", hint)
    return hard
