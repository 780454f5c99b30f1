"""Sorting rows into groups by keys: columns, or the hour, day, week or month of a time column."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Mask, distinct
from bayescost_cli.core.errors import BayescostError, choices, quoted
from bayescost_cli.core.flags.forms import split_list
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import JOINT, WHOLE_WITH_POINT, as_part_of_group, group_keys
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.optimize.usage import Grouping
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.times import Period, name_periods, split_key
from bayescost_cli.tables.header import Header

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)|index|unnamed: \d+)|.*[a-z]I[dD]")


@frozen
class Key:
    column: int
    period: Period | None
    name: str  # as in `ts:day`
    is_id: bool  # so that `7.0` is `7`


class KeyReader:
    def __init__(self, header: Header, texts: Sequence[str], purpose: str, are_ids: bool = False) -> None:
        """Each text is a key, or several with commas. `purpose` names the flag or constraint."""
        listed = (key for text in texts for key in _split(header, text))
        self.keys = list(dict.fromkeys(_key(header, text, purpose, are_ids) for text in listed))

    @property
    def positions(self) -> list[int]:
        return [key.column for key in self.keys]

    def check(self, rows: Rows) -> None:
        """Marks the rows whose time cannot be read."""
        for key in self.keys:
            if key.period:
                rows.require_times(key.column)

    def groups(self, rows: Rows, good: Mask | None) -> Grouping:
        """Sort the good rows into groups. Ids keep their case."""
        groups = crossed([values_of(key, rows, good) for key in self.keys])
        return groups if self.keys[0].is_id else without_twins(groups)


def groups_by(keys: Sequence[Key], rows: Rows, good: Mask | None) -> Grouping:
    return without_twins(crossed([values_of(key, rows, good) for key in keys]))


def without_twins(groups: Grouping) -> Grouping:
    """Join the groups whose names mean the same. The earliest row names each, wherever blocks are cut."""
    keys = group_keys(groups.names)
    if len(set(keys)) == len(keys):
        return groups
    numbers: dict[str, int] = {}
    names: list[str] = []
    joined = np.empty(len(keys), np.intp)
    for group in np.argsort(np.unique(groups.positions, return_index=True)[1]).tolist():
        joined[group] = numbers.setdefault(keys[group], len(numbers))
        if len(numbers) > len(names):
            names.append(groups.names[group])
    return Grouping(joined[groups.positions], names)


def crossed(parts: Sequence[Grouping]) -> Grouping:
    """A group for each combination of the keys' values that some row has."""
    if len(parts) == 1:
        return parts[0]
    groups, names = parts[0].positions, list(map(as_part_of_group, parts[0].names))
    for part in parts[1:]:
        values = list(map(as_part_of_group, part.names))
        pairs, groups = distinct(groups * len(values) + part.positions)
        firsts, seconds = np.divmod(pairs, max(len(values), 1))
        names = [names[a] + JOINT + values[b] for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True)]
    return Grouping(groups, names)


def _split(header: Header, text: str) -> list[str]:
    is_one_key = header.has(text) or header.has(split_key(text)[0])
    return [text] if is_one_key else split_list(text) or [""]


def _key(header: Header, text: str, purpose: str, is_id: bool) -> Key:
    name, period = (text, None) if header.has(text) else split_key(text)
    before, _, after = text.rpartition(":")
    if not header.has(name) and before and header.has(before):
        message = f"{purpose}: {quoted(after)} in {quoted(text)} is not a period"
        raise BayescostError(message, hint=choices(after, list(Period), "periods"))
    column = header.find(name, purpose)
    return Key(column, period, header.columns[column] + (f":{period}" if period else ""), is_id)


def is_named_like_an_id(name: str) -> bool:
    return _ID_NAME.fullmatch(name.strip()) is not None


def as_ids(texts: pa.Array) -> pa.Array:
    """Without outer spaces, or the `.0` that a column with gaps gives its whole numbers."""
    ids = arrow.trim(texts)
    if arrow.holds_any(ids, ".") and pc.ends_with(ids, ".0").true_count:
        return pc.replace_substring_regex(ids, f"^{WHOLE_WITH_POINT}$", r"\1")
    return ids


def values_of(key: Key, rows: Rows, good: Mask | None) -> Grouping:
    if key.period:
        times = rows.times(key.column)
        names, positions = name_periods(times if good is None else times[good], key.period)
    else:
        cells = (as_ids if key.is_id else arrow.trim)(rows.unscaled(key.column))
        names, positions = arrow.distinct(arrow.select(cells, good))
    return Grouping(positions.astype(np.intp, copy=False), names)
