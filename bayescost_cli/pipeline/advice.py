"""Warnings about a run that is valid, but probably not what the user meant."""

from collections import Counter

import numpy as np

from bayescost_cli.decision.posteriors import SUM_TOLERANCE
from bayescost_cli.errors import Warn, quoted
from bayescost_cli.pipeline.job import Binding
from bayescost_cli.pipeline.rows import Rows
from bayescost_cli.report.tally import Sums

_FEWEST_ODD_ROWS = 10


def advise_on_looking_back(binding: Binding, warn: Warn) -> None:
    """For a report alone, whose input may be an earlier run's output."""
    job, header = binding.job, binding.header
    decisions = [
        column for column in header.matches("decision") if column not in binding.needed or job.report.by
    ]
    if job.truth.decided is None and decisions:
        name = header.columns[decisions[0]]
        warn(
            f"the input has a column {quoted(name)}, but this report is on what the rule would decide now; "
            f"to judge the decisions that were taken, pass --decided {name.strip()}"
        )
    scores = [header.columns[column] for column in binding.posteriors.positions]
    is_adjusted = job.model or job.costs.priors.deploy is not None or job.costs.priors.estimate
    if job.truth.decided is not None and is_adjusted and all("posterior_" in name for name in scores):
        warn("if decide wrote the posterior columns, they hold the model and the priors already: now twice")


class Oddities:
    """Counts what the readers found odd, and warns of what holds for most rows."""

    def __init__(self) -> None:
        self._rows = 0
        self._counts = Counter[str]()

    def add(self, rows: Rows) -> None:
        self._rows += rows.size
        self._counts.update({text: int(np.count_nonzero(mask)) for text, mask in rows.oddities.items()})

    def advise(self, warn: Warn) -> None:
        for text, count in self._counts.items():
            if count > max(self._rows / 2, _FEWEST_ODD_ROWS):
                warn(f"in {count:,} of {self._rows:,} rows, {text}")


def advise_on_likelihoods(binding: Binding, sums: Sums, warn: Warn) -> None:
    job = binding.job
    is_unweighted = not job.report.weight_by_evidence and job.truth.weight is None
    if is_unweighted and np.abs(sums.get("likelihoods", np.zeros(1)) - 1).max() <= SUM_TOLERANCE:
        warn(
            "each likelihood column sums to 1; if the rows are all the possible outcomes, "
            "pass --weight-by-evidence to get the Bayes risk"
        )
