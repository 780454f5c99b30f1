"""What the user chooses about a fit. This module loads no heavy library."""

from enum import StrEnum

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.model import Method

SEED_HELP = "The same input and seed give the same model file."

_SEEDS = 2**32


class TruthKind(StrEnum):
    CLASS = "class"
    NUMBER = "number"


@frozen
class FitOptions:
    truth: TruthKind | None = flags.choice("class|number", "What kind of outcome the label is.", TruthKind)
    method: Method = flags.choice("NAME", "One of " + ", ".join(Method) + ".", Method, Method.AUTO)
    calibrate: bool | None = flags.switch("Correct the scores on held-out rows, as auto does.", default=None)
    seed: int = flags.whole(SEED_HELP, 0)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.truth is TruthKind.NUMBER and (self.method is not Method.AUTO or self.calibrate is not None):
            raise UsageError("--method and --calibrate are for classes, not for --truth number")


def check_seed(seed: int) -> None:
    if not 0 <= seed < _SEEDS:
        raise UsageError(f"--seed must be from 0 to {_SEEDS - 1}")
