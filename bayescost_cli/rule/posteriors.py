"""Bayes' formula, in log space so that tiny likelihoods do not vanish. Arrays are (class, row)."""

from enum import StrEnum

import numpy as np

from bayescost_cli.core.arrays import Floats, total

SUM_TOLERANCE = 0.02 + 1e-12  # in floats, 0.49 + 0.49 misses 1 by a hair more than 0.02
"""Probabilities that were rounded for print may miss a sum of 1 by this much."""


class ScoreKind(StrEnum):
    PROBABILITY = "probability"
    LOGIT = "logit"
    LIKELIHOOD = "likelihood"
    LOG_LIKELIHOOD = "log-likelihood"
    MEAN = "mean"  # this and the rest are of an outcome that is a number
    SAMPLES = "samples"
    QUANTILES = "quantiles"
    UPLIFT = "uplift"

    @property
    def is_forecast(self) -> bool:
        return self in (ScoreKind.MEAN, ScoreKind.SAMPLES, ScoreKind.QUANTILES, ScoreKind.UPLIFT)

    @property
    def is_log(self) -> bool:
        return self in (ScoreKind.LOGIT, ScoreKind.LOG_LIKELIHOOD)

    @property
    def is_likelihood(self) -> bool:
        return self in (ScoreKind.LIKELIHOOD, ScoreKind.LOG_LIKELIHOOD)


def log(values: Floats) -> Floats:
    """The logarithm, with `-inf` for 0 and no warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(values)


def bayes(log_likelihoods: Floats, log_priors: Floats | None = None) -> tuple[Floats, Floats]:
    """The posteriors `p(x|y) p(y) / p(x)` and `log p(x)`; NaN in a row where no class is possible."""
    with np.errstate(invalid="ignore", over="ignore"):
        peak = log_likelihoods.max(axis=0)
        log_joint = log_likelihoods - peak  # first, or a huge score would round the prior away
        if log_priors is not None:
            log_joint += log_priors[:, None]
            shift = log_joint.max(axis=0)
            log_joint -= shift
            peak += shift
        joint = np.exp(log_joint)
        evidence = total(joint)
        return joint / evidence, peak + np.log(evidence)


def prior_shift(train: Floats, deploy: Floats) -> Floats:
    """The log factors that turn posteriors under the `train` priors into ones under `deploy`."""
    return log(deploy) - log(train)
