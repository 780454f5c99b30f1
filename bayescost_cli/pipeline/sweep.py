"""`--sweep`: the same costs with one param at another value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayescost_cli.costs.file import CostFile
from bayescost_cli.errors import UsageError, quoted
from bayescost_cli.pipeline.row_costs import CostReader
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.numbers import NumberStyle


@dataclass(frozen=True)
class SweepValue:
    param: str
    value: float
    costs: CostReader


def sweep_values(header: Header, costs: CostFile, sweep: Mapping[str, Sequence[str]]) -> list[SweepValue]:
    values = []
    for param, texts in sweep.items():
        for text in texts:
            value = NumberStyle().read_one(text)
            if not math.isfinite(value):
                raise UsageError(f"--sweep {param}: {quoted(text)} is not a number", hint="as in fee=2,5,30")
            values.append(
                SweepValue(param, value, CostReader(header, costs.with_params({param: text}, "--sweep")))
            )
    return values
