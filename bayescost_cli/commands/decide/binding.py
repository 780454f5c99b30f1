"""A job bound to a table's header, which turns each batch of rows into cases to decide."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.commands.decide.advice import BarredActions, LikelihoodSums
from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.core.errors import UsageError, Warn
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.amounts import Forecast
from bayescost_cli.inputs.buckets import BucketReader
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.inputs.constraints import ConstraintReader
from bayescost_cli.inputs.costs import CostReader, sweep_steps
from bayescost_cli.inputs.doubts import costs as leaks
from bayescost_cli.inputs.doubts import guarantee
from bayescost_cli.inputs.doubts.scores import DOUBT as SCORES
from bayescost_cli.inputs.doubts.scores import ReportedReversed, Reversed
from bayescost_cli.inputs.keys import KeyReader
from bayescost_cli.inputs.posteriors import PosteriorReader, RowPosteriors, Scorer
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.columns import NoScoresError
from bayescost_cli.inputs.scores.options import ScoreOptions, ScoreSearch
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.inputs.truth import RowTruth, Truth, TruthReader
from bayescost_cli.optimize.usage import Terms
from bayescost_cli.report.buckets import choose_way
from bayescost_cli.report.tally import Tally, check_group_count
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import expected_costs
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import Table

if TYPE_CHECKING:
    from bayescost_cli.commands.decide.state.replays import Replays

Column = TypeVar("Column", bound=NDArray[Any] | None)

Scorers = dict[str | None, Scorer]
"""By the challenger's name as it was typed. The job's own come first, under None."""

Variant = tuple[str | None, int | None]
"""A scenario's challenger and step: whose scores, under which costs."""


@frozen
class BatchCases:
    """A batch's good rows, under each of the scores and costs that the run's scenarios need."""

    rows: Rows
    variants: Mapping[Variant, Cases | None]  # None where a what-if leaves a good row's costs undefined
    replays: "Replays | None" = None

    @property
    def cases(self) -> Cases:
        return self.cases_by(None)

    def cases_by(self, challenger: str | None) -> Cases:
        """Under the cost file's own costs."""
        cases = self.variants[challenger, None]
        assert cases is not None
        return cases


class EvaluatedCosts(NamedTuple):
    """What one cost file's formulas come to on a batch."""

    matrix: CostMatrix
    terms: Mapping[str, Terms]

    @staticmethod
    def read(
        reader: CostReader, rows: Rows, forecast: Forecast | None, taken: Sequence[Indices] = ()
    ) -> "EvaluatedCosts":
        return EvaluatedCosts(reader.read(rows, taken, forecast), reader.terms(rows, taken, forecast))

    def of(self, good: Mask | None) -> "EvaluatedCosts":
        if good is None:
            return self
        terms = {name: each.select(good) for name, each in self.terms.items()}
        return EvaluatedCosts(self.matrix.select(good), terms)


