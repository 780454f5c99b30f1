"""What is kept of each report while they are added up."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from bayescost_cli.report.schema import Setting


class Part(NamedTuple):
    name: str
    setting: Setting
    rows: float
    weight: float


def all_agree(values: Iterable[Any]) -> bool:
    first, *others = values
    return all(value == first for value in others)
