"""A job bound to a table's header: all that can fail before the first row has, and batches can be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.costs.file import CostFile
from bayescost_cli.deciding.advice import BarredActions, LikelihoodSums
from bayescost_cli.deciding.job import LoadedJob
from bayescost_cli.deciding.scorers import bind_scorers
from bayescost_cli.decision.arrays import Floats, Indices, Mask, pick
from bayescost_cli.decision.cases import Cases, Scenario
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.decision.rule import expected_costs
from bayescost_cli.decision.usage import Terms, Use
from bayescost_cli.errors import Warn
from bayescost_cli.reading.constraints import ConstraintReader
from bayescost_cli.reading.keys import KeyReader
from bayescost_cli.reading.posteriors import Beliefs
from bayescost_cli.reading.row_costs import CostReader
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.sweep import sweep_steps
from bayescost_cli.reading.truth import Truth, TruthReader
from bayescost_cli.report.tally import check_group_count
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.header import Header

Column = TypeVar("Column", bound=NDArray[Any] | None)

Variant = tuple[str | None, int | None]
"""A scenario's challenger and step: whose scores, under which costs."""


@dataclass(frozen=True)
class Reading:
    """One batch, read."""

    rows: Rows
    variants: Mapping[Variant, Cases | None]  # None where a what-if leaves a good row's costs undefined

    @property
    def cases(self) -> Cases:
        return self.cases_by(None)

    def cases_by(self, challenger: str | None) -> Cases:
        """Under the cost file's own costs."""
        cases = self.variants[challenger, None]
        assert cases is not None
        return cases

    def cases_of(self, scenario: Scenario) -> Cases | None:
        return self.variants[scenario.challenger, scenario.step]


class Binding:
    def __init__(self, job: LoadedJob, truth: Truth, columns: list[str], warn: Warn) -> None:
        self.job = job
        self.truth = truth
        self.header = header = Header(columns)
        analysis = job.options.analysis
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
        taken = {column for columns in roles.values() for column in columns}
        self.scorers = bind_scorers(header, job, taken, warn)
        if own := self.scorers.get(None):
            roles = {own.role: own.positions} | roles
            roles["evidence"] = own.positions if analysis.weight_by_evidence else []
        roles["versus"] = [c for name in analysis.versus for c in self.scorers[name].positions]
        self._roles = roles
        self.needed = taken | {column for scorer in self.scorers.values() for column in scorer.positions}
        steps = (None, *range(len(self.sweep)))
        self.variants: list[Variant] = [(name, step) for name in self.scorers or [None] for step in steps]

    def cost_file(self, step: int | None) -> CostFile:
        return self.job.costs if step is None else self.sweep[step].costs.compiled.file

    def column_names(self) -> dict[str, list[str]]:
        names = {role: [self.header.columns[c] for c in columns] for role, columns in self._roles.items()}
        names["by"] = [key.name for key in self._by.keys] if self._by else []
        return {role: columns for role, columns in names.items() if columns}

    def read(self, batch: Batch) -> Reading:
        rows = Rows(batch, self.header.columns)
        facts = self._truth.read(rows)
        beliefs = {name: scorer.read(rows) for name, scorer in self.scorers.items()}
        own = beliefs.setdefault(
            None, Beliefs(np.broadcast_to(np.nan, (len(self.job.costs.classes), rows.size)))
        )
        costing = _Costing.read(self.costs, rows, list(facts.recorded.values()))
        for constraint in self.constraints.values():
            constraint.check(rows)
        if self._by:
            self._by.check(rows)
        weights = facts.weights
        if self.job.options.analysis.weight_by_evidence and own.log_evidence is not None:
            weights = np.exp(own.log_evidence)

        good = rows.good
        chances, costs = _keep(own.posteriors, good), costing.of(good)
        groups = self._by.groups(rows, good) if self._by else None
        check_group_count(len(groups.names) if groups else 1)
        places = {name: constraint.place(rows) for name, constraint in self.constraints.items()}

        def uses(chances: Floats, costs: _Costing) -> dict[str, Use]:
            return {n: self.constraints[n].use(terms, chances, places[n]) for n, terms in costs.terms.items()}

        cases = Cases(
            chances,
            costs.matrix,
            expected_costs(chances, costs.matrix),
            _keep(weights, good),
            _keep(facts.labels, good),
            _keep(facts.hidden, good),
            {flag: _keep(actions, good) for flag, actions in facts.recorded.items()},
            groups.positions if groups else None,
            groups.names if groups else [""],
            _keep(facts.mature, good),
            _keep(facts.propensities, good),
            uses(chances, costs),
            self.job.costs.observed,
        )
        self._watch(rows, own, cases)
        posteriors = {
            name: _keep(each.posteriors, good) if name else chances for name, each in beliefs.items()
        }
        costings = {None: costs} | {n: _what_if(step.costs, rows) for n, step in enumerate(self.sweep)}

        def varied(chances: Floats, costs: _Costing | None) -> Cases | None:
            if costs is None:
                return None
            expected = expected_costs(chances, costs.matrix)
            return replace(
                cases, posteriors=chances, costs=costs.matrix, expected=expected, uses=uses(chances, costs)
            )

        others = {(name, step): varied(posteriors[name], costings[step]) for name, step in self.variants[1:]}
        return Reading(rows, {self.variants[0]: cases} | others)

    def _watch(self, rows: Rows, beliefs: Beliefs, cases: Cases) -> None:
        if (allowed := cases.costs.allowed) is not None:
            for flag, actions in cases.recorded.items():
                rows.sightings[BarredActions(flag)] = int(np.count_nonzero(~pick(allowed, actions)))
        if beliefs.log_likelihoods is not None and len(cases) and self.job.options.truth.weight is None:
            watch = LikelihoodSums(self.job.options.analysis.weight_by_evidence)
            rows.sightings[watch] = np.exp(_keep(beliefs.log_likelihoods, rows.good)).sum(axis=1)


class _Costing(NamedTuple):
    """What one cost file's formulas come to on a batch."""

    matrix: CostMatrix
    terms: Mapping[str, Terms]

    @staticmethod
    def read(reader: CostReader, rows: Rows, taken: Sequence[Indices] = ()) -> "_Costing":
        return _Costing(reader.read(rows, taken), reader.terms(rows, taken))

    def of(self, good: Mask | None) -> "_Costing":
        if good is None:
            return self
        return _Costing(self.matrix.select(good), {name: t.select(good) for name, t in self.terms.items()})


def _what_if(reader: CostReader, rows: Rows) -> _Costing | None:
    """Of the good rows. None if these costs would make one of them bad: a what-if drops no row."""
    trial, good = rows.trial(), rows.good
    costing = _Costing.read(reader, trial)
    return None if trial.bad is not None and (good is None or (trial.bad & good).any()) else costing.of(good)


def _keep(values: Column, rows: Mask | None) -> Column:
    return values if values is None or rows is None else values.compress(rows, axis=-1)  # type: ignore[return-value]
