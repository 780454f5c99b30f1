"""Cost formulas in SQL, with the meaning that `costs.formula.evaluate` gives them."""

from collections.abc import Callable, Mapping, Sequence

from bayescost_cli.commands.sql.arithmetic import Arithmetic, absolute, choose, literal, negative, one_if
from bayescost_cli.commands.sql.nodes import Value, are_known, case, double, opposite
from bayescost_cli.commands.sql.stages import MOST_NESTING
from bayescost_cli.commands.sql.texts import by_texts
from bayescost_cli.commands.sql.times import seconds
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.formula import tree
from bayescost_cli.costs.formula.evaluate import evaluate
from bayescost_cli.costs.formula.tree import Apply, ByName, ByText, Column, Formula, Node, Number, Param, Time

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_SKIPPING = ("if", "and", "or")


class Formulas:
    """Translates formulas. `columns` maps the names in the formulas to the table's."""

    def __init__(self, compiled: CompiledCosts, columns: Mapping[str, str], arithmetic: Arithmetic) -> None:
        self._texts = tree.NamedTexts(compiled.reads)
        self.compiled = compiled
        self._columns = columns
        self.math = arithmetic
        self._stages = arithmetic.stages
        self._cell: tuple[Value, int] | None = None  # what truth and action stand for
        self.joined: dict[ByName, Value] = {}  # where the actions are rows of a table
        self._params: dict[str, Value] = {}
        self._by_texts: dict[ByText, Value] = {}  # a long lookup is slow to write
        self._skipping_params: set[str] = set()
        for name, formula in compiled.params.by_row(compiled.deciding_formulas).items():
            self._params[name] = arithmetic.stored(self._translate(formula.tree), "param")
            if self._may_skip(formula.tree):
                self._skipping_params.add(name)

    def value(self, formula: Formula) -> Value:
        value = self._translate(formula.tree)
        reads = [read for read in self.compiled.params.reads_of([formula]) if isinstance(read, Column | Time)]
        if not (reads and self._may_skip(formula.tree)):
            return value
        # An unreadable cell spoils the formula whichever branch is taken.
        readable = are_known(*map(self._translate, reads))
        return Value(case((readable, double(value))), value.most, value.least)

    def value_at(self, formula: Formula, outcome: Value, action: int) -> Value:
        """For a formula whose truth is a number."""
        self._cell = outcome, action
        return self.value(formula)

    def _may_skip(self, node: Node) -> bool:
        if isinstance(node, Apply):
            return node.operator in _SKIPPING or any(map(self._may_skip, node.arguments))
        return isinstance(node, Param) and node.name in self._skipping_params

    def _translate(self, node: Node, depth: int = 1) -> Value:
        match node:
            case Number(number):
                return literal(number)
            case Param(name):
                return self._params.get(name) or literal(float(self.compiled.params.constants[name]))
            case Column(name):
                return self.number(self._columns[name])
            case Time(name, zone):
                return seconds(self._stages, self._columns[name], zone)
            case ByText():
                if node not in self._by_texts:
                    self._by_texts[node] = self._by_text(node)
                return self._by_texts[node]
            case Apply(operator, arguments):
                value = self.apply(operator, [self._translate(part, depth + 1) for part in arguments])
                return value if depth % MOST_NESTING else self.math.stored(value)
            case tree.Amount() if self._cell:
                return self._cell[0]
            case ByName(values=values) if self._cell:
                return self.joined.get(node) or literal(values[self._cell[1]])
        raise AssertionError("truth and action are settled for each cell before this")

    def _by_text(self, read: ByText) -> Value:
        aliases = self._texts.aliases(read.name)
        spelt = {alias: read.values[key] for alias, key in aliases.items() if key in read.values}
        values: dict[tuple[str, ...], float] = {(key,): x for key, x in {**read.values, **spelt}.items()}
        return by_texts(self._stages, [self._columns[read.name]], values, read.otherwise)

    def number(self, column: str) -> Value:
        number = self._stages.engine.number(self._stages.cell(column))
        return self.math.stored(self.math.in_range(number), "number")

    def less(self, a: Value, b: Value) -> Value:
        return self.apply("+", [a, self.apply("neg", [b])])

    def apply(self, operator: str, values: Sequence[Value]) -> Value:
        constants = tuple(Number(value.constant) for value in values if value.constant is not None)
        if len(constants) == len(values):
            return literal(float(evaluate(Apply(operator, constants), {})))
        if operator == "+":
            return self.math.sum(values)
        if operator in _COMPARISONS:
            return one_if(self.math.compare(operator, *values))
        if len(values) > 2 and operator != "if":  # in halves, which takes fewer stages than one by one
            halves = values[: len(values) // 2], values[len(values) // 2 :]
            stored = self.math.stored
            values = [stored(self.apply(operator, half)) if half[1:] else half[0] for half in halves]
        return self._operation(operator)(*values)

    def _operation(self, operator: str) -> Callable[..., Value]:
        math = self.math
        operations: dict[str, Callable[..., Value]] = {
            "*": math.multiply,
            "/": math.divide,
            "**": math.power,
            "neg": negative,
            "abs": absolute,
            "log": math.log,
            "exp": math.exp,
            "sqrt": math.sqrt,
            "min": lambda left, right: self._pick("<=", left, right),
            "max": lambda left, right: self._pick(">=", left, right),
            "not": lambda value: one_if(opposite(math.truth(value))),
            "if": lambda condition, then, otherwise: choose(math.truth(condition), then, otherwise),
            "and": lambda left, right: choose(math.truth(left), right, literal(0)),
            "or": lambda left, right: choose(
                math.truth(left), math.stored(left) if left.test is None else literal(1), right
            ),
        }
        return operations[operator]

    def _pick(self, comparison: str, left: Value, right: Value) -> Value:
        """Not LEAST or GREATEST, which in most engines skip a NULL."""
        left, right = self.math.stored(left), self.math.stored(right)
        return choose(self.math.compare(comparison, left, right), left, right)
