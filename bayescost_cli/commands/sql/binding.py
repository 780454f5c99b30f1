"""Binds a cost file to a table's columns as `decide` would, and hands the result to `sql`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from bayescost_cli.commands.sql.posteriors import Scores
from bayescost_cli.commands.sql.query import Query
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, listed, quoted
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.formulas import FormulaColumns
from bayescost_cli.inputs.output_columns import DECISION, EXPECTED_COST
from bayescost_cli.inputs.posteriors import score_readers
from bayescost_cli.inputs.priors import log_factors, priors_in_force
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.tables.header import Header

_PRICE_HINT = "bayescost price turns past rows into a cost file with prices, which sql takes"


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
    read = FormulaColumns(
        header, compiled.params, compiled.params.reads_of(compiled.deciding_formulas)
    ).positions
    keys = {name: _price_columns(header, constraint) for name, constraint in costs.constraints.items()}
    taken = [*read.values(), *chain(*keys.values())]
    readers, scored = score_readers(header, costs, options, taken, warn), costs.scored
    for constraint in () if options.by_action else costs.constraints.values():
        constraint.require_action()
    factors = log_factors(priors_in_force(costs, options.kind, warn), scored)

    def scores(by_class: Mapping[int, int]) -> Scores:
        names = [columns[by_class[index]] if index in by_class else None for index in range(len(scored))]
        return Scores(names, options.kind, options.normalize, factors)

    return Query(
        compiled,
        table,
        columns,
        scored,
        [scores(reader.columns.by_class) for reader in readers],
        {name: columns[at] for name, at in read.items()},
        {name: [columns[at] for at in positions] for name, positions in keys.items()},
        added,
    )


def _price_columns(header: Header, constraint: Constraint) -> list[int]:
    keys = constraint.price_keys(lambda name: bool(header.matches(name)))
    return list(dict.fromkeys(header.find(key, f"the prices of {quoted(constraint.name)}") for key in keys))


def _refuse_what_needs_decide(costs: CostFile, options: ScoreOptions) -> None:
    if options.prob_vector is not None:
        raise UsageError("sql cannot read --prob-vector", hint="give each class a column, as in a view")
    if costs.limits:
        actions = listed(costs.actions[action] for action in costs.limits)
        message = f"sql decides each row by itself, so it cannot keep the limits on {actions}"
        raise BayescostError(message, Place(costs.source), _PRICE_HINT)
    for constraint in costs.constraints.values():
        if constraint.price is None:
            raise constraint.error("there is no price, and sql decides each row by itself", _PRICE_HINT)
        if constraint.hard:
            hint = "without hard, the price alone holds the bound on average; or run decide on an export"
            raise constraint.error("hard needs one process that sees every row, which sql is not", hint)
    if costs.priors.estimate:
        hint = "run report on an export, and write the priors that it estimates under deploy"
        raise BayescostError("sql cannot estimate priors", costs.priors.place, hint)
