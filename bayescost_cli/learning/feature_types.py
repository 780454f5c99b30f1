"""Telling numeric columns from categorical ones, by a first pass over every cell."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import BayescostError, printable
from bayescost_cli.job.listener import Listener
from bayescost_cli.job.options import OnBad
from bayescost_cli.job.stream import Progress
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.numbers import is_missing
from bayescost_cli.tables.table import Table

_PROBED_CELLS = 16
_MOST_STRAY_SHARE = 0.2
_MOST_PLACEHOLDERS = 3  # words such as n/a, however often they stand among...
_MANY_NUMBERS = 20  # ...this many different numbers


@dataclass
class _Census:
    name: str
    numbers: int = 0
    words: int = 0
    some_numbers: set[float] = field(default_factory=set)
    some_words: set[str] = field(default_factory=set)
    are_words_ambiguous_numbers: bool = True
    first_word: BayescostError | None = None

    def add(self, batch: Batch, column: int) -> None:
        values = _numbers(batch, column)
        is_word = np.isnan(values)
        is_number = ~is_word
        is_word[list(batch.faults)] = is_number[list(batch.faults)] = False
        self.numbers += int(is_number.sum())
        if len(self.some_numbers) < _MANY_NUMBERS:
            self.some_numbers.update(np.unique(values[is_number])[:_MANY_NUMBERS].tolist())
        if not is_word.any():
            return
        texts = batch.text(column)
        is_word &= ~is_missing(texts)
        self.words += int(is_word.sum())
        if len(self.some_words) <= _MOST_PLACEHOLDERS and is_word.any():
            words = arrow.distinct(arrow.select(texts, is_word))[0][: _MOST_PLACEHOLDERS + 1]
            self.some_words.update(words)
            self.are_words_ambiguous_numbers &= all(map(batch.style.is_ambiguous, words))
            self.first_word = self.first_word or self._complaint(batch, int(is_word.argmax()), words[0])

    @property
    def is_numeric(self) -> bool:
        """Also where a few words have strayed in, since taking the numbers for names would hide that."""
        return (
            self.words <= _MOST_STRAY_SHARE * (self.numbers + self.words)
            or self.words == 1 < self.numbers
            or (len(self.some_words) <= _MOST_PLACEHOLDERS and len(self.some_numbers) >= _MANY_NUMBERS)
            or self.are_words_ambiguous_numbers
        )

    def _complaint(self, batch: Batch, row: int, word: str) -> BayescostError:
        message, cure = batch.style.complaint(word)
        if cure is None:
            message += ", unlike other cells of this column"
            flag = f"--categorical {printable(shlex.quote(self.name))}"
            cure = f"fix or empty the cell, pass {flag} if the values are names, or pass --on-bad skip"
        return BayescostError(message, batch.place(row, self.name), cure)


def _numbers(batch: Batch, column: int) -> Floats:
    """Trying a word in every spelling of a number is slow, so a column of names tries each only once."""
    cells = batch.values(column)
    if pa.types.is_string(cells.type) and np.isnan(batch.style.read(cells[:_PROBED_CELLS])).all():
        texts, positions = arrow.distinct(batch.text(column))
        return batch.style.read(arrow.from_texts(texts))[positions]
    return batch.numbers(column)


def numeric_columns(table: Table, columns: Sequence[int], on_bad: OnBad, listener: Listener) -> list[int]:
    """Those of the columns whose cells are numbers or missing. A stray word among numbers is a bad row."""
    censuses = {column: _Census(table.layouts[0].columns[column]) for column in columns}
    progress = Progress(listener, "Looking at the columns")
    for block in table.blocks(needed=columns, again=True) if columns else ():
        batch = block()
        for column, census in censuses.items():
            census.add(batch, column)
        progress.advance(batch.size, batch.share_read)
    numeric = {column: census for column, census in censuses.items() if census.is_numeric}
    for census in numeric.values():
        if census.first_word and on_bad is OnBad.STOP:
            raise census.first_word
    return list(numeric)
