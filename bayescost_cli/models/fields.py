"""Checked access to the parts of a model file, so that a refusal can name the part."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, listed

LARGEST = 1e40
"""No fit gives a larger parameter, and no sum of products of such parameters overflows."""

Choice = TypeVar("Choice", bound=StrEnum)


@dataclass(frozen=True)
class Field:
    value: Any
    source: str
    path: str = ""

    def damaged(self, complaint: str) -> BayescostError:
        return BayescostError(
            f"the model file is damaged: {self.path} {complaint}",
            Place(self.source),
            "restore the file, or make it again with bayescost fit or bayescost calibrate",
        )

    def require(self, holds: object, wanted: str) -> None:
        if not holds:
            raise self.damaged(f"must be {wanted}")

    def __getitem__(self, key: str) -> "Field":
        self.require(isinstance(self.value, dict), "an object")
        field = Field(self.value.get(key), self.source, f"{self.path}.{key}".lstrip("."))
        if key not in self.value:
            raise field.damaged("is missing")
        return field

    def get(self, key: str) -> "Field | None":
        """Gives None for an optional key that is absent."""
        self.require(isinstance(self.value, dict), "an object")
        return self[key] if key in self.value else None

    def items(self, count: int | None = None) -> list["Field"]:
        self.require(isinstance(self.value, list), "a list")
        self.require(count in (None, len(self.value)), f"a list of {count}")
        return [Field(item, self.source, f"{self.path}[{at}]") for at, item in enumerate(self.value)]

    def text(self) -> str:
        self.require(_is_text(self.value), "text")
        return str(self.value)

    def names(self, least: int) -> tuple[str, ...]:
        self.require(isinstance(self.value, list) and all(map(_is_text, self.value)), "a list of names")
        self.require(
            len(set(self.value)) == len(self.value) >= least, f"{least} or more names, all different"
        )
        return tuple(self.value)

    def flag(self) -> bool:
        self.require(isinstance(self.value, bool), "true or false")
        return bool(self.value)

    def choice(self, known: type[Choice]) -> Choice:
        self.require(self.value in list(known), f"one of {listed(known)}")
        return known(self.value)

    def number(self, least: float = -LARGEST, most: float = LARGEST) -> float:
        self.require(is_number(self.value, least, most), f"a number from {least:g} to {most:g}")
        return float(self.value)

    def numbers(self, *shape: int, least: float = -LARGEST, most: float = LARGEST) -> Floats:
        if len(shape) > 1:
            return np.array(
                [item.numbers(*shape[1:], least=least, most=most) for item in self.items(shape[0])]
            )
        self.require(isinstance(self.value, list) and len(self.value) == shape[0], f"a list of {shape[0]}")
        if not all(is_number(item, least, most) for item in self.value):
            for item in self.items():
                item.number(least, most)
        return np.array(self.value, np.float64)

    def knots(self) -> Floats:
        knots = self.numbers(len(self.items()))
        self.require(len(knots) and (np.diff(knots) >= 1 / LARGEST).all(), "rising numbers")
        return knots


def without_none(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def is_number(value: object, least: float, most: float) -> bool:
    return (type(value) is float or type(value) is int) and least <= value <= most


def is_position(value: object, count: int) -> bool:
    return type(value) is int and 0 <= value < count


def _is_text(value: object) -> bool:
    """JSON can spell half of a surrogate pair, which no table can hold."""
    return isinstance(value, str) and value.encode(errors="replace").decode() == value
