"""Warnings about a run that is valid, but probably not what the user meant."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import Warn, counted, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.doubts.doubt import Check, Evidence
from bayescost_cli.inputs.doubts.scores import DOUBT, shifted_twice
from bayescost_cli.inputs.output_columns import earlier_decisions
from bayescost_cli.rule.posteriors import SUM_TOLERANCE
from bayescost_cli.tables.header import Header


def advise_on_looking_back(
    job: LoadedJob, header: Header, compared: Collection[str], scores: Collection[str], warn: Warn
) -> None:
    """For a report alone, whose input may be an earlier run's output. The collections hold column names."""
    decided = job.options.truth.decided
    unused = [name for c in earlier_decisions(header) if (name := header.columns[c]) not in compared]
    if decided is None and unused:
        warn(
            f"the input has a column {quoted(unused[0])}, but this report is on what the rule would decide "
            f"now; to judge the decisions that were taken, pass --decided {unused[0].strip()}"
        )
    if decided is not None and job.costs.priors.has_deploy and earlier_decisions(header):
        DOUBT.stop(shifted_twice(scores), job.options.trust)


def advise_on_default_labels(job: LoadedJob, warn: Warn) -> None:
    truth, observed = job.options.truth, job.costs.observed
    if truth.label_default is None or truth.decided is not None or job.options.analysis.compare is not None:
        return
    if hiding := [name for at, name in enumerate(job.costs.actions) if observed and at not in observed]:
        warn(
            f"--label-default also labels the rows that got {listed(hiding, 3)}, if there are any, whose "
            "outcome nobody saw; name the column of the actions taken with --decided or --compare"
        )


@frozen
class BarredActions(Check):
    """Sees how many rows a column of decisions gives an action that `allow` bars."""

    takes_whole_blocks = True
    flag: str

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        if not seen[0]:
            return None
        return Evidence(
            f"in {counted(seen[0], 'row')}, --{self.flag} gives an action that allow bars; it is priced "
            "all the same, and may beat even perfect foresight, which obeys allow"
        )


@frozen
class LikelihoodSums(Check):
    """Sees each class's sum of likelihoods."""

    weighs_by_evidence: bool

    def add(self, seen: Any, *logs: Any) -> Any:
        return seen + np.exp(logs[0]).sum(axis=1)

    def weigh(self, seen: Floats, rows: int, is_whole: bool) -> Evidence | None:
        if not self.weighs_by_evidence:
            if np.abs(seen - 1).max() > SUM_TOLERANCE:
                return None
            return Evidence(
                "each likelihood column sums to 1; if the rows are all the possible outcomes, "
                "pass --weight-by-evidence to get the Bayes risk"
            )
        # Densities on an even grid all have the same sum, which need not be 1.
        if 0 < seen.max() < np.inf and seen.min() >= seen.max() * (1 - 2 * SUM_TOLERANCE):
            return None
        return Evidence(
            f"the likelihood columns sum to between {seen.min():.3g} and {seen.max():.3g}, not to 1: the "
            "rows are not all the possible outcomes, and the mean is not the Bayes risk"
        )
