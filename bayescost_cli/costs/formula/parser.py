"""Parsing a whole formula. Its texts, lists, dates, lookups, `truth` and `action` all become numbers."""

import ast
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace

from bayescost_cli.core.errors import BayescostError, Place, choices, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import Names, text_key
from bayescost_cli.costs.axis import Axis
from bayescost_cli.costs.formula.arithmetic import ArithmeticParser
from bayescost_cli.costs.formula.tree import Amount, Apply, ByName, ByText, Formula, Node, Number, Time
from bayescost_cli.costs.lookups import Lookup, Value
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import read_offsets, read_time

TRUTH, ACTION = "truth", "action"


@frozen
class Scope:
    """The names that are not columns."""

    params: Mapping[str, Formula] = field(default_factory=dict)
    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    axes: Mapping[str, Axis] = field(default_factory=dict)  # a truth that is a number has no classes

    def over(self, classes: Axis, actions: Axis) -> "Scope":
        return replace(self, axes={TRUTH: classes, ACTION: actions})


NO_NAMES = Scope()


@frozen
class _Options:
    """A part of a formula that takes one of a few known values: a text, a lookup, `truth` or `action`."""

    written: str
    values: Sequence[Value | None]  # None is undefined
    node: Callable[[list[float]], Node]  # given a number for each value
    axis: Axis | None = None  # where the values are its names
    literal: str | None = None

    @property
    def are_numbers(self) -> bool:
        return not any(isinstance(value, str) for value in self.values)

    @property
    def known(self) -> list[Value]:
        return [value for value in dict.fromkeys(self.values) if value is not None]

    def mapped(self, number: Callable[[Value], float]) -> Node:
        numbers = {value: number(value) for value in self.known}
        return self.node([math.nan if value is None else numbers[value] for value in self.values])


