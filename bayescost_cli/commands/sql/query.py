"""The whole rule as one SELECT."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import ErrorLevel

from bayescost_cli.commands.sql.arithmetic import Arithmetic
from bayescost_cli.commands.sql.charges import Charges
from bayescost_cli.commands.sql.engines import engine_for
from bayescost_cli.commands.sql.expectations import Expectations
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.posteriors import Scores, posteriors
from bayescost_cli.commands.sql.rule import Rule
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.costs.compiled import CompiledCosts


@dataclass(frozen=True)
class Query:
    compiled: CompiledCosts
    table: str
    columns: Sequence[str]
    scored: Sequence[int]  # the classes that the scores are of
    scores: Sequence[Scores]  # one, or one for each action
    formula_columns: Mapping[str, str]  # the table's name for each column that a formula reads
    price_columns: Mapping[str, Sequence[str]]  # by constraint: the columns that its prices go by
    added: Sequence[str]  # the names of the decision and of its expected cost

    def sql(self, dialect: str) -> str:
        engine = engine_for(dialect)
        stages = Stages(self.table, self.columns, engine)
        math = Arithmetic(stages)
        formulas = Formulas(self.compiled, self.formula_columns, math)
        each = [dict(zip(self.scored, posteriors(scores, math), strict=True)) for scores in self.scores]
        by_action = each * (len(self.compiled.file.actions) // len(each))
        expectations = Expectations(by_action, formulas, math)
        charges = Charges(self.compiled, self.price_columns, expectations, formulas, math)
        results = Rule(self.compiled, expectations, charges, formulas, math).decide()
        select = stages.select(dict(zip(self.added, results, strict=True)))
        text = select.sql(engine.dialect, pretty=True, max_text_width=110, unsupported_level=ErrorLevel.RAISE)
        if engine.expands_variables and "${" in text:
            message = f'a name or text holds "${{", which {engine.dialect} would replace with a variable'
            raise BayescostError(message, hint="rename it")
        return text
