"""What a doubt is, and how its evidence is weighed as the rows go by."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, Place, Warn

_EARLY_COUNTS = 100, 1000
_STRIDE = 10_000

DoubtName = StrEnum("DoubtName", "scores features costs ids repeats guarantee periods tails quotes training")
"""Every doubt, in the manual's order. Each is the `DOUBT` of the file of its name."""

Trusted = Collection[str]
"""The names that `--trust` was given."""


class Evidence(NamedTuple):
    """What one input shows, and what to do about it."""

    message: str
    cure: str = ""
    place: Place | None = None


class Doubt:
    """`signs` are its rows of the manual's table: one for each kind of evidence."""

    def __init__(self, name: str, *signs: str) -> None:
        self.name = name
        self.signs = signs

    def stop(self, evidence: Evidence | None, trusted: Trusted) -> None:
        """Stop the run if there is evidence, unless the user has overruled this doubt."""
        if evidence and self.name not in trusted:
            hint = f"{evidence.cure}; to go on anyway, pass --trust {self.name}"
            raise BayescostError(evidence.message, evidence.place, hint)


class Check:
    """Looks for evidence that builds up over the rows. Whoever reads them calls `Rows.show` with it.

    A check is hashable and does not change. What it has seen so far is kept by the `Scales`.
    One without a doubt is for what the input cannot settle, and only warns, at the end.
    """

    doubt: ClassVar[Doubt | None] = None
    takes_whole_blocks: ClassVar[bool] = False  # with their bad rows, and so is weighed only at the end

    def add(self, seen: Any, *marks: Any, **_: Any) -> Any:
        """Take in what `Rows.show` was given. `seen` starts as 0, and by default counts each mask's rows."""
        return seen + np.array([np.count_nonzero(mask) for mask in marks])

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence | None:
        """Until the input `is_whole`, the rows so far may be one end of a sorted table."""
        raise NotImplementedError


class Shown(NamedTuple):
    """Some rows' marks for each check. A mark is an array whose last axis is the row, or else a constant."""

    size: int
    marks: Mapping[Check, Sequence[Any]]

    def select(self, rows: Mask | slice) -> "Shown":
        size = len(range(self.size)[rows]) if isinstance(rows, slice) else int(np.count_nonzero(rows))
        if size == self.size:
            return self
        marks = {
            check: [mark[..., rows] if isinstance(mark, np.ndarray) else mark for mark in marks]
            for check, marks in self.marks.items()
            if not check.takes_whole_blocks
        }
        return Shown(size, {**self.marks, **marks})


class Scales:
    """Weighs at fixed counts of good rows and at the end, so where blocks are cut changes nothing."""

    def __init__(self, trusted: Trusted) -> None:
        self._trusted = trusted
        self._rows = 0
        self._seen: dict[Check, Any] = {}

    def add(self, shown: Shown) -> None:
        self._take(shown, whole_blocks=True)
        start = 0
        while start < shown.size:
            due = next((n for n in _EARLY_COUNTS if n > self._rows), (self._rows // _STRIDE + 1) * _STRIDE)
            part = shown.select(slice(start, start + due - self._rows))
            self._take(part, whole_blocks=False)
            start += part.size
            self._rows += part.size
            if self._rows == due:
                self.weigh(is_whole=False)

    def _take(self, shown: Shown, whole_blocks: bool) -> None:
        for check, marks in shown.marks.items():
            is_trusted = check.doubt and check.doubt.name in self._trusted
            if check.takes_whole_blocks == whole_blocks and not is_trusted:
                self._seen[check] = check.add(self._seen.get(check, 0), *marks)

    def weigh(self, is_whole: bool = True) -> None:
        for check, seen in self._seen.items():
            if check.doubt and (is_whole or not check.takes_whole_blocks):
                check.doubt.stop(check.weigh(seen, self._rows, is_whole), self._trusted)

    def advise(self, warn: Warn) -> None:
        for check, seen in self._seen.items():
            if not check.doubt and (evidence := check.weigh(seen, self._rows, is_whole=True)):
                warn("; ".join(filter(None, [evidence.message, evidence.cure])))
