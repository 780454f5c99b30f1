"""Telling numbers, times and categories apart, by a first pass over every cell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError, shell_word
from bayescost_cli.core.listener import Listener
from bayescost_cli.core.texts import fold
from bayescost_cli.inputs.features import read_answers, read_bounds, read_clocks
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.models.features import Cells
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells import times
from bayescost_cli.tables.io.table import Table

_PROBED_CELLS = 32
_MOST_STRAY_SHARE = 0.2
_MOST_PLACEHOLDERS = 3  # words such as "unknown", however often they stand among...
_MANY_NUMBERS = 20  # ...this many different numbers
_LIKELY_TIMES = -200 * 3.16e7, 250 * 3.16e7  # from about 1770 to 2220: 1001-05 is more likely a code

_CODE_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|code|nbr|zip|zipcode|postcode|sku|mcc))|.*[a-z](I[dD]|Code)"
    r"|(?i:(store|shop|branch|outlet|warehouse|dept|department|item|product|article)[\W_]?(no|nr|number)?)"
)


@dataclass
class ColumnProfile:
    """What kinds of cells one column holds."""

    name: str
    a_bound: str | None = None  # such as ">4"
    _numbers: int = 0
    _some_numbers: set[float] = field(default_factory=set)
    _are_whole: bool = True
    _do_repeat: bool = False
    _words: Counter[Cells] = field(default_factory=Counter)  # by how they can be read; PLAIN counts them all
    _some_words: set[str] = field(default_factory=set)  # that are no bounds
    _are_words_ambiguous_numbers: bool = True
    _first_strays: dict[Cells, BayescostError] = field(default_factory=dict)  # were the column read so

    def add(self, batch: Batch, column: int) -> None:
        values = self._amounts(batch, column)
        is_word = np.isnan(values)
        is_number = ~is_word
        is_word[list(batch.faults)] = is_number[list(batch.faults)] = False
        self._add_numbers(values[is_number])
        if is_word.any():
            is_word &= ~batch.style(column).gaps(batch.text(column), among_numbers=True)
        if is_word.any():
            self._add_words(batch, column, is_word)

    @property
    def cells(self) -> Cells | None:
        """None for categories. A few strays change nothing: taking numbers for names would hide them."""
        numbers, words = self._numbers, self._words[Cells.PLAIN]
        for kind in (Cells.TIME, Cells.CLOCK):
            if self._words[kind] > 0 and self._words[kind] >= (1 - _MOST_STRAY_SHARE) * (numbers + words):
                return kind
        is_yes_or_no = self._some_numbers <= {0, 1} and self._words[Cells.YES_NO] == words
        if is_yes_or_no and (numbers or len(set(map(fold, self._some_words))) > 2):
            return Cells.YES_NO
        if self.a_bound and len(self._some_numbers) < 2:  # then "<5" and ">5" are the names of bands
            return None
        if self._are_whole and self._do_repeat and _CODE_NAME.fullmatch(self.name.strip()):
            return None
        strays = words - self._words[Cells.BOUNDED]
        is_numeric = (
            strays <= _MOST_STRAY_SHARE * (numbers + words)
            or strays == 1 < numbers
            or (len(self._some_words) <= _MOST_PLACEHOLDERS and len(self._some_numbers) >= _MANY_NUMBERS)
            or self._are_words_ambiguous_numbers
        )
        return (Cells.BOUNDED if self.a_bound else Cells.PLAIN) if is_numeric else None

    @property
    def is_mostly_numbers(self) -> bool:
        return self._numbers > self._words[Cells.PLAIN]

    @property
    def first_stray(self) -> BayescostError | None:
        if (cells := self.cells) is None:
            return None
        return self._first_strays.get(Cells.BOUNDED if cells is Cells.PLAIN else cells)

    def _amounts(self, batch: Batch, column: int) -> Floats:
        """Trying a word in every spelling of a number is slow, so a column of names tries each only once."""
        if self._words[Cells.PLAIN] <= self._numbers:
            return batch.read(column, money=True)[0]
        texts, positions = arrow.distinct(batch.text(column))
        return batch.style(column).read_amounts(arrow.from_texts(texts))[positions]

    def _add_numbers(self, values: Floats) -> None:
        self._numbers += len(values)
        self._are_whole = self._are_whole and bool((values == values.round()).all())
        if len(self._some_numbers) < _MANY_NUMBERS or (self._are_whole and not self._do_repeat):
            different = np.unique(values)
            self._some_numbers.update(different[:_MANY_NUMBERS].tolist())
            self._do_repeat |= len(different) < len(values)

    def _add_words(self, batch: Batch, column: int, is_word: Mask) -> None:
        words, positions = arrow.distinct(arrow.select(batch.text(column), is_word))
        texts, counts, rows = arrow.from_texts(words), np.bincount(positions), np.flatnonzero(is_word)
        self._words[Cells.PLAIN] += len(rows)
        is_bound = ~np.isnan(read_bounds(texts, batch.style(column)))
        if is_bound.any():
            self.a_bound = self.a_bound or words[int(is_bound.argmax())].strip()
        if len(self._some_words) <= _MOST_PLACEHOLDERS:
            strays = [words[at] for at in np.flatnonzero(~is_bound)[: _MOST_PLACEHOLDERS + 1]]
            self._some_words.update(strays)
            self._are_words_ambiguous_numbers &= all(
                batch.style(column).may_be_ambiguous(word) for word in strays
            )
        readable = {Cells.BOUNDED: is_bound}
        for kind, read in _READERS.items():  # reading every word of a text column in every way would be slow
            if self._words[kind] or not np.isnan(read(texts[:_PROBED_CELLS])).all():
                readable[kind] = ~np.isnan(read(texts))
        for kind, fits in readable.items():
            self._words[kind] += int(counts[fits].sum())
            if kind is Cells.TIME:
                fits = ~np.isnan(times.read_times(texts, batch.style(column).dates))
            if kind in (Cells.BOUNDED, Cells.TIME) and kind not in self._first_strays and not fits.all():
                row = int(rows[(positions == fits.argmin()).argmax()])
                self._first_strays[kind] = self._complaint(batch, column, row, kind)

    def _complaint(self, batch: Batch, column: int, row: int, kind: Cells) -> BayescostError:
        as_names = f"--categorical {shell_word(self.name)} if the values are names"
        rows = Rows(batch, batch.layout.columns)
        message, cure, _ = (
            rows.not_a_time(column, row) if kind is Cells.TIME else rows.unreadable(column, row, "a number")
        )
        if cure is None:
            message += ", unlike other cells of this column"
            as_gap = f"--missing {shell_word(rows.cell(column, row).strip())} if it means a gap"
            cure = f"fix the cell, or pass {as_gap}, {as_names}, or --on-bad skip"
        elif kind is Cells.TIME:
            cure += f"; or pass {as_names}"
        return BayescostError(message, batch.place(row, self.name), cure)


def _read_likely_times(texts: pa.Array) -> Floats:
    """In either order, so that an unclear date is refused rather than taken for a name."""
    seconds = times.read_times(texts, times.DateOrder.DMY)
    if np.isnan(seconds).any():
        seconds = np.fmax(seconds, times.read_times(texts, times.DateOrder.MDY))
    return np.where((seconds > _LIKELY_TIMES[0]) & (seconds < _LIKELY_TIMES[1]), seconds, np.nan)


_READERS = {Cells.YES_NO: read_answers, Cells.TIME: _read_likely_times, Cells.CLOCK: read_clocks}


def profile_columns(
    table: Table, columns: Sequence[int], on_bad: OnBad, listener: Listener
) -> dict[int, ColumnProfile]:
    """A stray word among numbers or times is a bad row."""
    profiles = {column: ColumnProfile(table.layouts[0].columns[column]) for column in columns}
    for rows in Scan(table, listener, "Looking at the columns", columns, again=True) if columns else ():
        for column, profile in profiles.items():
            profile.add(rows.batch, column)
    for profile in profiles.values():
        if on_bad is OnBad.STOP and (stray := profile.first_stray):
            raise stray
    return profiles
