"""Raw sums that can be added up block by block and run by run. Every figure derives from them."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import BayescostError

MOST_GROUPS = 10_000
VERSION = 1

Sums = dict[str, Floats]


@dataclass
class Tally:
    """`counting.py` says what each sum holds."""

    groups: dict[str, int] = field(default_factory=dict)  # without --by, the one group is named ""
    by_group: Sums = field(default_factory=dict)  # the first axis is the group
    overall: Sums = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        """A sum that only one side has counts as 0 on the other."""
        positions = np.array(
            [self.groups.setdefault(name, len(self.groups)) for name in other.groups], np.intp
        )
        check_group_count(len(self.groups))
        for name in (name for name in other.by_group if name not in self.by_group):
            self.by_group[name] = np.zeros((0, *other.by_group[name].shape[1:]))
        for name, sums in self.by_group.items():
            if missing := len(self.groups) - len(sums):
                sums = self.by_group[name] = np.concatenate([sums, np.zeros((missing, *sums.shape[1:]))])
            if name in other.by_group:
                sums[positions] += other.by_group[name]
        for name, values in other.overall.items():
            self.overall[name] = self.overall.get(name, 0) + values

    def drop(self, *names: str) -> None:
        for name in names:
            self.by_group.pop(name, None)
            self.overall.pop(name, None)

    def whole(self) -> Sums:
        return {name: sums.sum(axis=0) for name, sums in self.by_group.items()} | self.overall

    def group(self, name: str) -> Sums:
        return {key: sums[self.groups[name]] for key, sums in self.by_group.items()}

    def ungrouped(self) -> "Tally":
        by_group = {name: sums.sum(axis=0, keepdims=True) for name, sums in self.by_group.items()}
        return Tally({"": 0}, by_group, self.overall)

    def to_json(self, axes: Sequence[Sequence[str]]) -> dict[str, Any]:
        """`axes` are the classes and actions, which give the sums their meaning."""
        return {
            "version": VERSION,
            "checksum": self._checksum(axes),
            "groups": list(self.groups),
            "by_group": {name: _pack(sums) for name, sums in self.by_group.items()},
            "overall": {name: _pack(sums) for name, sums in self.overall.items()},
        }

    @staticmethod
    def from_json(stored: Mapping[str, Any], axes: Sequence[Sequence[str]]) -> "Tally":
        """Raises ValueError, or another of Python's own errors, if it is not what `to_json` gave."""
        tally = Tally(
            {name: position for position, name in enumerate(stored["groups"])},
            {name: _unpack(sums) for name, sums in stored["by_group"].items()},
            {name: _unpack(sums) for name, sums in stored["overall"].items()},
        )
        if tally._checksum(axes) != stored["checksum"]:
            raise ValueError("the checksum differs")
        return tally

    def _checksum(self, axes: Sequence[Sequence[str]]) -> str:
        crc = zlib.crc32(json.dumps([*axes, list(self.groups)]).encode())
        for name, sums in sorted((self.by_group | self.overall).items()):
            canonical = np.where(np.isfinite(sums), sums + 0.0, np.inf).astype("<f8")
            crc = zlib.crc32(f"{name}{sums.shape}".encode() + canonical.tobytes(), crc)
        return f"{crc:08x}"


def check_group_count(count: int) -> None:
    if count > MOST_GROUPS:
        hint = "pass --by a column with fewer different values"
        raise BayescostError(f"there are more groups than the limit of {MOST_GROUPS:,}", hint=hint)


def _pack(sums: Floats) -> dict[str, Any]:
    """Sparse, since most cells of a large confusion table are 0."""
    at = np.flatnonzero(sums)
    values = sums.ravel()[at]
    listed = np.where(np.isfinite(values), values, np.array(None)).tolist()
    return {"shape": sums.shape, "at": at.tolist(), "values": listed}


def _unpack(packed: Mapping[str, Any]) -> Floats:
    sums = np.zeros(packed["shape"])
    sums.flat[packed["at"]] = np.array(packed["values"], np.float64)
    return sums
