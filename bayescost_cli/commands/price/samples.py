"""Whether the labelled rows can stand for later ones, as a guarantee needs, as far as that can be seen."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.commands.price.guarantees import Guarantee
from bayescost_cli.commands.price.history import History
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Warn, counted, listed, quoted
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.sample import flattery
from bayescost_cli.report.tally import Sums

_FALSE_ALARMS = 1e-4
_DRAW_AT_RANDOM = "price on rows that were drawn at random, and labelled whatever was decided"


class SampleCheck:
    def __init__(self, job: LoadedJob, asking: Constraint, sums: Sums) -> None:
        self._job, self._asking = job, asking
        self._flattered, self._ties = flattery(sums), Ties.of(sums)

    def check(self, history: History, guarantees: Sequence[Guarantee], warn: Warn) -> None:
        is_mature = history.column(lambda cases: cases.mature, True)
        is_missing = is_mature & (history.labels < 0)
        self._check_hidden(history, is_mature, int(is_missing.sum()), warn)
        if not (is_labelled := history.labels >= 0).any():
            return  # each guarantee will say how many it needs
        if np.ptp(weights := history.weights[is_labelled]) or not weights[0]:
            raise self._biased("the rows have unequal weights", "price on an even sample, without --weight")
        if self._flattered:
            why, _, hint = self._flattered.partition("; judge it")
            raise self._biased(why, f"price{hint}")
        for each in guarantees:
            risks = each.chances.misses.sum(axis=0)
            if is_missing.any() and _differ(risks[is_labelled], risks[is_missing], self._ties.rows):
                why = f"the scores of the {counted(int(is_missing.sum()), 'row')} without a label are unlike "
                raise self._biased(why + "those of the rest", _DRAW_AT_RANDOM, each.constraint)
            self._check_priors(history, each)
        truth = self._job.options.truth
        if truth.label_default is not None and truth.mature is None:
            warn(
                "the guarantee takes every outcome as known, but --label-default also labels any row whose "
                "outcome is still to come; --mature leaves those out"
            )

    def _check_hidden(self, history: History, is_mature: np.ndarray, missing: int, warn: Warn) -> None:
        costs, truth = self._job.costs, self._job.options.truth
        hiding = [
            name for at, name in enumerate(costs.actions) if costs.observed and at not in costs.observed
        ]
        if hidden := int((is_mature & history.column(lambda cases: cases.hidden, False)).sum()):
            raise self._biased(
                f"the action taken hid the outcome of {counted(hidden, 'row')}", _DRAW_AT_RANDOM
            )
        if not hiding or truth.decided is not None:
            return
        hides = f"{listed(hiding, 3)} would hide an outcome"
        if missing or truth.label_default is not None:
            gaps = f"{counted(missing, 'label is', 'labels are')} missing"
            why = f"{hides}, and {gaps if missing else '--label-default would fill it in'}"
            raise self._biased(why, f"{_DRAW_AT_RANDOM}; --decided can show that none was hidden")
        warn(f"{hides}; the guarantee is void if such rows were left out of this history")

    def _check_priors(self, history: History, guarantee: Guarantee) -> None:
        """A rate within one class does not depend on how common the classes are."""
        labels, deploy = history.labels[history.labels >= 0], self._job.costs.priors.deploy
        if deploy is None or len(np.unique(labels[guarantee.seen.counts.any(axis=0)])) <= 1:
            return
        from scipy.stats import binomtest

        for index, name in enumerate(self._job.costs.classes):
            count = int((labels == index).sum())
            if binomtest(
                *(round(n / self._ties.labels) for n in (count, len(labels))), deploy[index]
            ).pvalue < _FALSE_ALARMS / len(deploy):
                why = (
                    f"{count / len(labels):.1%} of the labels are {quoted(name)}, "
                    f"but priors.deploy expects {deploy[index]:.1%} of later rows to be"
                )
                raise self._biased(why, "price on rows that were not resampled", guarantee.constraint)

    def _biased(self, why: str, hint: str, constraint: Constraint | None = None) -> BayescostError:
        return (constraint or self._asking).error(f"a biased sample can give no guarantee: {why}", hint)


def require_usable_labels(job: LoadedJob, asking: Constraint) -> None:
    """What can be refused before any row is read."""
    if job.options.scores.by_action:
        problem = "confidence needs labels that tell what any action would have led to"
        raise asking.error(problem, "where the scores differ by action, they do not: drop confidence")
    if job.options.truth.label is None:
        raise asking.error("confidence needs labelled rows", "name the column of outcomes with --label")
    if job.costs.priors.estimate:
        problem = "confidence holds for one fixed rule, and estimated priors change it in every run"
        raise asking.error(problem, "give priors.deploy as shares, or remove it")


def _differ(first: Floats, second: Floats, ties: float) -> bool:
    from scipy.stats import ks_2samp, kstwobign

    rows = len(first) * len(second) / (len(first) + len(second)) / ties
    return bool(kstwobign.sf(ks_2samp(first, second, method="asymp").statistic * rows**0.5) < _FALSE_ALARMS)
