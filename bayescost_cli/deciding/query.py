"""Binds a cost file to a table's columns as `decide` would, and hands the result to `sql`."""

from collections import Counter
from collections.abc import Sequence

from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import CostFile
from bayescost_cli.errors import BayescostError, Place, UsageError, Warn, listed, quoted
from bayescost_cli.job.output_columns import DECISION, EXPECTED_COST
from bayescost_cli.job.score_options import ScoreOptions
from bayescost_cli.reading.formulas import FormulaColumns
from bayescost_cli.reading.priors import log_factors, priors_in_force
from bayescost_cli.reading.scores import ScoreReader
from bayescost_cli.sql.posteriors import Scores
from bayescost_cli.sql.query import Query
from bayescost_cli.tables.header import Header


def bind_query(
    costs: CostFile, options: ScoreOptions, table: str, columns: Sequence[str], prefix: str, warn: Warn
) -> Query:
    _refuse_what_needs_decide(costs, options)
    if not all(columns):
        raise UsageError("--columns lists an empty name", hint="write it as in id,p_ok,p_fraud")
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise UsageError(f"--columns lists {quoted(twice[0])} twice")
    header, compiled = Header(columns), CompiledCosts(costs)
    added = [prefix + DECISION, prefix + EXPECTED_COST]
    for name in added:
        if header.matches(name):
            hint = "pass --prefix new_ to rename the added columns, or leave it out of --columns"
            raise BayescostError(f"the table already has a column {quoted(name)}", hint=hint)
    read = FormulaColumns(header, compiled.params, compiled.params.reads_of(compiled.cost_formulas)).positions
    by_class = ScoreReader(header, costs.classes, options, read.values(), warn).columns.by_class
    scores = Scores(
        [columns[by_class[index]] if index in by_class else None for index in range(len(costs.classes))],
        options.kind,
        options.normalize,
        log_factors(priors_in_force(costs, options.kind, warn)),
    )
    return Query(compiled, table, columns, scores, {name: columns[at] for name, at in read.items()}, added)


def _refuse_what_needs_decide(costs: CostFile, options: ScoreOptions) -> None:
    if options.prob_vector is not None:
        raise UsageError("sql cannot read --prob-vector", hint="give each class a column, as in a view")
    if costs.limits:
        actions = listed(costs.actions[action] for action in costs.limits)
        message = f"sql decides each row by itself, so it cannot keep the limits on {actions}"
        raise BayescostError(message, Place(costs.source), "remove limits, or run decide on an export")
    for constraint in costs.constraints.values():
        raise constraint.error("sql cannot keep the bound")
    if costs.priors.estimate:
        hint = "run report on an export, and write the priors that it estimates under deploy"
        raise BayescostError("sql cannot estimate priors", costs.priors.place, hint)
