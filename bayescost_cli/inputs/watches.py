"""What is fine in a few rows but suspicious in many: counted block by block, and judged at the end."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from bayescost_cli.core.errors import Warn

_FEWEST_ODD_ROWS = 10


class Watch(Protocol):
    """It must be hashable: the sightings of equal watches are added up with `+`."""

    def warning(self, seen: Any, rows: int) -> str | None: ...


@dataclass(frozen=True)
class InMostRows:
    """Sees how many rows this is true of."""

    text: str

    def warning(self, seen: int, rows: int) -> str | None:
        return (
            f"in {seen:,} of {rows:,} rows, {self.text}" if seen > max(rows / 2, _FEWEST_ODD_ROWS) else None
        )


class Sightings:
    """Of a whole input."""

    def __init__(self) -> None:
        self._rows = 0
        self._seen: dict[Watch, Any] = {}

    def add(self, rows: int, sightings: Mapping[Watch, Any]) -> None:
        self._rows += rows
        for watch, seen in sightings.items():
            self._seen[watch] = self._seen[watch] + seen if watch in self._seen else seen

    def advise(self, warn: Warn) -> None:
        for watch, seen in self._seen.items():
            if message := watch.warning(seen, self._rows):
                warn(message)
