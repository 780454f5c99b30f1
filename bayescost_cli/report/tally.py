"""Raw sums that can be added up block by block and run by run. Every figure derives from them.

A sum that is not in a tally is unknown, and so is every figure that needs it.
"""

import json
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.texts import as_spelled_in

MOST_GROUPS = 10_000
VERSION = 1

Sums = dict[str, Floats]
Combine = Callable[[Floats, Floats], Floats]


class Over(Enum):
    """The rows that a sum is over. A tally that has such rows, but not the sum, leaves it unknown."""

    ALL_ROWS = auto()
    LABELLED_ROWS = auto()
    RARE_ROWS = auto()  # those of a kind that every run that can have any has always counted


class Merging(NamedTuple):
    """A value that each block repeats, such as a group's bound, takes `blocks=np.fmax`."""

    over: Over
    blocks: Combine = np.add
    runs: Combine = np.add


def sums_over(
    over: Over, *names: str, blocks: Combine = np.add, runs: Combine = np.add
) -> dict[str, Merging]:
    return dict.fromkeys(names, Merging(over, blocks, runs))


def _family(name: str) -> str:
    return name.partition("/")[0]


@dataclass
class Keyed:
    """Sums whose first axis is a group. Groups are merged by name, and keep their first spelling."""

    groups: dict[str, int] = field(default_factory=dict)  # the positions on that axis, in order
    sums: Sums = field(default_factory=dict)

    @staticmethod
    def of(names: Sequence[str], sums: Sums) -> "Keyed":
        return Keyed({name: position for position, name in enumerate(names)}, sums)

    def group(self, name: str) -> Sums:
        return {key: sums[self.groups[name]] for key, sums in self.sums.items()}

    def add(self, other: "Keyed", addition: "_Addition") -> None:
        if self.groups == other.groups:  # as for every block of a run without --by
            self.sums = addition.add(self.sums, other.sums)
            return
        known = len(self.groups)
        names = as_spelled_in(self.groups, other.groups)
        positions = np.array([self.groups.setdefault(name, len(self.groups)) for name in names], np.intp)
        is_new = positions >= known
        merged = {}
        for name in addition.known(self.sums, other.sums):
            theirs = other.sums.get(name)
            sums = self.sums[name] if name in self.sums else np.zeros((0, *other.sums[name].shape[1:]))
            if theirs is not None and theirs.shape[1:] != sums.shape[1:]:
                continue
            # Always a copy, since a topic may keep one array under two names.
            sums = np.concatenate([sums, np.zeros((len(self.groups) - len(sums), *sums.shape[1:]))])
            if theirs is not None:
                sums[positions] = addition.combine(name, sums[positions], theirs)
                sums[positions[is_new]] = theirs[is_new]
            merged[name] = sums
        self.sums = merged

    def to_json(self) -> dict[str, Any]:
        return {"groups": list(self.groups), "by_group": _pack(self.sums)}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Keyed":
        return Keyed.of(stored["groups"], _unpack(stored["by_group"]))


class _Addition(NamedTuple):
    """Two tallies that are being added, each with the kinds of rows of which it has none."""

    rules: Mapping[str, Merging]
    ours_lacks: Collection[Over]
    theirs_lacks: Collection[Over]
    are_runs: bool

    def known(self, ours: Mapping[str, object], theirs: Mapping[str, object]) -> list[str]:
        kept = [name for name in ours if name in theirs or self._over(name) in self.theirs_lacks]
        return kept + [name for name in theirs if name not in ours and self._over(name) in self.ours_lacks]

    def add(self, ours: Sums, theirs: Sums) -> Sums:
        sums = {}
        for name in self.known(ours, theirs):
            if name not in ours or name not in theirs:
                sums[name] = ours[name] if name in ours else theirs[name]
            elif ours[name].shape == theirs[name].shape:
                sums[name] = self.combine(name, ours[name], theirs[name])
        return sums

    def _over(self, name: str) -> Over:
        return self.rules[_family(name)].over

    def combine(self, name: str, ours: Floats, theirs: Floats) -> Floats:
        merging = self.rules[_family(name)]
        return (merging.runs if self.are_runs else merging.blocks)(ours, theirs)


