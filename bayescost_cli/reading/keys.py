"""Sorting rows into groups by keys: columns, or the hour, day, week or month of a time column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Indices, Mask
from bayescost_cli.decision.usage import Grouping
from bayescost_cli.errors import BayescostError, choices, quoted
from bayescost_cli.flags.forms import split_list
from bayescost_cli.reading.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.periods import JOINT, Period, name_periods, split_key


@dataclass(frozen=True)
class Key:
    column: int
    period: Period | None
    name: str  # as in `ts:day`


class KeyReader:
    def __init__(self, header: Header, texts: Sequence[str], purpose: str) -> None:
        """Each text is a key, or several with commas. `purpose` names the flag or constraint."""
        listed = [
            key
            for text in texts
            for key in ([text] if _is_one_key(header, text) else split_list(text) or [""])
        ]
        self.keys = list(dict.fromkeys(_key(header, text, purpose) for text in listed))

    @property
    def positions(self) -> list[int]:
        return [key.column for key in self.keys]

    def check(self, rows: Rows) -> None:
        """Marks the rows whose time cannot be read."""
        for key in self.keys:
            if key.period:
                rows.require_times(key.column)

    def groups(self, rows: Rows, good: Mask | None) -> Grouping:
        """Of the good rows."""
        return groups_by(self.keys, rows, good)


def groups_by(keys: Sequence[Key], rows: Rows, good: Mask | None) -> Grouping:
    names, groups = _values(keys[0], rows, good)
    if len(keys) > 1:
        names = _as_parts(names)
    for key in keys[1:]:
        values, positions = _values(key, rows, good)
        pairs, groups = np.unique(groups * len(values) + positions, return_inverse=True)
        values, firsts, seconds = _as_parts(values), *np.divmod(pairs, max(len(values), 1))
        names = [names[a] + JOINT + values[b] for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True)]
    return Grouping(groups, names)


def _as_parts(values: list[str]) -> list[str]:
    """A value that could pass for two is quoted, so that different groups keep different names."""
    return [
        '"' + value.replace('"', '""') + '"' if JOINT in f" {value} " or value.startswith('"') else value
        for value in values
    ]


def _is_one_key(header: Header, text: str) -> bool:
    return bool(header.matches(text) or header.matches(split_key(text)[0]))


def _key(header: Header, text: str, purpose: str) -> Key:
    name, period = (text, None) if header.matches(text) else split_key(text)
    before, _, after = text.rpartition(":")
    if not header.matches(name) and before and header.matches(before):
        message = f"{purpose}: {quoted(after)} in {quoted(text)} is not a period"
        raise BayescostError(message, hint=choices(after, list(Period), "periods"))
    column = header.find(name, purpose)
    return Key(column, period, header.columns[column] + (f":{period}" if period else ""))


def _values(key: Key, rows: Rows, good: Mask | None) -> tuple[list[str], Indices]:
    if key.period:
        times = rows.times(key.column)
        return name_periods(times if good is None else times[good], key.period)
    cells = arrow.trim(rows.text(key.column))
    names, positions = arrow.distinct(cells if good is None else arrow.select(cells, good))
    return names, positions.astype(np.intp)
