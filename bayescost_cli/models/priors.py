"""The class shares that best explain unlabelled rows, by EM (Saerens, Latinne and Decaestecker, 2002)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats

MOST_ROUNDS = 300

_TOLERANCE = 1e-9


class Estimate(NamedTuple):
    shares: Floats
    converged: bool


def estimate_priors(posteriors: Floats, assumed: Floats, weights: Floats) -> Estimate:
    """`posteriors` are (class, row), under the `assumed` priors. The `weights` have a positive sum."""
    weights = weights / weights.sum()

    def evidence(shares: Floats) -> Floats:
        mixture: Floats = (shares / assumed) @ posteriors
        return np.maximum(mixture, np.finfo(np.float64).tiny, out=mixture)

    def step(shares: Floats) -> Floats:
        """The mean posterior, were these the priors."""
        return np.asarray(shares / assumed * (posteriors @ (weights / evidence(shares))))

    def log_likelihood(shares: Floats) -> float:
        return float(weights @ np.log(evidence(shares)))

    shares = assumed
    for _ in range(MOST_ROUNDS):
        once = step(shares)
        twice = step(once)
        floor, leaps = log_likelihood(twice), map(step, _extrapolations(shares, once, twice))
        previous, shares = shares, next((leap for leap in leaps if log_likelihood(leap) >= floor), twice)
        if np.abs(shares - previous).max() < _TOLERANCE:
            return Estimate(shares, converged=True)
    return Estimate(shares, converged=False)


def _extrapolations(start: Floats, once: Floats, twice: Floats) -> Iterator[Floats]:
    """Where two steps are heading (SQUAREM), boldest first: with weak scores, plain EM takes thousands."""
    velocity, bend = once - start, twice - 2 * once + start
    stride = float(np.linalg.norm(velocity) / np.linalg.norm(bend)) if bend.any() else 1.0
    while stride > 1.01:
        shares = start + 2 * stride * velocity + stride**2 * bend
        if (shares[twice > 0] > 0).all():  # a share that reaches 0 could never leave it
            yield np.maximum(shares, 0) / float(shares.sum())
        stride = (stride + 1) / 2
