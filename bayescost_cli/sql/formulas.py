"""Cost formulas in SQL, with the meaning that `costs.evaluate` gives them."""

from collections.abc import Callable, Mapping, Sequence

from sqlglot import exp

from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.evaluate import evaluate
from bayescost_cli.costs.formula import Apply, Column, Formula, HasText, Node, Number, Param
from bayescost_cli.names import fold
from bayescost_cli.sql.arithmetic import Arithmetic, Value, absolute, double, literal, negative, one_if
from bayescost_cli.sql.nodes import Sql, all_of, as_text, binary, call, case, is_known, opposite

_COMPARISONS: dict[str, type[exp.Binary]] = {
    "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE, "==": exp.EQ, "!=": exp.NEQ,
}  # fmt: skip
_SKIPPING = ("if", "and", "or")
_OTHER_SPACES = "\t\n\r\u00a0"
_MOST_NESTING = 4  # of one expression; SQLite's parser has a small stack


class Formulas:
    """`columns` maps the names in the formulas to the table's."""

    def __init__(self, compiled: CompiledCosts, columns: Mapping[str, str], arithmetic: Arithmetic) -> None:
        self._compiled = compiled
        self._columns = columns
        self._math = arithmetic
        self._stages = arithmetic.stages
        self._params: dict[str, Value] = {}
        self._skipping_params: set[str] = set()
        for name, formula in compiled.row_params.items():
            self._params[name] = arithmetic.stored(self._translate(formula.tree), "param")
            if self._may_skip(formula.tree):
                self._skipping_params.add(name)

    def value(self, formula: Formula) -> Value:
        value = self._translate(formula.tree)
        numbers = [read.name for read in self._compiled.reads_of([formula]) if isinstance(read, Column)]
        if not (numbers and self._may_skip(formula.tree)):
            return value
        # An unreadable cell spoils the formula whichever branch is taken.
        readable = all_of(*(is_known(self._number(name).sql) for name in numbers))
        return Value(case((readable, double(value))), value.most, value.least)

    def _may_skip(self, node: Node) -> bool:
        if isinstance(node, Apply):
            return node.operator in _SKIPPING or any(map(self._may_skip, node.arguments))
        return isinstance(node, Param) and node.name in self._skipping_params

    def _translate(self, node: Node, depth: int = 1) -> Value:
        match node:
            case Number(number):
                return literal(number)
            case Param(name):
                return self._params.get(name) or literal(float(self._compiled.constants[name]))
            case Column(name):
                return self._number(name)
            case HasText(name, text):
                return one_if(self._has_text(name, fold(text)))
            case Apply(operator, arguments):
                value = self._apply(operator, [self._translate(part, depth + 1) for part in arguments])
                return value if depth % _MOST_NESTING else self._math.stored(value)

    def _number(self, name: str) -> Value:
        number = self._stages.engine.number(self._stages.cell(self._columns[name]))
        return self._math.stored(self._math.in_range(number), "number")

    def _has_text(self, name: str, text: str) -> Sql:
        cell = exp.Coalesce(
            this=as_text(self._stages.cell(self._columns[name])), expressions=[exp.Literal.string("")]
        )
        spaces: Sql = exp.Literal.string(" ")
        for space in _OTHER_SPACES:
            code = exp.Literal.number(ord(space))
            character = exp.Anonymous(this=self._stages.engine.character, expressions=[code])
            spaces = exp.DPipe(this=spaces, expression=character)
        folded = self._stages.store(call(exp.Lower, exp.Trim(this=cell, expression=spaces)), "text")
        # LOWER knows only ASCII in SQLite, and in some Postgres locales.
        letters = sorted({letter for letter in text if not letter.isascii() and _has_capital(letter)})
        for count, letter in enumerate(letters, 1):
            capital, small = exp.Literal.string(letter.upper()), exp.Literal.string(letter)
            folded = exp.Replace(this=folded, expression=capital, replacement=small)
            if count % _MOST_NESTING == 0:
                folded = self._stages.store(folded, "text")
        return binary(exp.EQ, folded, exp.Literal.string(text))

    def _apply(self, operator: str, values: Sequence[Value]) -> Value:
        constants = tuple(Number(value.constant) for value in values if value.constant is not None)
        if len(constants) == len(values):
            return literal(float(evaluate(Apply(operator, constants), {})))
        if operator == "+":
            return self._math.sum(values)
        if operator in _COMPARISONS:
            return one_if(self._math.compare(_COMPARISONS[operator], *values))
        if len(values) > 2 and operator != "if":  # in halves, which takes fewer stages than one by one
            halves = values[: len(values) // 2], values[len(values) // 2 :]
            values = [
                half[0] if len(half) == 1 else self._math.stored(self._apply(operator, half))
                for half in halves
            ]
            return self._apply(operator, values)
        return self._operation(operator)(*values)

    def _operation(self, operator: str) -> Callable[..., Value]:
        math = self._math
        operations: dict[str, Callable[..., Value]] = {
            "*": math.multiply,
            "/": math.divide,
            "**": math.power,
            "neg": negative,
            "abs": absolute,
            "log": math.log,
            "exp": math.exp,
            "sqrt": math.sqrt,
            "min": lambda left, right: self._pick(exp.LTE, left, right),
            "max": lambda left, right: self._pick(exp.GTE, left, right),
            "not": lambda value: one_if(opposite(math.truth(value))),
            "if": lambda condition, then, otherwise: math.choose(math.truth(condition), then, otherwise),
            "and": lambda left, right: math.choose(math.truth(left), right, literal(0)),
            "or": lambda left, right: math.choose(
                math.truth(left), math.stored(left) if left.test is None else literal(1), right
            ),
        }
        return operations[operator]

    def _pick(self, kind: type[exp.Binary], left: Value, right: Value) -> Value:
        """Not LEAST or GREATEST, which in most engines skip a NULL."""
        left, right = self._math.stored(left), self._math.stored(right)
        return self._math.choose(self._math.compare(kind, left, right), left, right)


def _has_capital(letter: str) -> bool:
    return len(letter.upper()) == 1 and letter.upper() != letter and not letter.upper().isascii()
