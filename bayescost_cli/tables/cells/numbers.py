"""Numbers as people write them, and as we write them."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from string import ascii_lowercase
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import quoted, quoted_cell
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import loose_key
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.times import DateOrder

MARKS = ".,"
OTHER_MARK = {".": ",", ",": "."}
DECIMAL_HINT = "pass --decimal . or --decimal , to name the file's decimal mark"

_MISSING_WORDS = ("", "NA", "NaN", "null", "NULL", "?", "n/a", "N/A", "#N/A", r"\N", "<NA>")
_MISSING_DATES = ("0000-00-00", "0000-00-00 00:00:00")  # as MySQL writes them
_DOTS = (".", *(f".{letter}" for letter in ascii_lowercase))  # as Stata and SAS write gaps
_MISSING_NUMBERS = ("None", "-", *_DOTS)  # among words, these may be values
_SPACERS = " '’\u00a0\u202f"
_CURRENCY = r"(?:[A-Z]{0,3}\$|[^\P{Sc}¢￠])"  # 50¢ is not 50
_IS_DIGIT = np.isin(np.arange(256), list(b"0123456789"))


def _spelling(mark: str, thousands: str) -> str:
    plain = rf"(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+|\pZ?%)?"
    groups = rf"(([{thousands}]\d{{3}})+|([{_SPACERS}]\d{{3}})+)"
    return rf"^[+-]?({plain}|[1-9]\d{{0,2}}{groups}([{mark}]\d*)?(\pZ?%)?|(?i:inf|infinity))$"


_SPELLINGS = {mark: _spelling(mark, other) for mark, other in OTHER_MARK.items()}
_SIGNS = r"(?:[A-Z]{0,3}\$|[-+()%\s]|[^\x00-\x7f])*"  # such as a minus or a currency's
_TWO_FACED = rf"^{_SIGNS}[1-9]\d{{0,2}}[.,]\d{{3}}{_SIGNS}$"
_FIGURES = re.compile(r"[-−+\d.,eE%\s]+")
_ONLY_WITH = {
    mark: rf"^{_SIGNS}(\d*[{mark}]\d+([eE][+-]?\d+)?|\d{{1,3}}([{other}{_SPACERS}]\d{{3}})+[{mark}]\d+"
    rf"|[1-9]\d{{0,2}}([{other}]\d{{3}}){{2,}}){_SIGNS}$"
    for mark, other in OTHER_MARK.items()
}
_IP_ADDRESS = r"^\d+(\.\d+){3}$"


@frozen
class NumberStyle:
    """How a column is written. The other decimal mark is read too, wherever it can mean only one thing."""

    mark: str = "."
    declared: bool = False  # by the user, which makes `1,234` or `1.234` in the other mark thousands
    missing: tuple[str, ...] = ()  # the user's own words for a gap
    dates: DateOrder | None = None

    def read(self, texts: pa.Array) -> Floats:
        """NaN for a text that is no number, is ambiguous, or is a gap."""
        return self.without_gaps(self._read(texts))

    def read_one(self, text: str) -> float:
        return float(self.read(arrow.from_texts([text]))[0])

    def read_amounts(self, texts: pa.Array) -> Floats:
        """As `read`, but money is a number too: `$1,200.00`, `27 710 €`, `(45.00)`."""
        values = self.read(texts)
        if (unread := np.isnan(values)).any():
            values = values.copy()
            values[unread] = self._read_money(arrow.select(texts, unread))
        return values

    def _read_money(self, texts: pa.Array) -> Floats:
        """NaN for a text with neither a currency sign nor an accountant's minus, `(45)` or `45-`."""
        values = np.full(len(texts), np.nan)
        is_money = arrow.matches(texts, r"[\p{Sc}(]|-\s*$")
        if is_money.any():
            bare, has_sign = _without_money_signs(arrow.select(texts, is_money))
            amounts = replace(self, declared=True)._read(bare)
            values[is_money] = amounts if has_sign.all() else np.where(has_sign, amounts, self._read(bare))
        return self.without_gaps(values)

    def is_gap(self, text: str) -> bool:
        return text.strip().lower() in self._gap_words or self._is_gap_number(text)

    def gaps(self, texts: pa.Array, among_numbers: bool = False) -> Mask:
        words = [*self._gap_words, *map(str.lower, _MISSING_NUMBERS if among_numbers else ())]
        found = arrow.to_mask(pc.is_in(pc.utf8_lower(arrow.trim(texts)), arrow.from_texts(words)))
        return found | np.isin(self._read(texts), self._gap_numbers) if len(self._gap_numbers) else found

    def without_gaps(self, values: Floats) -> Floats:
        """NaN for a number that the user has called a gap, such as -999, however the file spells it."""
        if not len(self._gap_numbers):
            return values
        return np.where(np.isin(values, self._gap_numbers), np.nan, values)

    def is_ambiguous(self, text: str) -> bool:
        return self.may_be_ambiguous(text) and bool(np.isnan(self.read_amounts(arrow.from_texts([text]))[0]))

    def may_be_ambiguous(self, text: str) -> bool:
        """Whether this text is an amount by itself, and none among numbers in the other mark."""
        return not self.declared and bool(re.match(_TWO_FACED, text)) and not self._is_gap_number(text)

    def complaint(self, text: str, wanted: str, is_ambiguous: bool) -> tuple[str, str | None]:
        """Why this cell is not what was wanted, and the cure if there is a particular one."""
        if is_ambiguous:
            mark = "." if "." in text else ","
            message = f"{quoted(text)} is ambiguous: {quoted(mark)} may mark decimals or thousands"
            return message, DECIMAL_HINT
        if self._is_gap_number(text):
            return f"{quoted(text)} is a gap by --missing, but must be {wanted}", None
        return f"{quoted_cell(text)} is not {wanted}", None

    @cached_property
    def _gap_words(self) -> frozenset[str]:
        return frozenset(word.strip().lower() for word in (*_MISSING_WORDS, *_MISSING_DATES, *self.missing))

    @cached_property
    def _gap_numbers(self) -> Floats:
        values = self._read(arrow.from_texts(self.missing))
        return values[~np.isnan(values)]

    def _is_gap_number(self, text: str) -> bool:
        """Asked for each bad row, so without Arrow where that can be helped."""
        if not len(self._gap_numbers) or not _FIGURES.fullmatch(text):
            return False
        return bool(np.isin(self._read(arrow.from_texts([text])), self._gap_numbers)[0])

    def _read(self, texts: pa.Array) -> Floats:
        values = self._read_plain(texts)
        return self._read_any_spelling(_tidy(texts)) if values is None else values

    def _read_plain(self, texts: pa.Array) -> Floats | None:
        """The quick way, where each text is a bare number or a usual gap."""
        if self.mark == "." or not arrow.holds_any(texts, "."):
            plain = texts if self.mark == "." else pc.replace_substring(texts, ",", ".")
            with suppress(pa.ArrowInvalid):
                return _cast(plain)
            with suppress(pa.ArrowInvalid):
                is_gap = pc.is_in(plain, arrow.from_texts([*_MISSING_WORDS, *_MISSING_NUMBERS]))
                return _cast(pc.if_else(is_gap, arrow.scalar("nan"), pc.ascii_trim_whitespace(plain)))
        return None

    def _read_any_spelling(self, texts: pa.Array) -> Floats:
        other_mark = OTHER_MARK[self.mark]
        own, other = (arrow.matches(texts, _SPELLINGS[mark]) for mark in (self.mark, other_mark))
        both, other = own & other, other & ~own
        if not self.declared:
            own = own & ~(both & arrow.to_mask(pc.match_substring(texts, other_mark)))
        values = np.full(len(texts), np.nan)
        for rows, mark, thousands in ((own, self.mark, other_mark), (other, other_mark, self.mark)):
            if rows.any():
                plain = arrow.select(texts, rows)
                plain = pc.replace_substring_regex(plain, rf"[{thousands}{_SPACERS}\pZ]", "")
                # As an exponent, so that 70% is the very same float as 0.7.
                values[rows] = _cast(pc.replace_substring(pc.replace_substring(plain, mark, "."), "%", "e-2"))
        return values


