"""Whether the posteriors claim the cost that the labels show."""

import math

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.report.digits import figure
from bayescost_cli.report.intervals import Z
from bayescost_cli.report.sample import FEWEST_CASES
from bayescost_cli.report.schema import Calibration, Verdict
from bayescost_cli.report.tally import Sums


def judge(sums: Sums, no_labels: str | None, is_resampled: bool) -> Calibration:
    """Both costs are in excess of perfect foresight, so that gains cannot flip the ratio."""
    realized, expected, variance = map(float, sums["excess"])
    ratio = figure(realized / expected) if expected > 0 and not no_labels else None
    noise = Z * math.sqrt(max(variance, 0)) + 1e-9 * abs(expected)
    verdict: Verdict = "consistent"
    if abs(realized - expected) > noise:
        verdict = "understated" if realized > expected else "overstated"
    reason = no_labels or _why_unknown(sums["labelled_by_class"], is_resampled)
    if not reason and verdict == "consistent" and noise > expected > 0:
        reason = "too few cases to tell: chance alone could double the cost"
    if not reason and not math.isfinite(noise):
        reason = "the costs are too large to square"
    return {"ratio": ratio, "verdict": "unknown" if reason else verdict, "reason": reason}


def _why_unknown(labelled: Floats, is_resampled: bool) -> str | None:
    if is_resampled:
        return "the labels' class shares are far from priors.deploy, as in a resampled test set"
    if labelled.sum() < FEWEST_CASES:
        return f"too few cases to tell: {labelled.sum():.0f} labelled, and a verdict needs {FEWEST_CASES}"
    return "every label is the same class" if np.count_nonzero(labelled) == 1 else None
