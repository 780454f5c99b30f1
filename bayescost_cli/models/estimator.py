"""Every method gives the same thing: a score per class that is a sum of terms.

For a generative model the intercepts are the log priors and the terms are log likelihoods.
"""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.models.gaussian import Gaussian
from bayescost_cli.models.terms import Bell, CategoryScores, Curve, Line
from bayescost_cli.models.trees import Trees

Term = CategoryScores | Line | Curve | Bell | Gaussian | Trees


@dataclass(frozen=True, eq=False)
class Estimator:
    intercepts: Floats
    terms: tuple[Term, ...]

    def scores(self, columns: Floats) -> Floats:
        """Log posteriors up to a constant per row, as (class, row), of scaled (feature, row) columns."""
        result = np.repeat(self.intercepts[:, None], columns.shape[1], axis=1)
        for term in self.terms:
            result += term.scores(columns)
        return result
