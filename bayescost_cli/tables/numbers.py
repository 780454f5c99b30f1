"""Numbers as people write them, and as we write them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.errors import quoted
from bayescost_cli.tables import arrow

MISSING_WORDS = ("", "NA", "NaN", "null", "NULL", "?")
MOST_DIGITS = 17

_SPACERS = " '’\u00a0\u202f"
_EXACT_POWERS = 10.0 ** np.arange(23)


def _spelling(mark: str, thousands: str) -> str:
    plain = rf"(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+|\pZ?%)?"
    groups = rf"(([{thousands}]\d{{3}})+|([{_SPACERS}]\d{{3}})+)"
    return rf"^[+-]?({plain}|[1-9]\d{{0,2}}{groups}([{mark}]\d*)?(\pZ?%)?|(?i:inf|infinity))$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


@dataclass(frozen=True)
class NumberStyle:
    """A file's decimal mark. The other mark is read too, wherever it can mean only one thing."""

    mark: str = "."
    declared: bool = False  # by the user, which makes `1,234` or `1.234` in the other mark thousands

    @property
    def other_mark(self) -> str:
        return "," if self.mark == "." else "."

    def read(self, texts: pa.Array) -> Floats:
        """NaN for a text that is no number, or is ambiguous."""
        if self.mark == "." or not arrow.holds_any(texts, "."):
            plain = texts if self.mark == "." else pc.replace_substring(texts, ",", ".")
            with suppress(pa.ArrowInvalid):
                return _cast(plain)
            with suppress(pa.ArrowInvalid):
                is_gap = pc.is_in(plain, arrow.from_texts(MISSING_WORDS))
                return _cast(pc.if_else(is_gap, arrow.scalar("nan"), pc.ascii_trim_whitespace(plain)))
        return self._read_any_spelling(_tidy(texts))

    def read_one(self, text: str) -> float:
        return float(self.read(arrow.from_texts([text]))[0])

    @lru_cache(maxsize=1024)  # noqa: B019 (there are only four styles)
    def is_ambiguous(self, text: str) -> bool:
        return bool(np.isnan(self.read_one(text)) and self._fits(_tidy(arrow.from_texts([text])))[0][0])

    def complaint(self, text: str, wanted: str = "a number") -> tuple[str, str | None]:
        """Why this cell is not what was wanted, and the cure if there is a particular one."""
        if self.is_ambiguous(text):
            message = f"{quoted(text)} is ambiguous: {quoted(self.other_mark)} may mark decimals or thousands"
            return message, "name the file's decimal mark with --decimal . or --decimal ,"
        return f"{quoted(text) if text.strip() else 'an empty cell'} is not {wanted}", None

    def write(self, values: pa.Array, digits: int) -> pa.Array:
        """A float64 array as text, with "" for null."""
        texts = pc.cast(rounded(values, digits), pa.string())
        if self.mark != ".":
            texts = pc.replace_substring(texts, ".", self.mark)
        return pc.coalesce(texts, arrow.scalar("")) if texts.null_count else texts

    def _fits(self, texts: pa.Array) -> tuple[Mask, Mask]:
        own, other = (pc.match_substring_regex(texts, _SPELLINGS[m]) for m in (self.mark, self.other_mark))
        return arrow.to_mask(own), arrow.to_mask(other)

    def _read_any_spelling(self, texts: pa.Array) -> Floats:
        own, other = self._fits(texts)
        both, other = own & other, other & ~own
        if not self.declared:
            own = own & ~(both & arrow.to_mask(pc.match_substring(texts, self.other_mark)))
        values = np.full(len(texts), np.nan)
        for rows, mark, thousands in ((own, self.mark, self.other_mark), (other, self.other_mark, self.mark)):
            if rows.any():
                plain = arrow.select(texts, rows)
                plain = pc.replace_substring_regex(plain, rf"[{thousands}{_SPACERS}\pZ]", "")
                # As an exponent, so that 70% is the very same float as 0.7.
                values[rows] = _cast(pc.replace_substring(pc.replace_substring(plain, mark, "."), "%", "e-2"))
        return values


def is_missing(texts: pa.Array) -> Mask:
    words = arrow.from_texts(word.lower() for word in MISSING_WORDS)
    return arrow.to_mask(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), words))


def style_of_row(cells: list[str]) -> NumberStyle:
    """For a file with semicolons: a comma, unless the first row's numbers are written with a point."""
    texts = _tidy(arrow.from_texts(cells))
    point, comma = (arrow.to_mask(pc.match_substring_regex(texts, _SPELLINGS[mark])) for mark in ".,")
    has_point = (point & arrow.to_mask(pc.match_substring(texts, "."))).any()
    return NumberStyle("." if has_point and not (comma & ~point).any() else ",")


def rounded(array: pa.Array, digits: int) -> pa.Array:
    """The floats whose shortest text has at most this many significant digits."""
    values = arrow.to_floats(array)
    if digits >= MOST_DIGITS:
        return array
    with np.errstate(all="ignore"):
        places = (digits - 1) - np.floor(np.log10(np.abs(values)))
        # An integer over an exact power of ten is the float nearest to that decimal.
        power = _EXACT_POWERS.take(places.astype(np.intp), mode="clip")
        result = np.rint(values * power) / power + 0.0  # adding 0 turns -0 into 0
    inexact = (places < 0) | (places >= len(_EXACT_POWERS)) | (digits > 15)
    if inexact.any():
        inexact &= values != 0
        result[inexact] = [float(f"{value:.{digits}g}") for value in values[inexact].tolist()]
    return arrow.from_numpy(result, ~np.isnan(values) if array.null_count else None)


def _cast(texts: pa.Array) -> Floats:
    return arrow.to_floats(pc.cast(texts, pa.float64()))


def _tidy(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_trim_whitespace(texts), "−", "-")