def dots_among_numbers(names: Collection[str]) -> set[str]:
    """Those of these labels that are gaps such as `.` and `.a`, since all the others are numbers."""
    dots = {name for name in names if name.strip().lower() in _DOTS}
    others = [name for name in names if name not in dots]
    return dots if others and all(isinstance(loose_key(name), Decimal) for name in others) else set()


def two_faced(texts: pa.Array) -> Mask:
    """The texts such as `2.500` and `$2,500`, whose worth hangs on which mark is the decimal one."""
    data = np.frombuffer(arrow.to_bytes(texts), np.uint8)
    lengths = arrow.byte_lengths(texts)
    found: Mask = lengths >= len("2.500")
    # The pattern is slow, so it sees only what ends in a mark and three digits, or in a sign.
    if found.any():
        ends = np.cumsum(lengths)[found]
        found[found] = ~_IS_DIGIT[data[ends - 4]] & _IS_DIGIT[data[ends - 3]] | ~_IS_DIGIT[data[ends - 1]]
        found[found] = arrow.matches(arrow.select(texts, found), _TWO_FACED)
    return found


def shows(texts: pa.Array, mark: str) -> Mask:
    """The numbers that can be read only with this decimal mark: for a comma, `0,9` and `1.250.000`."""
    found = arrow.matches(texts, _ONLY_WITH[mark])
    if found.any():
        numbers = arrow.select(texts, found)
        found[found] = ~two_faced(numbers) & ~arrow.matches(numbers, _IP_ADDRESS)
    return found