class Binding:
    """Making one raises every error that the header alone can show."""

    def __init__(self, job: LoadedJob, truth: Truth, columns: list[str], warn: Warn) -> None:
        self.job = job
        self.truth = truth
        self.header = header = Header(columns)
        options, analysis = job.options, job.options.analysis
        self.costs = CostReader(header, job.costs)
        self.sweep = sweep_steps(header, job.costs, analysis.sweep)
        self._truth = TruthReader(header, truth, analysis.compare)
        roles = {"costs": list(dict.fromkeys(self.costs.columns.values()))}
        self.constraints = {
            name: ConstraintReader(header, each) for name, each in job.costs.constraints.items()
        }
        roles["per"] = list(dict.fromkeys(c for each in self.constraints.values() for c in each.positions))
        roles |= self._truth.roles
        self._by = KeyReader(header, analysis.by, "--by") if analysis.by else None
        roles["by"] = self._by.positions if self._by else []
        self.buckets = BucketReader(header, options.group, options.truth, id_names_rows=bool(options.state))
        roles["group"] = [] if options.group is None else self.buckets.positions
        self._taken = taken = {column for columns in roles.values() for column in columns}
        self.scorers = _bind_scorers(header, job, taken, warn)
        if own := self.scorers.get(None):
            roles = {own.role: own.positions} | roles
            roles["evidence"] = own.positions if analysis.weight_by_evidence else []
            if options.truth.decided is None:
                guarantee.DOUBT.stop(guarantee.other_scores(job.costs, own.origin), options.trust)
        # A report on past decisions applies the rule only to an experiment.
        self.has_rule = bool(own) and (options.truth.decided is None or options.truth.propensity is not None)
        if self.has_rule:
            label = self._truth.columns.get("label")
            leaks.DOUBT.stop(leaks.reads_the_label(self.costs, label), options.trust)
        self.row_id = self._truth.columns.get("id")  # under which no row may come twice
        self.only_reports = False  # then reversed scores are a finding, and no reason to stop
        roles["versus"] = [c for name in analysis.versus for c in self.scorers[name].positions]
        self._roles = roles
        self.needed = taken | {column for scorer in self.scorers.values() for column in scorer.positions}
        self.needed.update(self.buckets.positions)
        steps = (None, *range(len(self.sweep)))
        self.variants: list[Variant] = [(name, step) for name in self.scorers or [None] for step in steps]

    def inspect(self, table: Table) -> None:
        """Check what the open table says of its scores, which may take a look at its first rows."""
        for scorer in self.scorers.values():
            self.needed |= scorer.inspect(table, self.job.options.trust)

    def for_other_rows(self, table: Table) -> "Binding":
        """Copy it for a table with the same header, without compiling the costs again."""
        other = copy(self)
        other.needed = set(self.needed)
        other.scorers = _bind_scorers(self.header, self.job, self._taken, lambda _: None)
        other.inspect(table)
        return other

    def settle_groups(self, tally: Tally) -> None:
        """Choose which column, if any, ties the rows together, now that all of them are counted."""
        columns = [keys[0].column for keys in self.buckets.ways]
        id_way = columns.index(own) if (own := self._truth.columns.get("id")) in columns else None
        if (way := choose_way(tally, self.job.options.group is not None, id_way)) is not None:
            self._roles["group"] = [key.column for key in self.buckets.ways[way]]

    def column_names(self) -> dict[str, list[str]]:
        names = {role: [self.header.columns[c] for c in columns] for role, columns in self._roles.items()}
        names["by"] = [key.name for key in self._by.keys] if self._by else []
        return {role: columns for role, columns in names.items() if columns}

    def read(self, rows: Rows) -> BatchCases:
        """Every reader first marks the rows that it cannot use, so that all variants have the same rows."""
        facts = self._truth.read(rows)
        scored = {name: scorer.read(rows, facts.amounts) for name, scorer in self.scorers.items()}
        if not scored:
            scored[None] = RowPosteriors.unknown(len(self.job.costs.classes), rows.size, facts.amounts)
        # All scores of classes share their costs, but each forecast has outcomes of its own.
        evaluated = {
            forecast: EvaluatedCosts.read(self.costs, rows, forecast, list(facts.recorded.values()))
            for forecast in dict.fromkeys(each.forecast for each in scored.values())
        }
        for keys in filter(None, (*self.constraints.values(), self._by, self.buckets)):
            keys.check(rows)

        good = rows.good
        common = self._common(rows, facts, scored[None])
        posteriors = {name: _keep(each.posteriors, good) for name, each in scored.items()}
        by_step = {
            forecast: {None: own.of(good)}
            | {n: _what_if(s.costs, rows, forecast) for n, s in enumerate(self.sweep)}
            for forecast, own in evaluated.items()
        }
        places = {name: constraint.place(rows) for name, constraint in self.constraints.items()}

        def cases(chances: Floats, costs: EvaluatedCosts | None) -> Cases | None:
            if costs is None:
                return None
            uses = {n: self.constraints[n].use(terms, chances, places[n]) for n, terms in costs.terms.items()}
            return Cases(chances, costs.matrix, expected_costs(chances, costs.matrix), uses=uses, **common)

        variants = {(n, s): cases(posteriors[n], by_step[scored[n].forecast][s]) for n, s in self.variants}
        batch = BatchCases(rows, variants)
        self._show_doubts(rows, facts.labels, scored[None], batch.cases)
        return batch

    def _show_doubts(self, rows: Rows, labels: Indices | None, scored: RowPosteriors, cases: Cases) -> None:
        options, own = self.job.options, self.scorers.get(None)
        if own and own.tails and self.has_rule:
            own.tails.show_costs(rows, cases)
        if (allowed := cases.costs.allowed) is not None:
            for flag, actions in cases.recorded.items():
                rows.show(BarredActions(flag), ~pick(allowed, actions))
        if scored.log_likelihoods is not None and options.truth.weight is None:
            rows.show(LikelihoodSums(options.analysis.weight_by_evidence), scored.log_likelihoods)
        if labels is None or not own or self.job.costs.is_number:
            return
        if not own.by_action and SCORES.name not in options.trust:
            check = ReportedReversed if self.only_reports else Reversed
            rows.show(check(self.job.costs.classes, own.other_way_round), scored.posteriors, labels)
        if self.has_rule:
            leaks.show_columns(self.costs, rows, labels, scored.posteriors)

    def _common(self, rows: Rows, facts: RowTruth, own: RowPosteriors) -> dict[str, Any]:
        """The fields of `Cases` that depend on neither the scores nor the costs."""
        good, weights = rows.good, facts.weights
        if self.job.options.analysis.weight_by_evidence and own.log_evidence is not None:
            weights = np.exp(own.log_evidence)
        common = {
            "weights": _keep(weights, good),
            "labels": _keep(facts.labels, good),
            "hidden": _keep(facts.hidden, good),
            "mature": _keep(facts.mature, good),
            "propensities": _keep(facts.propensities, good),
            "recorded": {flag: _keep(actions, good) for flag, actions in facts.recorded.items()},
            "buckets": self.buckets.read(rows),
            "observed": self.job.costs.observed,
            "unscored": self.job.costs.unscored,
        }
        if self._by is None:
            return common
        groups = self._by.groups(rows, good)
        check_group_count(len(groups.names))
        return common | {"groups": groups.positions, "group_names": groups.names}


