"""A job, and its binding to a table's header: all that can fail before the first row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.costs.file import CostFile
from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.decision.rule import ExpectedCosts, expected_costs
from bayescost_cli.errors import UsageError, Warn
from bayescost_cli.job.options import OnBad, ReportOptions, ScoreOptions, TruthOptions
from bayescost_cli.reading.posteriors import PosteriorReader
from bayescost_cli.reading.row_costs import CostReader
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.stored_model import StoredModel
from bayescost_cli.reading.sweep import SweepValue
from bayescost_cli.reading.truth import Truth, TruthReader
from bayescost_cli.reading.vocabulary import Vocabulary
from bayescost_cli.report.counting import Cases
from bayescost_cli.report.tally import check_group_count
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.header import Header

Column = TypeVar("Column", bound=NDArray[Any] | None)


@dataclass(frozen=True)
class Job:
    costs: CostFile
    scores: ScoreOptions = field(default_factory=ScoreOptions)
    model: StoredModel | None = None
    truth: TruthOptions = field(default_factory=TruthOptions)
    report: ReportOptions = field(default_factory=ReportOptions)
    on_bad: OnBad = OnBad.STOP
    flags: Mapping[str, Any] = field(default_factory=dict)  # as given, for the audit trail

    def __post_init__(self) -> None:
        if self.report.sweep and self.truth.decided is not None:
            raise UsageError("--sweep asks what the rule would decide, and --decided turns the rule off")
        if self.report.weight_by_evidence:
            if self.model or not self.scores.kind.is_likelihood:
                raise UsageError("--weight-by-evidence needs --scores likelihood or log-likelihood")
            if self.truth.weight is not None or self.costs.priors.estimate:
                raise UsageError("--weight-by-evidence goes with neither --weight nor estimated priors")

    def read_truth(self) -> Truth:
        classes, actions = (
            Vocabulary(self.costs.classes, "classes"),
            Vocabulary(self.costs.actions, "actions"),
        )
        return Truth(self.truth, classes, actions, self.costs.observed)


@dataclass(frozen=True)
class Reading:
    """One batch, read. All but `rows` is about its good rows only."""

    rows: Rows
    cases: Cases
    decided: Indices | None
    swept: list[ExpectedCosts | None]  # under each value of the sweep
    log_likelihoods: Floats | None


class Binding:
    def __init__(self, job: Job, truth: Truth, columns: list[str], warn: Warn) -> None:
        self.job = job
        self.header = header = Header(columns)
        self.costs = CostReader(header, job.costs)
        self.sweep = [
            SweepValue(header, job.costs, param, text)
            for param, texts in job.report.sweep.items()
            for text in texts
        ]
        self._actions = truth.actions
        self._truth = TruthReader(header, truth)
        wanted = {"by": job.report.by, "compare": job.report.compare}
        self._own = {
            role: header.find(name, f"--{role}") for role, name in wanted.items() if name is not None
        }
        roles = {"costs": list(dict.fromkeys(self.costs.columns.values()))}
        roles |= {role: [column] for role, column in (self._truth.columns | self._own).items()}
        taken = {column for columns in roles.values() for column in columns}
        self.posteriors = PosteriorReader(header, job.costs, job.scores, job.model, taken, warn)
        self._roles = {self.posteriors.role: self.posteriors.positions} | roles
        if job.report.weight_by_evidence:
            self._roles["evidence"] = self.posteriors.positions
        self.needed = taken | set(self.posteriors.positions)

    def column_names(self) -> dict[str, list[str]]:
        return {
            role: [self.header.columns[c] for c in columns]
            for role, columns in self._roles.items()
            if columns
        }

    def read(self, batch: Batch) -> Reading:
        rows = Rows(batch, self.header.columns)
        known = self._truth.read(rows)
        beliefs = self.posteriors.read(rows)
        current = None
        if "compare" in self._own:
            current = self._actions.read(rows, self._own["compare"], may_be_missing=False)
        costs = self.costs.read(rows, [taken for taken in (known.decided, current) if taken is not None])
        weights = known.weights
        if self.job.report.weight_by_evidence and beliefs.log_evidence is not None:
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
            _keep(known.labels, good),
            _keep(known.hidden, good),
            _keep(current, good),
            *self._groups(rows, good),
        )
        swept = [value.expected(rows, posteriors) for value in self.sweep]
        return Reading(rows, cases, _keep(known.decided, good), swept, _keep(beliefs.log_likelihoods, good))

    def _groups(self, rows: Rows, good: Mask | None) -> tuple[Indices | None, list[str]]:
        if "by" not in self._own:
            return None, [""]
        cells = arrow.trim(rows.text(self._own["by"]))
        names, groups = arrow.distinct(cells if good is None else arrow.select(cells, good))
        check_group_count(len(names))
        return groups.astype(np.intp), names


def _keep(values: Column, rows: Mask | None) -> Column:
    return values if values is None or rows is None else values.compress(rows, axis=-1)  # type: ignore[return-value]
