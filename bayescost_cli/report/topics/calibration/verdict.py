"""Whether the posteriors claim the cost and the classes that the labels show."""

import math

import numpy as np

from bayescost_cli.core.digits import figure
from bayescost_cli.core.tails import normal_tail, poisson_tail
from bayescost_cli.report.intervals import Z
from bayescost_cli.report.sample import FEWEST_CASES, NOT_COUNTED, Sample
from bayescost_cli.report.schema import Calibration, Verdict
from bayescost_cli.report.tally import Sums
from bayescost_cli.report.topics.calibration.classes import ClassTests

FALSE_ALARMS = 0.05  # half for the test of the cost, and half for those of the classes


def judge(sample: Sample) -> Calibration:
    """Both costs are in excess of perfect foresight, so that gains cannot flip the ratio."""
    realized, expected, variance = sample.sums["excess"].tolist()
    tests = None if sample.no_labels else ClassTests.of(sample)
    if not tests:
        sample.null(sample.no_labels or NOT_COUNTED, "calibration.classes")
    reason = sample.no_labels or _why_untestable(sample)
    worst = tests.worst(FALSE_ALARMS / 2) if tests and not reason else None
    verdict: Verdict
    if reason:
        verdict = "unknown"
    elif 2 * _chance_of_the_cost(sample.sums) < (FALSE_ALARMS / 2 if tests else FALSE_ALARMS):
        verdict = "understated" if realized > expected else "overstated"
    elif worst:
        verdict = "miscalibrated"
    elif Z * math.sqrt(max(variance, 0)) > expected > 0:
        verdict, reason = "unknown", "too few cases to tell: chance alone could double the cost"
    else:
        verdict = "consistent"
    return {
        "ratio": figure(realized / expected) if expected > 0 and not sample.no_labels else None,
        "verdict": verdict,
        "reason": reason,
        "classes": tests.counts() if tests else None,
        "worst": worst,
    }


def _why_untestable(sample: Sample) -> str | None:
    labelled = sample.sums["labelled_by_class"]
    if sample.context.is_resampled:
        return "the labels' class shares are far from priors.deploy, as in a resampled test set"
    if labelled.sum() < FEWEST_CASES:
        return f"too few cases to tell: {labelled.sum():.0f} labelled, and a verdict needs {FEWEST_CASES}"
    if np.count_nonzero(labelled) == 1:
        return "every label is the same class"
    is_finite = np.isfinite(sample.sums["excess"]).all() and np.isfinite(
        sample.sums["labelled_weight_powers"][1]
    )
    return None if is_finite else "the costs are too large to square"


def _chance_of_the_cost(sums: Sums) -> float:
    realized, expected, variance = sums["excess"].tolist()
    third, misses = sums["excess_spread"].tolist() if "excess_spread" in sums else (0, 0)
    gap = realized - expected
    if abs(gap) <= 1e-9 * abs(expected):
        return 1
    # Weights that depend on the label, as after undersampling, spread the sum more than the posteriors say.
    spread = max(variance, misses)
    if gap * third > 0 and variance > 0 and math.isfinite(third):
        return poisson_tail(abs(gap), spread, abs(third) / variance)
    return normal_tail(gap, spread)
