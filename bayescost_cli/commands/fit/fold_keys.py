"""`--group` and `--time`: the columns that say which rows may judge which."""

from collections.abc import Collection

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.inputs.keys import KeyReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.models.fitting.folds import FoldKeys
from bayescost_cli.tables.header import Header

_ALONE = -1


class FoldKeyReader:
    """For one thread only: it keeps what it has read."""

    def __init__(self, header: Header, group: str | None, time: str | None = None) -> None:
        self._keys = None if group is None else KeyReader(header, [group], "--group", are_ids=True)
        self.time = None if time is None else header.find(time, "--time")
        self.is_time_a_number = False  # such as a year, or the number of a week
        self._numbers: dict[str, int] = {}
        self._groups: list[Indices] = []
        self._times: list[Floats] = []

    @property
    def columns(self) -> Collection[int]:
        return [*(self._keys.positions if self._keys else ()), *([] if self.time is None else [self.time])]

    @property
    def group_column(self) -> int | None:
        """Where each value of one column is a group."""
        keys = self._keys.keys if self._keys else []
        return keys[0].column if len(keys) == 1 and keys[0].period is None else None

    def read(self, rows: Rows) -> None:
        if self.time is not None and self.is_time_a_number:
            rows.require(np.isfinite(rows.numbers(self.time)), self.time, "a number, which --time needs")
            self._times.append(rows.numbers(self.time))
        elif self.time is not None:
            rows.require_times(self.time)
            self._times.append(rows.times(self.time))
        if self._keys:
            self._keys.check(rows)
            grouping, groups = self._keys.groups(rows, good := rows.good), np.full(rows.size, _ALONE)
            is_gap, known = rows.batch.style(self._keys.positions[0]).is_gap, self._numbers
            numbers = [_ALONE if is_gap(n) else known.setdefault(n, len(known)) for n in grouping.names]
            groups[slice(None) if good is None else good] = np.array(numbers, np.intp)[grouping.positions]
            self._groups.append(groups)

    def finish(self) -> FoldKeys:
        """A row without a group is one by itself."""
        groups = np.concatenate(self._groups) if self._groups else None
        if groups is not None:
            groups = np.where(groups == _ALONE, len(self._numbers) + np.arange(len(groups)), groups)
        return FoldKeys(groups, np.concatenate(self._times) if self._times else None)
