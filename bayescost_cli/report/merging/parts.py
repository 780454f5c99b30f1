"""What is kept of each report while they are added up."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bayescost_cli.report.schema import Setting


@dataclass(frozen=True)
class Part:
    name: str
    setting: Setting
    rows: float
    weight: float


def all_agree(values: Iterable[Any]) -> bool:
    first, *others = values
    return all(value == first for value in others)
