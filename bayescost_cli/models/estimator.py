"""Every method gives the same thing: a score per class that is a sum of terms.

For a generative model the intercepts are the log priors and the terms are log likelihoods.
"""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.gaussian import Gaussian
from bayescost_cli.models.kernel import Kernel
from bayescost_cli.models.terms import Bell, CategoryScores, Curve, Line
from bayescost_cli.models.trees import Trees

Term = CategoryScores | Line | Curve | Bell | Gaussian | Kernel | Trees


@dataclass(frozen=True, eq=False)
class Estimator:
    intercepts: Floats
    terms: tuple[Term, ...]
    averages: Floats | None = None  # (feature, class): what the terms contribute to an average training row

    def scores(self, columns: Floats) -> Floats:
        """Log posteriors up to a constant per row, as (class, row), of scaled (feature, row) columns."""
        result = np.repeat(self.intercepts[:, None], columns.shape[1], axis=1)
        for term in self.terms:
            result += term.scores(columns)
        return result

    def contributions(self, columns: Floats) -> Floats:
        """As (feature, class, row). They add up to the scores, but for constants per class and per row."""
        totals = np.zeros((len(columns), len(self.intercepts), columns.shape[1]))
        for term in self.terms:
            if isinstance(term, Gaussian | Kernel | Trees):
                term.contribute(columns, totals)
            else:
                totals[term.feature] += term.scores(columns)
        if self.averages is not None:
            totals -= self.averages[:, :, None]
        return totals
