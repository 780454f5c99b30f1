"""Floats to so many significant digits, as floats and as text."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.tables import arrow

MOST_DIGITS = 17

_EXACT_DIGITS = 15  # a decimal with no more survives the trip through a float
_EXACT_POWERS = np.array([10**power for power in range(23)], np.float64)
_LEAST_PLAIN, _LEAST_WITH_EXPONENT = 1e-6, 1e10  # as Arrow writes floats
_FEWEST_WORTH_SPELLING = 1000


def rounded(array: pa.Array, digits: int) -> pa.Array:
    """The floats whose shortest text has at most this many significant digits."""
    values = arrow.to_floats(array)
    if digits >= MOST_DIGITS:
        return array
    with np.errstate(all="ignore"):
        places, power = _places(np.abs(values), digits)
        # An integer over an exact power of ten is the float nearest to that decimal.
        result = np.rint(values * power) / power + 0.0  # adding 0 turns -0 into 0
    inexact = (places < 0) | (places >= len(_EXACT_POWERS)) | (digits > _EXACT_DIGITS)
    if inexact.any():
        inexact &= values != 0
        result[inexact] = [float(f"{value:.{digits}g}") for value in values[inexact].tolist()]
    return arrow.from_numpy(result, ~np.isnan(values) if array.null_count else None)


def written(array: pa.Array, digits: int) -> pa.Array:
    """The shortest text of each rounded float.

    Arrow's search for it is the slowest step of a plain run, though rounding has just found the digits.
    So Arrow gets only the odd values.
    """
    if digits > _EXACT_DIGITS or len(array) < _FEWEST_WORTH_SPELLING:
        return pc.cast(rounded(array, digits), pa.string())
    values = arrow.to_floats(array)
    with np.errstate(all="ignore"):
        sizes = np.abs(values)
        places, power = _places(sizes, digits)
        units = np.rint(sizes * power)
    is_plain = (sizes >= _LEAST_PLAIN) & (units < _LEAST_WITH_EXPONENT * power)
    is_plain &= (places >= 0) & (places <= _EXACT_DIGITS)
    if is_plain.all():
        return _spelled(units, power, values < 0)
    texts = _spelled(np.where(is_plain, units, 0), np.where(is_plain, power, 1), values < 0)
    if not (is_odd := ~is_plain & (values != 0)).any():
        return texts
    odd = pc.cast(rounded(arrow.select(array, is_odd), digits), pa.string())
    return pc.replace_with_mask(texts, arrow.from_numpy(is_odd), odd)


def _places(sizes: Floats, digits: int) -> tuple[Floats, Floats]:
    """How many decimal places are kept of each, and ten to that power where it is exact."""
    places = (digits - 1) - np.floor(np.log10(sizes))
    return places, _EXACT_POWERS.take(places.astype(np.intp), mode="clip")


def _spelled(units: Floats, power: Floats, is_negative: Mask) -> pa.Array:
    """`units / power`. Each is printed with padding, as `0012.500000000000000`, and then cut out."""
    whole = np.floor(units / power)
    fraction = (units - whole * power) * (_EXACT_POWERS[_EXACT_DIGITS] / power)
    longest = len(f"{whole.max():.0f}")
    point = 4 * (longest // 4 + 1)  # which leaves room for a sign
    quads = [*_quads(whole, point // 4), *_quads(fraction, 4)]
    spellings, lengths = _quad_tables()

    words = np.empty((len(units), len(quads)), np.uint32)
    starts, stops = np.full((2, len(units)), [[point - 1], [point]], np.int8)
    for position, quad in enumerate(quads):
        words[:, position] = spellings.take(quad)
        if 4 * position >= point:
            np.maximum(stops, lengths.take(quad) + 4 * position, out=stops)
    for ten in _EXACT_POWERS[1:longest]:
        starts -= whole >= ten
    lines = words.view(np.uint8)
    lines[:, point] = ord(".")  # over the first of the fraction's 16 digits, which is 0
    if is_negative.any():
        starts -= is_negative
        lines[is_negative, starts[is_negative]] = ord("-")
    offsets = np.arange(0, lines.size, lines.shape[1], dtype=np.int32)
    return arrow.slices(pa.py_buffer(lines), offsets + starts, offsets + stops)


def _quads(numbers: Floats, count: int) -> list[Indices]:
    """Whole numbers in base 10,000, with the highest figure first."""
    quads: list[Indices] = [numbers.astype(np.int64)]
    for _ in range(count - 1):
        higher = quads[0] // 10_000
        quads[:1] = higher, quads[0] - higher * 10_000
    return quads


@cache
def _quad_tables() -> tuple[NDArray[np.uint32], NDArray[np.int8]]:
    """For 0000 to 9999: the text, and its length without trailing zeros (far below 0 for 0000)."""
    digits = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10
    lengths = np.where(digits, [1, 2, 3, 4], -64).max(axis=1)
    return (digits + ord("0")).astype(np.uint8).view(np.uint32).ravel(), lengths.astype(np.int8)
