"""Checked access to the parts of a model file, so that a refusal can name the part."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.core.frozen import frozen

LARGEST = 1e40
"""No fit gives a larger parameter, and no sum of products of such parameters overflows."""

Part = TypeVar("Part")


@frozen
class Field:
    value: Any
    source: str
    path: str = ""

    def require(self, holds: object, wanted: str) -> None:
        if not holds:
            hint = "restore the file, or make it again with bayescost fit or bayescost calibrate"
            message = f"the model file is damaged: {self.path} must be {wanted}"
            raise BayescostError(message, Place(self.source), hint)

    def __getitem__(self, key: str) -> "Field":
        """An absent key has the value None."""
        self.require(isinstance(self.value, dict), "an object")
        return Field(self.value.get(key), self.source, f"{self.path}.{key}".lstrip("."))

    def optional(self, read: Callable[["Field"], Part]) -> Part | None:
        return None if self.value is None else read(self)

    def items(self, count: int | None = None) -> list["Field"]:
        self.require(isinstance(self.value, list), "a list")
        self.require(count in (None, len(self.value)), f"a list of {count}")
        return [Field(item, self.source, f"{self.path}[{at}]") for at, item in enumerate(self.value)]

    def each(self, read: Callable[["Field"], Part], least: int = 0) -> tuple[Part, ...]:
        self.require(len(items := self.items()) >= least, f"a list of {least} or more")
        return tuple(map(read, items))

    def text(self) -> str:
        # JSON can spell half of a surrogate pair, which no table can hold.
        self.require(str(self.value).encode(errors="replace").decode() == self.value, "text")
        return str(self.value)

    def names(self, least: int = 1) -> tuple[str, ...]:
        names = self.each(Field.text)
        self.require(len(set(names)) == len(names) >= least, f"{least} or more names, all different")
        return names

    def flag(self) -> bool:
        self.require(isinstance(self.value, bool), "true or false")
        return bool(self.value)

    def choice(self, known: Iterable[Part]) -> Part:
        found = [each for each in known if each == self.value]
        self.require(found, f"one of {listed(map(str, known))}")
        return found[0]

    def number(self, least: float = -LARGEST, most: float = LARGEST) -> float:
        self.require(is_number(self.value, least, most), f"a number from {least:g} to {most:g}")
        return float(self.value)

    def numbers(self, *shape: int | None, least: float = -LARGEST, most: float = LARGEST) -> Floats:
        """A length of None may be any."""
        if len(shape) > 1:
            return np.array([row.numbers(*shape[1:], least=least, most=most) for row in self.items(shape[0])])
        is_sized = isinstance(self.value, list) and shape[0] in (None, len(self.value))
        if not (is_sized and all(is_number(item, least, most) for item in self.value)):
            for item in self.items(shape[0]):  # which is slow, so it only finds the fault
                item.number(least, most)
        return np.array(self.value, np.float64)

    def knots(self) -> Floats:
        knots = self.numbers(None)
        self.require(len(knots) and (np.diff(knots) >= 1 / LARGEST).all(), "rising numbers")
        return knots

    def shares(self, count: int | None) -> Floats:
        shares = self.numbers(count, least=0)
        self.require(shares.all() and abs(shares.sum() - 1) < 1e-6, "positive shares that sum to 1")
        return shares


def is_number(value: object, least: float, most: float) -> bool:
    return (type(value) is float or type(value) is int) and least <= value <= most