def _keep(values: Column, rows: Mask | None) -> Column:
    return values if values is None or rows is None else values.compress(rows, axis=-1)  # type: ignore[return-value]


def _what_if(reader: CostReader, rows: Rows, forecast: Forecast | None) -> EvaluatedCosts | None:
    """Of the good rows. None if these costs would make one of them bad: a what-if drops no row."""
    trial, good = rows.trial(), rows.good
    evaluated = EvaluatedCosts.read(reader, trial, forecast)
    is_spoilt = trial.bad is not None and (good is None or (trial.bad & good).any())
    return None if is_spoilt else evaluated.of(good)


def _bind_scorers(header: Header, job: LoadedJob, taken: Collection[int], warn: Warn) -> Scorers:
    """`taken` are the columns that the job reads for other purposes."""
    options, costs = job.options.scores, job.costs
    reader: Callable[[ScoreSearch, StoredModel | None], Scorer] = PosteriorReader
    if costs.is_number:
        from bayescost_cli.inputs.forecasts.reader import forecaster as reader
    challengers: Scorers = {}
    for text in job.options.analysis.versus:
        search = ScoreSearch(header, costs, options.for_challenger(text, costs.is_number), taken, warn)
        challengers[text] = reader(search, None)
    for name, stored in job.challenger_models.items():
        from bayescost_cli.models.model import Calibrator

        shared = options if isinstance(stored.model, Calibrator) else ScoreOptions()
        challengers[name] = reader(ScoreSearch(header, costs, shared, taken, warn), stored)
    theirs = {c for text in job.options.analysis.versus for c in challengers[text].positions}
    try:
        own = reader(ScoreSearch(header, costs, options, {*taken, *theirs}, warn), job.model)
    except NoScoresError:
        if job.options.truth.propensity is None or challengers:
            raise
        return {}  # an experiment can be judged without any
    scorers = {None: own} | challengers
    if not own.by_action:
        for constraint in costs.constraints.values():
            constraint.require_action()
    truth = job.options.truth
    if truth.label is not None and truth.decided is None and any(s.by_action for s in scorers.values()):
        message = "the posteriors differ by action, so a label tells only of the action that was taken"
        raise UsageError(message, hint="give report the log with --decided and --propensity, or drop --label")
    return scorers
