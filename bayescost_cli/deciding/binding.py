"""A job bound to a table's header: all that can fail before the first row has, and batches can be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.costs.file import CostFile
from bayescost_cli.deciding.advice import BarredActions, LikelihoodSums
from bayescost_cli.deciding.job import LoadedJob
from bayescost_cli.decision.arrays import Indices, Mask, pick
from bayescost_cli.decision.cases import Cases, Scenario
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.decision.rule import expected_costs
from bayescost_cli.errors import Warn
from bayescost_cli.reading.keys import KeyReader
from bayescost_cli.reading.posteriors import Beliefs, PosteriorReader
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

OWN: Variant = (None, None)


@dataclass(frozen=True)
class Reading:
    """One batch, read."""

    rows: Rows
    variants: Mapping[Variant, Cases | None]  # None where a what-if leaves a good row's costs undefined

    @property
    def cases(self) -> Cases:
        cases = self.variants[OWN]
        assert cases is not None
        return cases

    def cases_of(self, scenario: Scenario) -> Cases | None:
        return self.variants[scenario.challenger, scenario.step]


class Binding:
    def __init__(self, job: LoadedJob, truth: Truth, columns: list[str], warn: Warn) -> None:
        self.job = job
        self.header = header = Header(columns)
        analysis = job.options.analysis
        self.costs = CostReader(header, job.costs)
        self.sweep = sweep_steps(header, job.costs, analysis.sweep)
        self._truth = TruthReader(header, truth, analysis.compare)
        roles = {"costs": list(dict.fromkeys(self.costs.columns.values()))}
        roles |= {role: [column] for role, column in self._truth.columns.items()}
        self._by = KeyReader(header, analysis.by, "--by") if analysis.by else None
        roles["by"] = self._by.positions if self._by else []
        taken = {column for columns in roles.values() for column in columns}
        self.posteriors = PosteriorReader(header, job.costs, job.options.scores, job.model, taken, warn)
        self._roles = {self.posteriors.role: self.posteriors.positions} | roles
        if analysis.weight_by_evidence:
            self._roles["evidence"] = self.posteriors.positions
        self.needed = taken | set(self.posteriors.positions)
        self.variants: list[Variant] = [(None, step) for step in (None, *range(len(self.sweep)))]

    def cost_file(self, step: int | None) -> CostFile:
        return self.job.costs if step is None else self.sweep[step].costs.compiled.file

    def column_names(self) -> dict[str, list[str]]:
        names = {role: [self.header.columns[c] for c in columns] for role, columns in self._roles.items()}
        names["by"] = [key.name for key in self._by.keys] if self._by else []
        return {role: columns for role, columns in names.items() if columns}

    def read(self, batch: Batch) -> Reading:
        rows = Rows(batch, self.header.columns)
        facts = self._truth.read(rows)
        beliefs = self.posteriors.read(rows)
        costs = self.costs.read(rows, list(facts.recorded.values()))
        if self._by:
            self._by.check(rows)
        weights = facts.weights
        if self.job.options.analysis.weight_by_evidence and beliefs.log_evidence is not None:
            weights = np.exp(beliefs.log_evidence)

        good = rows.good
        if good is not None:
            costs = costs.select(good)
        posteriors = _keep(beliefs.posteriors, good)
        cases = Cases(
            posteriors,
            costs,
            expected_costs(posteriors, costs),
            _keep(weights, good),
            _keep(facts.labels, good),
            _keep(facts.hidden, good),
            {flag: _keep(actions, good) for flag, actions in facts.recorded.items()},
            *self._groups(rows, good),
        )
        self._watch(rows, beliefs, cases)
        variants: dict[Variant, Cases | None] = {OWN: cases}
        for number, step in enumerate(self.sweep):
            swept = _what_if(step.costs, rows)
            variants[None, number] = (
                None
                if swept is None
                else replace(cases, costs=swept, expected=expected_costs(posteriors, swept))
            )
        return Reading(rows, variants)

    def _groups(self, rows: Rows, good: Mask | None) -> tuple[Indices | None, Sequence[str]]:
        if self._by is None:
            return None, [""]
        groups = self._by.groups(rows, good)
        check_group_count(len(groups.names))
        return groups.positions, groups.names

    def _watch(self, rows: Rows, beliefs: Beliefs, cases: Cases) -> None:
        if (allowed := cases.costs.allowed) is not None:
            for flag, actions in cases.recorded.items():
                rows.sightings[BarredActions(flag)] = int(np.count_nonzero(~pick(allowed, actions)))
        if beliefs.log_likelihoods is not None and len(cases) and self.job.options.truth.weight is None:
            watch = LikelihoodSums(self.job.options.analysis.weight_by_evidence)
            rows.sightings[watch] = np.exp(_keep(beliefs.log_likelihoods, rows.good)).sum(axis=1)


def _what_if(reader: CostReader, rows: Rows) -> CostMatrix | None:
    """Of the good rows. None if these costs would make one of them bad: a what-if drops no row."""
    trial, good = rows.trial(), rows.good
    costs = reader.read(trial)
    if trial.bad is not None and (good is None or (trial.bad & good).any()):
        return None
    return costs if good is None else costs.select(good)


def _keep(values: Column, rows: Mask | None) -> Column:
    return values if values is None or rows is None else values.compress(rows, axis=-1)  # type: ignore[return-value]
