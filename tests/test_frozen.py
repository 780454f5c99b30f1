from dataclasses import FrozenInstanceError, asdict, field, replace
from functools import cached_property

import pytest

from bayescost_cli.frozen import frozen


@frozen
class Point:
    x: int
    y: int = 0
    note: str = field(default="", compare=False, repr=False)

    @cached_property
    def total(self):
        return self.x + self.y


@frozen(kw_only=True)
class Higher(Point):
    z: int = 0


@frozen(eq=False)
class Unique:
    x: int


def test_values_are_equal_by_their_class_and_compared_fields():
    assert {Point(1, 2, "a"), Point(1, 2, "b"), Point(1, 3)} == {Point(1, 2), Point(1, 3)}
    assert Point(1) != Higher(1) != Higher(1, z=1)
    assert Unique(1) != Unique(1)


def test_a_field_cannot_be_changed_but_a_property_can_be_cached():
    point = Point(1)
    with pytest.raises(FrozenInstanceError):
        point.y = 2
    assert point.total == 1
    assert point == Point(1)


def test_it_is_a_dataclass():
    point = replace(Higher(1, z=3), y=2)
    assert asdict(point) == {"x": 1, "y": 2, "note": "", "z": 3}
    assert repr(point) == "Higher(x=1, y=2, z=3)"
    with pytest.raises(TypeError):
        Higher(1, 2, "", 3)
