"""Estimating the priors from the whole input, in a pass of its own."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from bayescost_cli.core.arrays import join
from bayescost_cli.core.errors import Warn, listed
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.inputs.posteriors import PosteriorReader
from bayescost_cli.models.priors import Estimate, estimate_priors


def settle_priors(
    blocks: Iterable[Cases], scorer: PosteriorReader, classes: Sequence[str], warn: Warn
) -> Estimate:
    """A class that the scorer does not know gets the share 0."""
    scored, train = scorer.scored, scorer.priors.train
    assumed = np.ones(len(scored)) if train is None else train[scored]
    assumed, shares = assumed / assumed.sum(), np.zeros(len(classes))
    posteriors, weights = [np.empty((len(scored), 0))], [np.empty(0)]
    for cases in blocks:
        posteriors.append(cases.posteriors[scored])
        weights.append(np.ones(len(cases)) if cases.weights is None else cases.weights)
    if not (all_weights := join(weights)).any():
        warn("there are no rows to estimate the priors from")
        shares[scored] = assumed
        return Estimate(shares, converged=False)
    estimate = estimate_priors(join(posteriors), assumed, all_weights)
    if not estimate.converged:
        warn("the estimate of the priors did not converge, as the scores say too little about the classes")
    # No number of rows proves a share of 0, which would overrule any score. Each keeps that of one more row.
    least = assumed / (max(len(all_weights), all_weights.sum()) + 1)
    shares[scored] = np.maximum(estimate.shares, least)
    if vanished := [classes[at] for at in compress(scored, estimate.shares < least)]:
        warn(
            f"the estimated share of {listed(vanished, 5)} is next to 0, and is raised to what so many rows "
            "cannot rule out; with few rows or uncalibrated scores, give priors.deploy yourself"
        )
        shares /= shares.sum()
    return Estimate(shares, estimate.converged)
