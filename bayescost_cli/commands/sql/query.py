"""Binds a cost file to a table's columns as `decide` would, and writes the rule as one SELECT."""

import re
import shlex
import textwrap
from itertools import chain

import numpy as np

from bayescost_cli import __version__
from bayescost_cli.commands.sql.amounts import JoinedRule, Outcomes, can_join_actions
from bayescost_cli.commands.sql.arithmetic import Arithmetic
from bayescost_cli.commands.sql.engines import engine_for
from bayescost_cli.commands.sql.formulas import Formulas
from bayescost_cli.commands.sql.job import SqlJob
from bayescost_cli.commands.sql.nodes import sql
from bayescost_cli.commands.sql.posteriors import Scores, posteriors
from bayescost_cli.commands.sql.rule import ByClass, Expectations, Rule
from bayescost_cli.commands.sql.stages import Stages
from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, listed, quoted
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.doubts import guarantee
from bayescost_cli.inputs.forecasts.columns import ForecastColumns, find_forecast_columns
from bayescost_cli.inputs.formulas import FormulaColumns
from bayescost_cli.inputs.model_scores import class_order
from bayescost_cli.inputs.output_columns import DECISION, EXPECTED_COST
from bayescost_cli.inputs.posteriors import PosteriorReader, log_factors
from bayescost_cli.inputs.scores.options import ScoreOptions, ScoreSearch
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.models.estimator import Calibration
from bayescost_cli.models.model import Calibrator
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.header import Header

_UNSAFE_IN_COMMENT = re.compile(r"[^\w .,:=+/{}-]|(?<={){")  # to engines, drivers, dbt or terminals
_PRICE_HINT = "run bayescost price on past rows, and give sql the cost file that it writes"


def write_query(job: SqlJob, costs: CostFile, warn: Warn) -> str:
    _refuse_what_needs_decide(costs, job.scores)
    model = None if job.model is None else StoredModel.load(job.model)
    header, compiled = Header(job.columns), CompiledCosts(costs)
    added = [job.added.prefix + name for name in (DECISION, EXPECTED_COST)]
    for name in filter(header.has, added):
        hint = "pass --prefix new_ to rename the added columns, or leave it out of --columns"
        raise BayescostError(f"the table already has a column {quoted(name)}", hint=hint)
    reads = compiled.params.reads_of(compiled.deciding_formulas)
    read = FormulaColumns(header, compiled.params, reads).positions
    keys = {name: _price_columns(header, constraint) for name, constraint in costs.constraints.items()}
    math = Arithmetic(Stages(job.table, job.columns, engine_for(job.dialect)))
    formulas = Formulas(compiled, {name: job.columns[at] for name, at in read.items()}, math)
    taken, rule = [*read.values(), *chain(*keys.values())], Rule
    expectations: Expectations
    if costs.is_number:
        forecast = _forecast(job, costs, taken, warn)
        expectations = Outcomes(forecast, job.columns, formulas)
        rule = JoinedRule if math.stages.engine.table_sql and can_join_actions(compiled, forecast) else Rule
    else:
        expectations = Expectations(_posteriors(job, costs, model, taken, math, warn), formulas)
    price_columns = {name: [job.columns[at] for at in keys[name]] for name in keys}
    decision, cost = rule(expectations, price_columns).decide()
    if job.fallback is not None:
        action = costs.grid.actions.index(job.fallback, Place("--fallback"))
        decision = sql("COALESCE(a, b)", a=decision, b=costs.actions[action])
    query = _opening_comment(job, model) + math.stages.select(dict(zip(added, (decision, cost), strict=True)))
    math.stages.engine.check(query)
    return query


def _opening_comment(job: SqlJob, model: StoredModel | None) -> str:
    given = {name: value for name, value in flags.recorded(job).items() if name not in ("job", "output")}
    command = shlex.join(_UNSAFE_IN_COMMENT.sub("_", word) for word in flags.words(given))
    lines = [f"Written by bayescost {__version__}. Rather than edit it, change the costs and write it anew."]
    lines += textwrap.wrap(
        f"From: bayescost sql {command}", 100, break_long_words=False, break_on_hyphens=False
    )
    if model:
        lines.append(f"The model's SHA-256 is {model.sha256}.")
    return "/* " + "\n   ".join(lines) + "\n*/\n"


def _posteriors(
    job: SqlJob, costs: CostFile, model: StoredModel | None, taken: list[int], math: Arithmetic, warn: Warn
) -> list[ByClass]:
    """Return each action's posteriors. The columns in `taken` are not scores."""
    calibration, classes = None, costs.scored
    if model:
        calibration = _calibration(model, job.scores)
        # A calibrator has the scores in its own order of classes.
        classes = [classes[at] for at in np.argsort(class_order(model, costs))]
    reader = PosteriorReader(ScoreSearch(Header(job.columns), costs, job.scores, taken, warn), model)
    _check_constraints(job, costs, reader.origin, reader.by_action)
    factors = log_factors(reader.priors, classes)
    each: list[ByClass] = []
    for scores in reader.scores:
        names = {index: job.columns[at] for index, at in scores.columns.by_class.items()}
        columns = [names.get(index) for index in range(len(classes))]
        found = posteriors(Scores(columns, scores.kind, scores.options.normalize, factors, calibration), math)
        each.append(dict(zip(classes, found, strict=True)))
    return each * (len(costs.actions) // len(each))


def _forecast(job: SqlJob, costs: CostFile, taken: list[int], warn: Warn) -> ForecastColumns:
    if job.model is not None or job.scores.scores is ScoreKind.QUANTILES:
        given = "--scores quantiles" if job.model is None else "a --model"
        raise UsageError(f"sql takes means, uplifts and samples, but not {given}", hint="use decide")
    found = find_forecast_columns(ScoreSearch(Header(job.columns), costs, job.scores, taken, warn))
    if found.are_lists:
        raise UsageError("sql cannot read a list of samples", hint="give each a column, as in a view")
    origin = [job.columns[at] for at in chain(*found.by_action)]
    _check_constraints(job, costs, origin, by_action=len(found.by_action) > 1)
    return found


def _check_constraints(job: SqlJob, costs: CostFile, origin: list[str], by_action: bool) -> None:
    guarantee.DOUBT.stop(guarantee.other_scores(costs, origin), job.trust)
    for constraint in () if by_action else costs.constraints.values():
        constraint.require_action()


def _calibration(stored: StoredModel, options: ScoreOptions) -> Calibration:
    if not isinstance(stored.model, Calibrator):
        message = f"{stored.source} is a model of features, and sql takes only a --model from calibrate"
        raise UsageError(message, hint="store its posteriors with decide --add posteriors")
    if stored.model.vector is not None and not options.names_columns:
        message = f"{stored.source} reads the vector {quoted(stored.model.vector)}, which sql cannot"
        raise UsageError(message, hint="give each class a column, as in a view, and name them with --prob")
    return stored.model.calibration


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
