"""What an action does to the outcome: `log p(y|x,a) = scale[a] × shared[y] + score_a[y] + constant`."""

from dataclasses import dataclass

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.estimator import Estimator


@dataclass(frozen=True, eq=False)
class Effect:
    action: str
    scale: float
    estimator: Estimator

    def apply(self, shared: Floats, columns: Floats) -> Floats:
        """`shared` are the (class, row) scores whatever the action, of the scaled (feature, row) columns."""
        return self.scale * shared + self.estimator.scores(columns)
