"""Whether the labelled rows can stand for later ones, as a guarantee needs, as far as that can be seen."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.commands.price.guarantees import Guarantee
from bayescost_cli.commands.price.history import History
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, Warn, counted, listed, quoted
from bayescost_cli.core.tails import binomial_tail
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.report.buckets import Ties
from bayescost_cli.report.sample import flattery
from bayescost_cli.report.tally import Sums

_FALSE_ALARMS = 1e-4
_DRAW_AT_RANDOM = "price on rows that were drawn at random, and labelled whatever was decided"


def check_sample(
    job: LoadedJob, history: History, guarantees: Sequence[Guarantee], sums: Sums, warn: Warn
) -> None:
    asking, truth, ties = guarantees[0].constraint, job.options.truth, Ties.of(sums)
    is_mature, is_labelled = history.column(lambda cases: cases.mature, True), history.labels >= 0
    missing = int((is_missing := is_mature & ~is_labelled).sum())
    if hidden := int((is_mature & history.column(lambda cases: cases.hidden, False)).sum()):
        raise _biased(asking, f"the action taken hid the outcome of {counted(hidden, 'row')}")
    if truth.decided is None:
        _check_hiding(job, asking, missing, warn)
    if not is_labelled.any():
        return  # each guarantee will say how many it needs
    if np.ptp(weights := history.weights[is_labelled]) or not weights[0]:
        raise _biased(asking, "the rows have unequal weights", "price on an even sample, without --weight")
    if flattery(sums):
        hint = "price on other rows, or on the file that fit --held-out writes"
        raise _biased(asking, "the model was fitted on some of these very rows", hint)
    for each in guarantees:
        risks = each.chances.misses.sum(axis=0)
        if missing and _differ(risks[is_labelled], risks[is_missing], ties.rows):
            why = f"the scores of the {counted(missing, 'row')} without a label are unlike those of the rest"
            raise _biased(each.constraint, why)
        _check_priors(job.costs, history.labels[is_labelled], each, ties.labels)
    if truth.label_default is not None and truth.mature is None:
        warn(
            "the guarantee takes every outcome as known, but --label-default also labels any row whose "
            "outcome is still to come; --mature leaves those out"
        )


def _check_hiding(job: LoadedJob, asking: Constraint, missing: int, warn: Warn) -> None:
    observed = job.costs.observed
    if not (hiding := [name for at, name in enumerate(job.costs.actions) if observed and at not in observed]):
        return
    hides = f"{listed(hiding, 3)} would hide an outcome"
    if missing or job.options.truth.label_default is not None:
        gaps = f"{counted(missing, 'label is', 'labels are')} missing"
        why = f"{hides}, and {gaps if missing else '--label-default would fill it in'}"
        raise _biased(asking, why, f"{_DRAW_AT_RANDOM}; --decided can show that none was hidden")
    warn(f"{hides}; the guarantee is void if such rows were left out of this history")


def _check_priors(costs: CostFile, labels: Indices, guarantee: Guarantee, ties: float) -> None:
    """A rate within one class does not depend on how common the classes are."""
    deploy, counting = costs.priors.deploy, labels[guarantee.seen.counts.any(axis=0)]
    if deploy is None or len(np.unique(counting)) <= 1:
        return
    rows, shares = len(labels) / ties, np.bincount(labels, minlength=len(deploy)) / len(labels)
    for name, due, share in zip(costs.classes, deploy, shares, strict=True):
        chances = binomial_tail(share * rows, rows, due), binomial_tail((1 - share) * rows, rows, 1 - due)
        if 2 * np.min(chances) * len(deploy) < _FALSE_ALARMS:
            why = f"{share:.1%} of the labels are {quoted(name)}, but priors.deploy expects {due:.1%}"
            raise _biased(guarantee.constraint, why, "price on rows that were not resampled")


def _biased(constraint: Constraint, why: str, hint: str = _DRAW_AT_RANDOM) -> BayescostError:
    return constraint.error(f"a biased sample can give no guarantee: {why}", hint)


def require_usable_labels(job: LoadedJob, asking: Constraint) -> None:
    """Refuse what can be refused before any row is read."""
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
