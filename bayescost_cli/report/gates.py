"""`--fail-if`: formulas over the JSON report's paths."""

import ast
import json
import math
import types
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, UsageError, choices, printable, quoted
from bayescost_cli.core.texts import Names, text_key
from bayescost_cli.costs.formula.evaluate import evaluate
from bayescost_cli.costs.formula.parser import NO_NAMES, FormulaParser
from bayescost_cli.costs.formula.tree import ByText, Column, Node, Number, Read
from bayescost_cli.report.contents import Summary
from bayescost_cli.report.options import UsersNames
from bayescost_cli.report.schema import Path, spell
from bayescost_cli.tables.cells.times import read_time


class Gate:
    def __init__(self, text: str, names: UsersNames) -> None:
        """Raises UsageError for a path that no report with these names can have."""
        parser, self._names = _PathParser(text, Place("--fail-if")), names.by_type()
        try:
            self._formula = parser.parse()
            self._paths = parser.paths
            reads = [leaf for leaf in self._formula.leaves() if isinstance(leaf, Read)]
            for read in reads:
                self._check_use(read, self._kind_of(read.name))
            if not reads:
                raise parser.error("names no figure")
        except BayescostError as error:
            raise UsageError(error.message, Place("--fail-if"), error.hint) from None

    def alarm(self, summary: Summary) -> str | None:
        """Gives one line with the figures, if the gate fires."""
        values = {name: _look_up(summary, path) for name, path in self._paths.items()}
        opening = f"--fail-if {printable(self._formula.text)} fired: "
        for name, value in values.items():
            if value is None:
                return opening + printable(f"{name} {_why_null(summary, self._paths[name])}")
        result = np.ravel(evaluate(self._formula.tree, {}, _Figures(values)))[0]
        if result == 0:
            return None
        figures = ", ".join(f"{name} is {_show(value)}" for name, value in values.items())
        return opening + printable(figures + (", which leaves it undefined" if math.isnan(result) else ""))

    def _kind_of(self, name: str) -> Any:
        kind: Any = Summary
        for depth, step in enumerate(self._paths[name]):
            above = spell(self._paths[name][:depth]) or "the report"
            kind = _without_none(self._step(kind, step, above))
        return kind

    def _step(self, kind: Any, step: str | int, above: str) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        known: Sequence[str] = ()
        if kind is Any:
            return Any
        if is_typeddict(kind):
            fields = get_type_hints(kind, include_extras=True)
            if step in fields:
                return fields[str(step)]
            known = list(fields)
        elif origin is dict:
            known = self._names.get(arguments[0], [str(step)])
            if Names(known).find(str(step)) is not None:
                return arguments[1]
        elif isinstance(step, int) and (origin is list or (origin is tuple and step < len(arguments))):
            return arguments[0]
        hint = choices(str(step), known, "keys there") if known else None
        raise BayescostError(f"{above} has no {quoted(str(step))}", hint=hint)

    def _check_use(self, read: Read, kind: Any) -> None:
        words = get_args(kind) if get_origin(kind) is Literal else self._names.get(kind)
        if kind is Any:
            return
        if isinstance(read, Column):
            if kind not in (int, float, bool):
                inner = choices("", get_type_hints(kind), "keys there") if is_typeddict(kind) else None
                hint = f'compare it with text, as in {read.name} != "{words[0]}"' if words else inner
                raise BayescostError(f"{read.name} is not a number", hint=hint)
        elif not words and kind is not str:
            raise BayescostError(f"{read.name} is not text")
        elif words and isinstance(read, ByText):
            for text in sorted(read.values.keys() - map(text_key, words)):
                message = f"{read.name} is never {quoted(text)}"
                raise BayescostError(message, hint=choices(text, words, "possible values"))


class _PathParser(FormulaParser):
    """Reads `a.b["c"][0]` where a cost formula would have a column."""

    def __init__(self, text: str, place: Place) -> None:
        super().__init__(text, place, NO_NAMES)
        self.paths: dict[str, Path] = {}

    def convert(self, node: ast.expr, depth: int) -> Node:
        truth = self._truth(node)
        return super().convert(node, depth) if truth is None else Number(float(truth))

    def _truth(self, node: ast.expr) -> bool | None:
        """They are spelled as in JSON, for such figures as `met`."""
        return {"true": True, "false": False}.get(self.as_typed(node).lower())

    def name_of(self, node: ast.expr) -> str | None:
        if self._truth(node) is not None:
            return None
        steps: list[str | int] = []
        while not isinstance(node, ast.Name):
            match node:
                case ast.Attribute(attr=step) | ast.Subscript(slice=ast.Constant(value=str(step))):
                    steps.append(step)
                case ast.Subscript(slice=ast.Constant(value=int(index))):
                    steps.append(index)
                case _:
                    return None
            node = node.value
        path = (node.id, *reversed(steps))
        self.paths[spell(path)] = path
        return spell(path)

    def error(self, problem: str, hint: str | None = None) -> BayescostError:
        """The hints for cost formulas would mislead here."""
        return super().error(problem, """write it like 'realized.mean > 0.4' or 'decisions["pass"] > 100'""")


class _Figures:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def numbers(self, name: str) -> Floats:
        value = self._values[name]
        return np.array([value if isinstance(value, int | float) else np.nan], np.float64)

    def times(self, name: str, zone: float | None = None) -> Floats:
        return np.array([read_time(str(self._values[name]), zone=zone)])

    def by_text(self, read: ByText) -> Floats:
        return np.array([read.values.get(text_key(str(self._values[read.name])), read.otherwise)])


def _without_none(kind: Any) -> Any:
    is_optional = get_origin(kind) in (Union, types.UnionType)
    return next(option for option in get_args(kind) if option is not type(None)) if is_optional else kind


def _look_up(value: Any, path: Path) -> Any:
    for step in path:
        if isinstance(value, dict):
            position = Names(list(value)).find(str(step))
            value = None if position is None else list(value.values())[position]
        else:
            is_there = isinstance(value, list | tuple) and isinstance(step, int) and step < len(value)
            value = value[step] if is_there else None
    return value


def _why_null(summary: Summary, path: Path) -> str:
    figures: Any = summary
    if path[0] == "groups" and len(path) > 1:
        figures, path = _look_up(summary, path[:2]), path[2:]
    reasons = figures["undefined"] if figures else {}
    if path == ("calibration", "ratio") and figures and figures["calibration"]:
        reasons = {"calibration": figures["calibration"]["reason"] or "the scores expect no cost"}
    for length in range(len(path), 0, -1):
        if reason := reasons.get(spell(path[:length])):
            return f"is null: {reason}"
    return "is null or absent in this report"


def _show(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
