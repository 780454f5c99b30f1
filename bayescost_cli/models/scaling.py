"""Numeric features lose their unit and origin before any estimator sees them."""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats

FARTHEST = 1e9
"""Scaled values stop here, so that their squares are finite and they fit a tree's 32-bit floats."""


@dataclass(frozen=True, eq=False)
class Scaling:
    centres: Floats  # 0 for a categorical feature
    spreads: Floats  # 1 for a categorical feature

    def apply(self, matrix: Floats) -> Floats:
        """Turn (row, feature) values into scaled (feature, row) columns."""
        with np.errstate(over="ignore"):
            columns: Floats = np.subtract(matrix.T, self.centres[:, None], order="C")
            columns /= self.spreads[:, None]
        return columns.clip(-FARTHEST, FARTHEST, out=columns)