def currencies(texts: pa.Array) -> list[tuple[str, Mask]]:
    """Each currency sign, with the texts that hold it."""
    if not arrow.holds_any(texts, "$") and arrow.to_bytes(texts).to_pybytes().isascii():
        return []
    around, positions = arrow.distinct(pc.utf8_trim(texts, "0123456789.,-−+()" + _SPACERS))
    found = pc.extract_regex(arrow.from_texts(around), f"(?P<sign>{_CURRENCY})")
    signs = np.array([normalize("NFKC", each["sign"]) if each else "" for each in found.to_pylist()])
    return [(sign, (signs == sign)[positions]) for sign in dict.fromkeys(signs.tolist()) if sign]


def mark_of_rows(cells: pa.Array, rows: int) -> dict[str, Mask]:
    """For each decimal mark, the rows in which more cells show it than show the other."""
    point, comma = (shows(cells, mark).reshape(rows, -1).sum(axis=1) for mark in MARKS)
    return {".": point > comma, ",": comma > point}


def _cast(texts: pa.Array) -> Floats:
    return arrow.to_floats(pc.cast(texts, pa.float64()))


def _tidy(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_trim_whitespace(texts), "−", "-")


def _without_money_signs(texts: pa.Array) -> tuple[pa.Array, Mask]:
    """An accountant's minus becomes a plain one. Also, which texts had a currency sign."""
    texts, figure = _tidy(texts), rf"[-+(]?\pZ*[\d.,][\d.,{_SPACERS}]*[-)]?"
    has_sign = arrow.matches(texts, rf"^([-+(]?\pZ*{_CURRENCY}\pZ*{figure}|{figure}\pZ*{_CURRENCY}\)?)$")
    bare = pc.replace_substring_regex(texts, rf"\pZ*{_CURRENCY}\pZ*", "")
    if not has_sign.all():
        bare = pc.if_else(arrow.from_numpy(has_sign), bare, texts)
    if arrow.holds_any(bare, "("):
        bare = pc.replace_substring_regex(bare, r"^\(\pZ*([\d.,].*?)\pZ*\)$", r"-\1")
    if arrow.holds_any(bare, "-"):
        bare = pc.replace_substring_regex(bare, r"^([\d.,].*\d)-$", r"-\1")
    return bare, has_sign
