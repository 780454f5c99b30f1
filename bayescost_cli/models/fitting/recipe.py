"""What the user chooses about a fit. This module loads no heavy library."""

from dataclasses import dataclass

from bayescost_cli.errors import UsageError
from bayescost_cli.models.model import Method

_SEEDS = 2**32


@dataclass(frozen=True)
class Recipe:
    method: Method = Method.AUTO
    calibrate: bool | None = None  # None: only `auto` is
    seed: int = 0

    def __post_init__(self) -> None:
        check_seed(self.seed)


def check_seed(seed: int) -> None:
    if not 0 <= seed < _SEEDS:
        raise UsageError(f"--seed must be from 0 to {_SEEDS - 1}")
