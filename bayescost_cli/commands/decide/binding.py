"""A job bound to a table's header: all that can fail before the first row has, and batches can be read."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.commands.decide.advice import BarredActions, LikelihoodSums
from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.commands.decide.scorers import bind_scorers
from bayescost_cli.commands.decide.variants import Costing, Reading, Variant, what_if
from bayescost_cli.core.arrays import Floats, Mask, pick
from bayescost_cli.core.errors import Warn
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.inputs.constraints import ConstraintReader
from bayescost_cli.inputs.costs import CostReader, sweep_steps
from bayescost_cli.inputs.keys import KeyReader
from bayescost_cli.inputs.posteriors import RowPosteriors
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.truth import RowTruth, Truth, TruthReader
from bayescost_cli.report.tally import check_group_count
from bayescost_cli.rule.rule import expected_costs
from bayescost_cli.tables.header import Header

Column = TypeVar("Column", bound=NDArray[Any] | None)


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

    def read(self, rows: Rows) -> Reading:
        """Every reader first marks the rows that it cannot use, so that all variants have the same rows."""
        facts = self._truth.read(rows)
        beliefs = {name: scorer.read(rows) for name, scorer in self.scorers.items()}
        if not beliefs:
            beliefs[None] = RowPosteriors(np.broadcast_to(np.nan, (len(self.job.costs.classes), rows.size)))
        costing = Costing.read(self.costs, rows, list(facts.recorded.values()))
        for keys in filter(None, (*self.constraints.values(), self._by)):
            keys.check(rows)

        good = rows.good
        common = self._common(rows, facts, beliefs[None])
        posteriors = {name: _keep(each.posteriors, good) for name, each in beliefs.items()}
        costings = {None: costing.of(good)} | {n: what_if(s.costs, rows) for n, s in enumerate(self.sweep)}
        places = {name: constraint.place(rows) for name, constraint in self.constraints.items()}

        def cases(chances: Floats, costs: Costing | None) -> Cases | None:
            if costs is None:
                return None
            uses = {n: self.constraints[n].use(terms, chances, places[n]) for n, terms in costs.terms.items()}
            return Cases(chances, costs.matrix, expected_costs(chances, costs.matrix), uses=uses, **common)

        reading = Reading(
            rows, {(n, step): cases(posteriors[n], costings[step]) for n, step in self.variants}
        )
        self._watch(rows, beliefs[None], reading.cases)
        return reading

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
            "observed": self.job.costs.observed,
        }
        if self._by is None:
            return common
        groups = self._by.groups(rows, good)
        check_group_count(len(groups.names))
        return common | {"groups": groups.positions, "group_names": groups.names}

    def _watch(self, rows: Rows, beliefs: RowPosteriors, cases: Cases) -> None:
        if (allowed := cases.costs.allowed) is not None:
            for flag, actions in cases.recorded.items():
                rows.sightings[BarredActions(flag)] = int(np.count_nonzero(~pick(allowed, actions)))
        if beliefs.log_likelihoods is not None and len(cases) and self.job.options.truth.weight is None:
            watch = LikelihoodSums(self.job.options.analysis.weight_by_evidence)
            rows.sightings[watch] = np.exp(_keep(beliefs.log_likelihoods, rows.good)).sum(axis=1)


def _keep(values: Column, rows: Mask | None) -> Column:
    return values if values is None or rows is None else values.compress(rows, axis=-1)  # type: ignore[return-value]
