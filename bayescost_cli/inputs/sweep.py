"""`--sweep`: the same costs with one param at another value."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal

from bayescost_cli.core.errors import BayescostError, UsageError, quoted
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.row_costs import CostReader
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.header import Header

MOST_STEPS = 1000

_EXAMPLE = "as in fee=2,5,30, or fee=2:30:4 for 2 to 30 in steps of 4"


class SweepStep:
    def __init__(self, header: Header, costs: CostFile, param: str, text: str) -> None:
        self.param = param
        self.value = _number(param, text)
        changed = costs.with_params({param: text}, "--sweep")
        try:
            self.costs = CostReader(header, changed)
        except BayescostError as error:
            raise UsageError(f"with --sweep {param}={text}, {error.headline}", hint=error.hint) from None


def sweep_steps(header: Header, costs: CostFile, sweep: Mapping[str, Sequence[str]]) -> list[SweepStep]:
    steps = [
        (param, value) for param, texts in sweep.items() for text in texts for value in _values(param, text)
    ]
    return [SweepStep(header, costs, param, text) for param, text in steps]


def _number(param: str, text: str) -> float:
    if not math.isfinite(value := NumberStyle().read_one(text)):
        raise UsageError(f"--sweep {param}: {quoted(text)} is not a number", hint=_EXAMPLE)
    return value


def _values(param: str, text: str) -> list[str]:
    """A range includes both its ends. It is stepped in decimals, so 0.1 three times is 0.3."""
    if ":" not in text:
        return [text]
    if len(parts := text.split(":")) != 3:
        raise UsageError(f"--sweep {param}: {quoted(text)} is not FROM:TO:STEP", hint=_EXAMPLE)
    first, last, step = (Decimal(repr(_number(param, part))) for part in parts)
    if not step or (step < 0 and last > first):
        raise UsageError(f"--sweep {param}: the step of {quoted(text)} never reaches its end", hint=_EXAMPLE)
    step = step.copy_sign(last - first)
    if (steps := math.ceil((last - first) / step)) > MOST_STEPS:
        message = f"--sweep {param}: {quoted(text)} has more steps than the limit of {MOST_STEPS:,}"
        raise UsageError(message, hint="take larger steps")
    return [*(str(first + number * step) for number in range(steps)), str(last)]
