"""Binds a cost file to a table's columns as `decide` would, and writes the rule as one SELECT."""

from itertools import chain

from bayescost_cli.commands.sql.arithmetic import Arithmetic
from bayescost_cli.commands.sql.engines import engine_for
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.job import SqlJob
from bayescost_cli.commands.sql.posteriors import Scores, posteriors
from bayescost_cli.commands.sql.rule import ByClass, Charges, Expectations, Rule
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, listed, quoted
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.formulas import FormulaColumns
from bayescost_cli.inputs.output_columns import DECISION, EXPECTED_COST
from bayescost_cli.inputs.posteriors import log_factors, priors_in_force, score_readers
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.tables.header import Header

_PRICE_HINT = "bayescost price turns past rows into a cost file with prices, which sql takes"


def write_query(job: SqlJob, costs: CostFile, warn: Warn) -> str:
    _refuse_what_needs_decide(costs, job.scores)
    header, compiled = Header(job.columns), CompiledCosts(costs)
    added = _added_names(header, job.added.prefix)
    reads = compiled.params.reads_of(compiled.deciding_formulas)
    read = FormulaColumns(header, compiled.params, reads).positions
    keys = {name: _price_columns(header, constraint) for name, constraint in costs.constraints.items()}
    math = Arithmetic(Stages(job.table, job.columns, engine_for(job.dialect)))
    formulas = Formulas(compiled, {name: job.columns[at] for name, at in read.items()}, math)
    by_action = _posteriors(job, costs, [*read.values(), *chain(*keys.values())], math, warn)
    expectations = Expectations(by_action, formulas)
    charges = Charges(expectations, {name: [job.columns[at] for at in keys[name]] for name in keys})
    return math.stages.select(dict(zip(added, Rule(expectations, charges).decide(), strict=True)))


def _posteriors(
    job: SqlJob, costs: CostFile, taken: list[int], math: Arithmetic, warn: Warn
) -> list[ByClass]:
    """Return each action's posteriors. The columns in `taken` are not scores."""
    options, scored = job.scores, costs.scored
    readers = score_readers(Header(job.columns), costs, options, taken, warn)
    if not options.by_action:
        for constraint in costs.constraints.values():
            constraint.require_action()
    factors = log_factors(priors_in_force(costs, options.kind, warn), scored)
    each: list[ByClass] = []
    for reader in readers:
        names = {index: job.columns[at] for index, at in reader.columns.by_class.items()}
        scores = Scores(
            [names.get(index) for index in range(len(scored))], options.kind, options.normalize, factors
        )
        each.append(dict(zip(scored, posteriors(scores, math), strict=True)))
    return each * (len(costs.actions) // len(each))


def _added_names(header: Header, prefix: str) -> list[str]:
    names = [prefix + DECISION, prefix + EXPECTED_COST]
    for name in names:
        if header.has(name):
            hint = "pass --prefix new_ to rename the added columns, or leave it out of --columns"
            raise BayescostError(f"the table already has a column {quoted(name)}", hint=hint)
    return names


def _price_columns(header: Header, constraint: Constraint) -> list[int]:
    keys = constraint.price_keys(header.has)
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
