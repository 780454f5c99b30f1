"""Estimating the priors from the whole input, in a pass of its own."""

from collections.abc import Iterable, Sequence

import numpy as np

from bayescost_cli.costs.file import Priors
from bayescost_cli.decision.arrays import join
from bayescost_cli.decision.cases import Cases
from bayescost_cli.decision.estimation import MOST_ROUNDS, Estimate, estimate_priors
from bayescost_cli.errors import Warn, listed


def settle_priors(blocks: Iterable[Cases], priors: Priors, classes: Sequence[str], warn: Warn) -> Estimate:
    assumed = np.full(len(classes), 1 / len(classes)) if priors.train is None else priors.train
    posteriors, weights = [np.empty((len(classes), 0))], [np.empty(0)]
    for cases in blocks:
        posteriors.append(cases.posteriors)
        weights.append(np.ones(len(cases)) if cases.weights is None else cases.weights)
    all_weights = join(weights)
    if not all_weights.any():
        warn("there are no rows to estimate the priors from")
        return Estimate(assumed, converged=False)
    estimate = estimate_priors(join(posteriors), assumed, all_weights)
    if not estimate.converged:
        warn(
            f"the estimate of the priors did not converge in {MOST_ROUNDS} rounds: the scores say too little"
        )
    if vanished := [
        c for c, share in zip(classes, estimate.shares, strict=True) if share * len(all_weights) < 0.01
    ]:
        warn(
            f"the estimated share of {listed(vanished, 5)} is next to 0, so rows are decided as if there "
            "were no such case; with few rows or uncalibrated scores, give priors.deploy yourself"
        )
    return estimate