class FormulaParser(ArithmeticParser):
    def __init__(self, text: str, place: Place, scope: Scope) -> None:
        super().__init__(text, place, scope.params)
        self._scope = scope

    def name_of(self, node: ast.expr) -> str | None:
        return None if self._axis(node) else super().name_of(node)

    def convert(self, node: ast.expr, depth: int) -> Node:
        if (axis := self._axis(node)) and not axis.names:
            return Amount()
        if isinstance(node, ast.Constant) or (options := self._options(node)) is None:
            return super().convert(node, depth)
        if options.are_numbers:
            return options.mapped(float)
        read = NumberStyle().read(arrow.from_texts(map(str, options.known)))
        numbers = dict(zip(options.known, read.tolist(), strict=True))
        texts = [str(value) for value, number in numbers.items() if not math.isfinite(number)]
        if len(texts) == len(numbers) or (texts and not options.axis):
            problem = f"uses {options.written} as a number, but it can be {quoted(texts[0])}"
            hint = f"compare it with a text, as in {options.written} == {quoted(texts[0])}"
            is_slip = len(texts) < len(numbers) or re.fullmatch(r"[\W\d]+", texts[0])
            raise self.error(problem, "write numbers like 1000 or 0.5" if is_slip else hint)
        return options.mapped(lambda value: numbers[value] if math.isfinite(numbers[value]) else math.nan)

    def compare(self, operator: ast.cmpop, left: ast.expr, right: ast.expr, depth: int) -> Node:
        if isinstance(operator, ast.In | ast.NotIn):
            test = self._is_among(left, right, depth)
            return test if isinstance(operator, ast.In) else Apply("not", (test,))
        symbol = self.symbol(operator)
        if symbol in ("==", "!="):
            if same := self._same_text(left, right) or self._same_text(right, left):
                return same if symbol == "==" else Apply("not", (same,))
        elif any(self._holds_dates(side) for side in (left, right)):
            return self._in_time_order(symbol, left, right)
        return super().compare(operator, left, right, depth)

    def _axis(self, node: ast.expr) -> Axis | None:
        if not (isinstance(node, ast.Name) and node.id in self._scope.axes):
            return None
        if node.id in self.params:
            raise self.error(f"uses {node.id}, which is also the name of a param", "rename the param")
        return self._scope.axes[node.id]

    def _options(self, node: ast.expr) -> _Options | None:
        match node:
            case _ if self.name_of(node) is not None:
                return None
            case ast.Constant(value=str(text)):
                return _Options(quoted(text), [text], lambda numbers: Number(numbers[0]), literal=text)
            case ast.Name(id=name) if (axis := self._axis(node)) and axis.names:
                return _Options(name, axis.names, lambda n: ByName(name == TRUTH, tuple(n), name), axis)
            case ast.Subscript(value=ast.Name() as table, slice=key):
                return self._looked_up(self.as_typed(table), key, self.as_typed(node))
        return None

    def _looked_up(self, name: str, key: ast.expr, written: str) -> _Options:
        if (lookup := self._scope.lookups.get(name)) is None:
            problem = f"uses {quoted(name)}, which is not a lookup"
            raise self.error(problem, choices(name, self._scope.lookups, "lookups"))
        if (column := self.name_of(key)) is not None:

            def by_text(numbers: list[float]) -> Node:
                return ByText(column, dict(zip(lookup.values, numbers, strict=False)), numbers[-1], written)

            return _Options(written, [*lookup.values.values(), lookup.otherwise], by_text)
        if (keys := self._options(key)) is None:
            hint = f'a key is a column or a quoted text, as in {name}[tier] or {name}["gold"]'
            raise self.error(f"gives {name} a key that it cannot take", hint)
        values = [None if value is None else lookup.get(_as_text(value)) for value in keys.values]
        if all(value is None for value in values):
            missing = _as_text(keys.known[0])
            problem = f"looks up {quoted(missing)}, which {name} lacks"
            raise self.error(problem, choices(missing, lookup.written, "keys"))

        def node(numbers: list[float]) -> Node:
            inner = keys.node(numbers)
            return replace(inner, written=written) if isinstance(inner, ByName | ByText) else inner

        return _Options(written, values, node)

    def _is_among(self, subject: ast.expr, listed: ast.expr, depth: int) -> Node:
        if not isinstance(listed, ast.List | ast.Tuple | ast.Set) or not listed.elts:
            raise self.error("needs a list after in", 'as in tier in ["gold", "silver"]')
        if any(re.fullmatch("00+", self.as_typed(item)) for item in listed.elts):
            raise self.error("has a comma inside a number", "write numbers like 1000 or 0.5")
        texts = [item.value for item in listed.elts if isinstance(item, ast.Constant)]
        literals = [text for text in texts if isinstance(text, str)]
        if len(literals) == len(listed.elts) and (test := self._is_one_of(subject, literals)):
            return test
        tests = tuple(self.compare(ast.Eq(), subject, item, depth + 1) for item in listed.elts)
        return tests[0] if len(tests) == 1 else Apply("or", tests)

    def _is_one_of(self, subject: ast.expr, texts: Sequence[str]) -> Node | None:
        """A text that the subject can never be is a slip, not a condition that never holds."""
        if (column := self.name_of(subject)) is not None:
            return ByText(column, dict.fromkeys(map(text_key, texts), 1.0), 0.0, self.as_typed(subject))
        options = self._options(subject)
        if options is None or options.literal is not None:
            return None
        if axis := options.axis:
            named = {axis.names[axis.index(text, self.place)] for text in texts}
            return options.mapped(lambda name: float(name in named))
        possible = {_key(value): _as_text(value) for value in options.known}
        if never := [text for text in texts if text_key(text) not in possible]:
            message = f"{options.written} is never {quoted(never[0])}"
            raise BayescostError(message, self.place, choices(never[0], possible.values(), "values"))
        keys = set(map(text_key, texts))
        return options.mapped(lambda value: float(_key(value) in keys))

    def _same_text(self, left: ast.expr, right: ast.expr) -> Node | None:
        """None unless the right side is text, and the left can be compared with it."""
        other = self._options(right)
        if other is None or other.are_numbers:
            return None
        if other.literal is not None:
            return self._is_one_of(left, [other.literal])
        if other.axis and isinstance(left, ast.Constant) and type(left.value) in (int, float):
            return self._is_one_of(right, [str(left.value)])
        codes = {key: float(code) for code, key in enumerate(dict.fromkeys(map(_key, other.known)))}
        if (column := self.name_of(left)) is not None:
            if other.axis and isinstance(left, ast.Name) and Names(other.axis.names).matches(column):
                name = quoted(column)
                hint = f"write {name} for the {other.axis.noun}, or col({name}) for a column"
                raise self.error(f"has {column} without quotes", hint)
            code: Node = ByText(column, codes, -1.0, self.as_typed(left))
        elif (options := self._options(left)) is None or options.literal is not None:
            return None
        elif options.axis and other.axis:
            return self._same_name(options, other, other.axis)
        elif any(_key(value) in codes for value in options.known):
            code = options.mapped(lambda value: codes.get(_key(value), -1.0))
        else:
            raise self._never_equal(options, other)
        return Apply("==", (code, other.mapped(lambda value: codes[_key(value)])))

    def _same_name(self, options: _Options, other: _Options, axis: Axis) -> Node:
        names = Names(axis.names)
        found = {name: at for name in options.known if (at := names.find(str(name))) is not None}
        if not found:
            raise self._never_equal(options, other)
        positions = other.node([float(position) for position in range(len(axis.names))])
        return Apply("==", (options.mapped(lambda name: float(found.get(name, -1))), positions))

    def _never_equal(self, one: _Options, other: _Options) -> BayescostError:
        hint = f"compare each with a text, as in {one.written} == {quoted(_as_text(one.known[0]))}"
        return self.error(f"compares {one.written} with {other.written}, which have no value in common", hint)

    def _holds_dates(self, node: ast.expr) -> bool:
        options = self._options(node)
        return options is not None and not (options.are_numbers or options.axis)

    def _in_time_order(self, symbol: str, left: ast.expr, right: ast.expr) -> Node:
        """Two times that both have an offset compare as instants, by reading them on one zone's clock."""
        dates = self._options(right if self._holds_dates(right) else left)
        assert dates is not None
        offsets = read_offsets(arrow.from_texts(map(str, dates.known))).tolist()
        zones = dict(zip(dates.known, (None if math.isnan(each) else each for each in offsets), strict=True))
        tests = {
            zone: Apply(symbol, (self._time(left, zone), self._time(right, zone)))
            for zone in dict.fromkeys(zones.values())
        }
        if len(tests) == 1:
            return tests.popitem()[1]
        which = dates.mapped(lambda date: float(list(tests).index(zones[date])))
        cases = ((Apply("==", (which, Number(float(at)))), test) for at, test in enumerate(tests.values()))
        return Apply("or", tuple(Apply("and", case) for case in cases))

    def _time(self, node: ast.expr, zone: float | None) -> Node:
        if (column := self.name_of(node)) is not None:
            return Time(column, zone)
        options = self._options(node)
        if options is None or options.are_numbers:
            hint = 'compare a date with a column: ts < "2026-03-01"'
            raise self.error("compares a text with a number", hint)
        return options.mapped(lambda date: self._date(date, zone))

    def _date(self, text: Value, zone: float | None) -> float:
        if math.isnan(seconds := read_time(str(text), zone)):
            hint = 'write a date as in "2026-03-01" or "2026-03-01 14:30", and a number without quotes'
            raise self.error(f"orders by {quoted(str(text))}, which is not plainly a date", hint)
        return seconds


def _as_text(value: Value) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def _key(value: Value) -> str:
    return text_key(_as_text(value))
