"""How many digits a figure gets, in JSON and in print."""

import math
from collections.abc import Callable, Iterable

from bayescost_cli.core.arrays import Floats

DASH = "–"

_STORED_DIGITS = 13  # beyond these, a sum's digits depend on the block size
_SHOWN_DIGITS = 4


def figure(value: float | Floats) -> float | None:
    return float(f"{value:.{_STORED_DIGITS}g}") + 0.0 if math.isfinite(value) else None


def whole_number(value: float) -> int | None:
    return int(value) if math.isfinite(value) else None


def column_style(values: Iterable[float | None]) -> Callable[[float | None], str]:
    """One number of decimals for all these values, so that their points line up."""
    present = [value for value in values if value]
    largest = max(map(abs, present), default=1)
    if not 1e-5 <= largest < 1e15:
        return lambda value: DASH if value is None else f"{value:.{_SHOWN_DIGITS}g}"
    decimals = max(0, _SHOWN_DIGITS - 1 - math.floor(math.log10(largest)))
    while decimals and all(round(value, decimals) == round(value, decimals - 1) for value in present):
        decimals -= 1
    return lambda value: DASH if value is None else f"{value:z,.{decimals}f}"


def number(value: float | None) -> str:
    return column_style([value])(value)


def column(values: Iterable[float | None]) -> list[str]:
    values = list(values)
    return list(map(column_style(values), values))


def money(value: float | None, currency: str | None) -> str:
    return f"{number(value)} {currency}" if currency and value is not None else number(value)


def percent(share: float | None) -> str:
    if share is None:
        return DASH
    return f"{100 * share:.2g}%" if 1e-6 <= abs(share) < 0.001 else f"{share:z,.1%}"


def chance(probability: float) -> str:
    """Three digits of the distance from 0 or 1, whichever is nearer."""
    tail = float(f"{100 * min(probability, 1 - probability):.3g}")
    return f"{tail if probability < 0.5 else round(100 - tail, 1 if tail > 1 else 8):.10g}%"
