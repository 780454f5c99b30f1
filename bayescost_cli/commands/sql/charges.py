"""What the priced constraints add to each action's expected cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Arithmetic, Value, literal
from bayescost_cli.commands.sql.expectations import Expectations
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.nodes import binary, case
from bayescost_cli.commands.sql.texts import by_texts
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.formula.language import Formula
from bayescost_cli.costs.formula.one_for_all import Cells
from bayescost_cli.costs.formula.texts import ANY_OTHER

_ZERO = literal(0)


class Charges:
    """`keys` gives the columns that each constraint's prices go by."""

    def __init__(
        self,
        compiled: CompiledCosts,
        keys: Mapping[str, Sequence[str]],
        expectations: Expectations,
        formulas: Formulas,
        math: Arithmetic,
    ) -> None:
        self._compiled = compiled
        self._expectations = expectations
        self._formulas = formulas
        self._math = math
        self._prices = {name: self._price(c, keys[name]) for name, c in compiled.file.constraints.items()}

    def of(self, action: int) -> list[Value]:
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
        """The linear form: a sum's value, or a mean's `(value − aim) × among`."""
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
        excess = self._math.stored(self._formulas.apply("+", [value, self._formulas.apply("neg", [due])]))
        return self._math.without_rounding(excess, due)

    def _expected(self, cells: Cells, action: int, never_negative: bool = False) -> Value:
        column = self._expectations.column(cells, action)
        for truth, cell in column.items():
            if never_negative and cell.constant is None:
                column[truth] = replace(cell, sql=case((binary(exp.GTE, cell.sql, 0), cell.sql)))
        if not column or len(cells.fixed) == 1:
            return column.get(0, _ZERO)
        return self._math.stored(self._expectations.average(column, action), "use")
