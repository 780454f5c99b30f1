"""Warnings about a run that is valid, but probably not what the user meant."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from bayescost_cli.deciding.binding import Binding
from bayescost_cli.decision.arrays import Mask
from bayescost_cli.decision.posteriors import SUM_TOLERANCE
from bayescost_cli.errors import Warn, counted, quoted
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


class Suspicions:
    """Counts what the readers found odd, and warns of what holds for most rows."""

    def __init__(self) -> None:
        self._rows = 0
        self._counts = Counter[str]()

    def add(self, rows: int, suspicions: Mapping[str, Mask]) -> None:
        self._rows += rows
        self._counts.update({text: int(np.count_nonzero(mask)) for text, mask in suspicions.items()})

    def advise(self, warn: Warn) -> None:
        for text, count in self._counts.items():
            if count > max(self._rows / 2, _FEWEST_ODD_ROWS):
                warn(f"in {count:,} of {self._rows:,} rows, {text}")


def advise_on_broken_bars(sums: Sums, warn: Warn) -> None:
    for flag in ("decided", "compare"):
        if rows := int(sums.get(f"barred_{flag}", 0)):
            warn(
                f"in {counted(rows, 'row')}, --{flag} gives an action that allow bars; it is priced all the "
                "same, and may beat even perfect foresight, which obeys allow"
            )


def advise_on_likelihoods(binding: Binding, sums: Sums, warn: Warn) -> None:
    totals, job = sums.get("likelihoods"), binding.job
    if totals is None or not sums["decisions"].any():
        return
    if not job.report.weight_by_evidence:
        if job.truth.weight is None and np.abs(totals - 1).max() <= SUM_TOLERANCE:
            warn(
                "each likelihood column sums to 1; if the rows are all the possible outcomes, "
                "pass --weight-by-evidence to get the Bayes risk"
            )
    # Densities on an even grid all have the same sum, which need not be 1.
    elif not 0 < totals.max() < np.inf or totals.min() < totals.max() * (1 - 2 * SUM_TOLERANCE):
        warn(
            f"the likelihood columns sum to between {totals.min():.3g} and {totals.max():.3g}, not to 1: the "
            "rows are not all the possible outcomes, and the mean is not the Bayes risk"
        )
