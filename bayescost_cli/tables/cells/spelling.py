"""Rounded floats as their shortest texts.

Arrow searches for that text, which is slow, though rounding has just found the digits. So it gets only the
odd values. The digits of the others are filled into a blank such as `-00.00000000`.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from math import ceil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices, Mask, has_any
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.significant import EXACT_DIGITS, decimal_places, rounded
from bayescost_cli.tables.slices import Slices

_MOST_LEADING_ZEROS, _MOST_WHOLE_DIGITS = 5, 10  # beyond which Arrow writes an exponent
_DIGITS_FILLED_IN = range(3, EXACT_DIGITS)  # with fewer, -9000000000 would not fit the longest blank
_FEWEST_WORTH_FILLING_IN = 1000
_LONGEST_WORD = 200  # since every row gets room for it

Words = tuple[str, ...]


def written(array: pa.Array, digits: int, mark: str = ".") -> pa.Array:
    """A null is written as nothing."""
    if _suits_blanks(array, digits):
        return _filled_in(array, digits, mark, ("",), np.zeros(1, np.intp), "").texts()
    return _by_arrow(array, digits, mark)


def framed(
    array: pa.Array, digits: int, words: Words, chosen: Indices, mark: str = ".", end: str = ""
) -> Slices:
    """As `written`, with each row's chosen word before its number, and `end` after it."""
    if _suits_blanks(array, digits) and max(map(len, words)) <= _LONGEST_WORD:
        return _filled_in(array, digits, mark, words, chosen, end)
    before = pc.take(arrow.from_texts(words), arrow.from_numpy(chosen))
    return Slices.of(arrow.join(before, written(array, digits, mark), end))


def _suits_blanks(array: pa.Array, digits: int) -> bool:
    return digits in _DIGITS_FILLED_IN and len(array) >= _FEWEST_WORTH_FILLING_IN


def _by_arrow(array: pa.Array, digits: int, mark: str) -> pa.Array:
    texts = pc.cast(rounded(array, digits), pa.string())
    texts = texts if mark == "." else pc.replace_substring(texts, ".", mark)
    return pc.coalesce(texts, arrow.scalar("")) if texts.null_count else texts


def _filled_in(array: pa.Array, digits: int, mark: str, words: Words, chosen: Indices, end: str) -> Slices:
    values, numbers = arrow.to_floats(array), _blank_numbers(digits, mark)
    figures, places, is_odd = _with_room_for_the_mark(values, digits)
    forms = 2 * places + (values < 0)
    if has_odd := has_any(is_odd):
        forms[is_odd] = len(numbers) - 1  # the longest
    forms = forms + chosen * np.intp(len(numbers))
    blanks, margins = _blank_lines(words, numbers, end)
    lines, columns = blanks.take(forms, axis=0), blanks.shape[1] - ceil(len(end) / 4)

    spread, last_zeros = _quad_tables()
    idle = places + 1  # the zeros at the end, and the mark if only they follow it
    for rank, quad in enumerate(_quads(figures, digits // 4 + 1)):
        lines[:, columns - 1 - rank] |= spread.take(quad)
        np.minimum(idle, last_zeros.take(quad) + 4 * rank, out=idle)
    text = lines.view(np.uint8).ravel()
    firsts = np.arange(0, len(text), lines.strides[0], dtype=np.int32)
    stops = firsts + 4 * columns - idle

    if has_odd:
        odd, room = _by_arrow(arrow.select(array, is_odd), digits, mark), len(numbers[-1])
        at = firsts[is_odd] + (4 * columns - room)
        _put(text, at, np.frombuffer(arrow.to_bytes(pc.ascii_rpad(odd, room)), f"V{room}"))
        stops[is_odd] = at + arrow.byte_lengths(odd)
    if end:
        _put(text, stops, np.void(end.encode()))
    return Slices(text, firsts + margins.take(forms), stops + len(end))


def _with_room_for_the_mark(values: Floats, digits: int) -> tuple[Floats, NDArray[np.int8], Mask]:
    """Make 12.5 into 12050000000, with 8 places. A value that needs an exponent is odd, and is made 0."""
    with np.errstate(all="ignore"):
        sizes = np.abs(values)
        places, power = decimal_places(sizes, digits)
        units = np.rint(sizes * power)
    is_odd = ~(units < 10.0**digits)  # also where rounding adds a digit
    is_odd |= (places < max(0, digits - _MOST_WHOLE_DIGITS)) | (places > digits + _MOST_LEADING_ZEROS)
    if has_any(is_odd):
        units[is_odd], places[is_odd] = 0, digits - 1
        is_odd &= values != 0
    whole = power * np.floor(units / power)  # which is to move one place to the left
    return units + 9 * whole, places.astype(np.int8), is_odd


@cache
def _blank_numbers(digits: int, mark: str) -> Words:
    """For each count of places, without and with a sign."""
    counts = range(digits + _MOST_LEADING_ZEROS + 1)
    return tuple(sign + "0" * max(1, digits - n) + mark + "0" * n for n in counts for sign in ("", "-"))


@lru_cache(maxsize=8)
def _blank_lines(words: Words, numbers: Words, end: str) -> tuple[NDArray[np.uint32], Indices]:
    """Each word before each number, set flush right in columns of four bytes, and the margins on the left."""
    texts = [(word + number).encode() for word in words for number in numbers]
    width = 4 * ceil(max(map(len, texts)) / 4)
    lines = b"".join(text.rjust(width) + bytes(4 * ceil(len(end) / 4)) for text in texts)
    margins = np.array([width - len(text) for text in texts], np.int32)
    return np.frombuffer(lines, np.uint32).reshape(len(texts), -1), margins


def _put(text: NDArray[np.uint8], positions: Indices, items: NDArray[np.void] | np.void) -> None:
    np.ndarray(len(text) - items.itemsize + 1, items.dtype, text, strides=1)[positions] = items


def _quads(numbers: Floats, count: int) -> Iterator[Indices]:
    """Whole numbers in base 10,000, with the lowest figure first."""
    rest = numbers.astype(np.int64)
    for _ in range(count - 1):
        higher = rest // 10_000
        yield rest - higher * 10_000
        rest = higher
    yield rest


@cache
def _quad_tables() -> tuple[NDArray[np.uint32], NDArray[np.int8]]:
    """For 0000 to 9999: a byte for each digit, and how many zeros end it (a great many for 0000)."""
    digits = np.indices((10,) * 4, np.uint8).reshape(4, -1).T.copy()
    zeros = np.where(digits, [3, 2, 1, 0], 64).min(axis=1)
    return digits.view(np.uint32).ravel(), zeros.astype(np.int8)
