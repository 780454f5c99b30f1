"""What a fit gives. This module loads no heavy library."""

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.model import FeatureModel


@frozen
class Targeting:
    action: int  # the best for all rows alike
    share: float  # of the class under that action, or the mean amount
    gain: float  # in that, from giving each row its own best
    least_gain: float  # the low end of its 95% interval


@frozen(eq=False)
class Fit:
    """`held_out` has what the model's `log_posteriors` would give, or for an amount its `outcomes`."""

    model: FeatureModel
    members: tuple[str, ...]  # what each of the model's estimators is
    held_out: Floats
    judged: Mask  # the rows whose held-out scores mean something: in time not the earliest, and none of few
    targeting: tuple[Targeting, ...] = ()  # by class, where the actions were found to change the outcome
