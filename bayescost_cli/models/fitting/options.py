"""What the user chooses about a fit. This module loads no heavy library."""

from dataclasses import dataclass
from enum import StrEnum

from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, UsageError
from bayescost_cli.models.model import Method

SEED_HELP = "The same input and seed give the same model file."
MOST_COVARIANCES = 1_000_000

_SEEDS = 2**32


class TruthKind(StrEnum):
    CLASS = "class"
    NUMBER = "number"


@dataclass(frozen=True)
class FitOptions:
    truth: TruthKind | None = flags.choice(
        "KIND", "What the label is: a class (the default), or a number, such as demand or spend.", TruthKind
    )
    method: Method = flags.choice("NAME", "One of " + ", ".join(Method) + ".", Method, Method.AUTO)
    calibrate: bool | None = flags.switch(
        "Calibrate on out-of-fold posteriors; by default only auto is.", default=None
    )
    seed: int = flags.whole(SEED_HELP, 0)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.truth is TruthKind.NUMBER and (self.method is not Method.AUTO or self.calibrate is not None):
            hint = "drop them: a number is learnt by a blend of lines and trees, and is always calibrated"
            raise UsageError("--method and --calibrate are for classes, not for --truth number", hint=hint)

    def check_size(self, numeric: int, classes: int = 2) -> None:
        """Of so many numeric features and classes, or more."""
        matrices = {Method.LDA: 1, Method.QDA: classes}.get(self.method)
        if matrices and numeric > (most := int((MOST_COVARIANCES / matrices) ** 0.5)):
            with_classes = f" with {classes:,} classes" if matrices > 1 else ""
            raise BayescostError(
                f"{self.method} takes at most {most:,} numeric features{with_classes}, not {numeric:,}",
                hint="use --method logistic or naive-bayes, or choose fewer with --features",
            )


def check_seed(seed: int) -> None:
    if not 0 <= seed < _SEEDS:
        raise UsageError(f"--seed must be from 0 to {_SEEDS - 1}")