@dataclass
class Tally:
    """Each topic says what its own sums hold."""

    grouped: Keyed = field(default_factory=Keyed)  # by --by; without it, the one group is named ""
    overall: Sums = field(default_factory=dict)
    # By a topic's own groups. One that grows past MOST_GROUPS is unknown.
    tables: dict[str, Keyed] = field(default_factory=dict)
    rules: Mapping[str, Merging] = field(default_factory=dict)  # only a tally that is added to needs them

    @property
    def by_group(self) -> Sums:
        return self.grouped.sums

    def add(self, other: "Tally", are_runs: bool = False) -> None:
        """The other is a further block of this run, or another run. Sums of unlike shapes are unknown."""
        addition = _Addition(self.rules, self._lacks(), other._lacks(), are_runs)
        self.grouped.add(other.grouped, addition)
        check_group_count(len(self.grouped.groups))
        self.overall = addition.add(self.overall, other.overall)
        known = addition.known(self.tables, other.tables)
        self.tables = {name: self.tables.get(name, Keyed()) for name in known}
        to_nothing = _Addition(self.rules, set(Over), (), are_runs)
        for name in self.tables.keys() & other.tables.keys():
            table = self.tables[name]
            table.add(other.tables[name], addition if table.sums else to_nothing)
            if len(table.groups) > MOST_GROUPS:
                del self.tables[name]

    def _lacks(self) -> set[Over]:
        counts = {Over.ALL_ROWS: "decisions", Over.LABELLED_ROWS: "labelled_by_class"}
        absent = (over for over, name in counts.items() if not np.count_nonzero(self.by_group.get(name, 0)))
        return {Over.RARE_ROWS, *absent}

    def drop(self, *names: str) -> None:
        for name in names:
            for held in (self.by_group, self.overall, self.tables):
                held.pop(name, None)

    def whole(self) -> Sums:
        return {name: sums.sum(axis=0) for name, sums in self.by_group.items()} | self.overall

    def ungrouped(self) -> "Tally":
        sums = {name: sums.sum(axis=0, keepdims=True) for name, sums in self.by_group.items()}
        return Tally(Keyed.of([""], sums), self.overall, self.tables, self.rules)

    def to_json(self, axes: Sequence[Sequence[str]]) -> dict[str, Any]:
        """`axes` are the classes and actions, which give the sums their meaning."""
        return {
            "version": VERSION,
            "checksum": self._checksum(axes),
            **self.grouped.to_json(),
            "overall": _pack(self.overall),
            "tables": {name: table.to_json() for name, table in self.tables.items()},
        }

    @staticmethod
    def from_json(
        stored: Mapping[str, Any], axes: Sequence[Sequence[str]], rules: Mapping[str, Merging]
    ) -> "Tally":
        """Raises ValueError, or another of Python's own errors, if it is not what `to_json` gave."""
        tables = {name: Keyed.from_json(table) for name, table in stored.get("tables", {}).items()}
        tally = Tally(Keyed.from_json(stored), _unpack(stored["overall"]), tables, rules)
        if tally._checksum(axes) != stored["checksum"]:
            raise ValueError("the checksum differs")
        # There is no telling how a later version's sums merge.
        names = (*tally.by_group, *tally.overall, *tables)
        tally.drop(*(name for name in names if _family(name) not in rules))
        for table in tables.values():
            table.sums = {name: sums for name, sums in table.sums.items() if _family(name) in rules}
        return tally

    def _checksum(self, axes: Sequence[Sequence[str]]) -> str:
        crc = _crc([*axes, list(self.grouped.groups)], self.by_group | self.overall, 0)
        for name, table in sorted(self.tables.items()):
            crc = _crc([name, list(table.groups)], table.sums, crc)
        return f"{crc:08x}"


def _crc(names: Sequence[object], held: Sums, crc: int) -> int:
    crc = zlib.crc32(json.dumps(names).encode(), crc)
    for name, sums in sorted(held.items()):
        canonical = np.where(np.isfinite(sums), sums + 0.0, np.inf).astype("<f8")
        crc = zlib.crc32(f"{name}{sums.shape}".encode() + canonical.tobytes(), crc)
    return crc


def check_group_count(count: int) -> None:
    if count > MOST_GROUPS:
        hint = "pass --by a column with fewer different values"
        raise BayescostError(f"there are more groups than the limit of {MOST_GROUPS:,}", hint=hint)


def _pack(held: Sums) -> dict[str, Any]:
    """The form is sparse, since most cells of a large confusion table are 0."""
    stored = {}
    for name, sums in held.items():
        at = np.flatnonzero(sums)
        values = sums.ravel()[at]
        listed = np.where(np.isfinite(values), values, np.array(None)).tolist()
        stored[name] = {"shape": sums.shape, "at": at.tolist(), "values": listed}
    return stored


def _unpack(stored: Mapping[str, Any]) -> Sums:
    held = {name: np.zeros(packed["shape"]) for name, packed in stored.items()}
    for name, packed in stored.items():
        held[name].flat[packed["at"]] = np.array(packed["values"], np.float64)
    return held
