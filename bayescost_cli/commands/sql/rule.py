"""The rule in SQL: expected costs with any charges, their minimum, and the first action that ties."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from bayescost_cli.commands.sql import nodes
from bayescost_cli.commands.sql.arithmetic import absolute, literal
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.nodes import Sql, Value, are_known, case, node, sql
from bayescost_cli.commands.sql.texts import by_texts
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import ANY_OTHER
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.formula.cells import Cells
from bayescost_cli.costs.formula.tree import Formula

ByClass = Mapping[int, Value]


class Expectations:
    """Averages a matrix's cells under each action's posteriors, where a class left out has 0."""

    def __init__(self, posteriors: Sequence[ByClass], formulas: Formulas) -> None:
        self.needed = [next(iter(each.values())).sql for each in posteriors]  # NULL in a bad row
        self.posteriors = posteriors
        self.formulas = formulas
        self._math = formulas.math

    def column(self, cells: Cells, action: int) -> dict[int, Value]:
        """Return an action's cells, without those that are always 0."""
        column = {truth: literal(cell) for truth, cell in enumerate(cells.fixed[:, action].tolist()) if cell}
        for truth in range(len(cells.fixed)):
            if formula := cells.by_row.get((truth, action)):
                column[truth] = self._math.stored(self.formulas.value(formula), "cell")
        return column

    def average(self, column: ByClass, action: int) -> Value:
        # The terms need no bound, since an average is no larger than the largest cell.
        posteriors = self.posteriors[action]
        terms = [
            replace(self._math.multiply(posteriors.get(truth, literal(0)), cell), most=0)
            for truth, cell in column.items()
            if truth in posteriors or cell.constant is None  # an undefined cell still makes a bad row
        ]
        if not terms:
            return Value(nodes.double(literal(0)), 0, 1)
        return replace(self._math.sum(terms), most=max(cell.most for cell in column.values()))


@frozen
class ExpectedCost:
    true: Sql  # without the charges
    value: Sql  # with them; BEYOND where the action is barred
    scale: Sql  # Σ_y p(y|x) |λ[y][a]|, and the size of each charge
    may_be_undefined: bool  # although the posteriors are not


class Rule:
    def __init__(self, expectations: Expectations, keys: Mapping[str, Sequence[str]]) -> None:
        """`keys` has the columns that each constraint's prices go by."""
        self._expectations = expectations
        self._formulas = expectations.formulas
        self._compiled = self._formulas.compiled
        self._math = self._formulas.math
        self._store = self._math.stages.store
        constraints = self._compiled.file.constraints
        self._prices = {name: self._price(each, keys[name]) for name, each in constraints.items()}

    def decide(self) -> tuple[Sql, Sql]:
        """Return the action's name and its expected cost, which are NULL for a bad row."""
        actions = self._compiled.file.actions
        costs = [self._expected_cost(action) for action in range(len(actions))]
        needed = [*self._expectations.needed, *(cost.value for cost in costs if cost.may_be_undefined)]
        least = nodes.extreme(exp.Least, *(cost.value for cost in costs))
        if self._compiled.file.allow:
            least = sql("NULLIF(x, BEYOND)", x=least)
        least = self._store(case((are_known(*dict.fromkeys(needed)), least)), "least")

        least_scale = []
        if any(cost.scale is not cost.value for cost in costs):  # or the least cost has the least scale
            scales = ((sql("a = b", a=cost.value, b=least), cost.scale) for cost in costs)
            least_scale.append(self._store(case(*scales), "scale"))
        ties = (self._is_tie(cost, least, *least_scale) for cost in costs)
        choice = self._store(case(*((tie, exp.Literal.number(n)) for n, tie in enumerate(ties, 1))), "choice")
        return nodes.nth(choice, actions), nodes.nth(choice, [cost.true for cost in costs])

    def _is_tie(self, cost: ExpectedCost, least: Sql, *least_scale: Sql) -> Sql:
        noise = self._math.rounding(cost.scale, *least_scale)
        return sql("a - b <= noise", a=cost.value, b=least, noise=noise)

    def _expected_cost(self, action: int) -> ExpectedCost:
        math, average = self._math, self._expectations.average
        cells = self._expectations.column(self._compiled.cells, action)
        is_plain = all(cell.constant is not None and cell.constant >= 0 for cell in cells.values())
        value, scale = average(cells, action), None
        if not is_plain:
            value = math.stored(value, "sum")
            scale = math.stored(average({t: absolute(cell) for t, cell in cells.items()}, action), "scale")
            value = math.without_rounding(value, scale)
        true: Value | None = None
        if charges := self._charges(action):
            true = math.stored(value, "cost")
            scale = math.stored(math.sum([scale or true, *map(absolute, charges)]), "scale")
            value = math.sum([true, *charges])
        result = value.sql
        if condition := self._compiled.file.allow.get(action):
            is_open = math.truth(self._formulas.value(condition))
            result = case((is_open, result), (nodes.opposite(is_open), nodes.BEYOND))
        result = self._store(result, "cost")
        may_be_undefined = bool(not is_plain or condition or charges)
        return ExpectedCost(node(true or result), result, node(scale or result), may_be_undefined)

    def _charges(self, action: int) -> list[Value]:
        """A credit is negative. A charge is NULL where the row would be bad, were the action open."""
        charges = []
        for name, constraint in self._compiled.file.constraints.items():
            if (use := self._use(constraint, action)).constant != 0:
                charge = self._formulas.apply("*", [self._prices[name], use])
                signed = charge if constraint.is_at_most else self._formulas.apply("neg", [charge])
                charges.append(self._math.stored(signed, "charge"))
        return charges

    def _price(self, constraint: Constraint, columns: Sequence[str]) -> Value:
        assert constraint.price is not None
        if not isinstance(constraint.price, Mapping):
            return literal(constraint.price)
        prices, stages = constraint.prices_by_values(len(columns)), self._math.stages
        return self._math.stored(by_texts(stages, columns, prices, constraint.price[ANY_OTHER]), "price")

    def _use(self, constraint: Constraint, action: int) -> Value:
        """Return the linear form: a sum's value, or a mean's `(value − aim) × among`."""
        terms = self._compiled.terms[constraint.name]
        value = self._expected(terms.value, action)
        if terms.among is None:
            return value
        level = terms.bound if constraint.aim is None else constraint.aim
        aim = self._formulas.value(level) if isinstance(level, Formula) else literal(level)
        among = self._expected(terms.among, action, never_negative=True)
        if among.constant == 0:
            return value
        due = self._math.stored(self._formulas.apply("*", [aim, among]))
        excess = self._math.stored(self._formulas.less(value, due))
        return self._math.without_rounding(excess, due)

    def _expected(self, cells: Cells, action: int, never_negative: bool = False) -> Value:
        column = self._expectations.column(cells, action)
        for truth, cell in column.items():
            if never_negative and cell.constant is None:
                column[truth] = replace(cell, sql=sql("CASE WHEN x >= 0.0 THEN x END", x=cell))
        if not column or not (len(cells.fixed) > 1 or cells.by_outcome):
            return column.get(0, literal(0))
        return self._math.stored(self._expectations.average(column, action), "use")
