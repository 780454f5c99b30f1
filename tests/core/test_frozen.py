from dataclasses import field, replace

import pytest

from bayescost_cli.core.frozen import frozen


@frozen
class Point:
    x: int
    note: str = field(default="", compare=False)


@frozen
class Other(Point):
    secret: str = field(default="", repr=False)


@frozen(eq=False, kw_only=True)
class Thing:
    x: int


def test_equal_are_those_of_one_class_with_the_same_compared_fields():
    assert len({Point(1), Point(1, "a"), replace(Point(2), x=1)}) == 1
    assert len({Point(1), Point(2), Other(1), Other(1, secret="a")}) == 4
    assert Point(1) != Other(1)
    assert repr(Other(1, "a", "b")) == "Other(x=1, note='a')"


def test_the_options_are_those_of_a_dataclass():
    assert Thing(x=1) != Thing(x=1)
    with pytest.raises(TypeError):
        Thing(1)
