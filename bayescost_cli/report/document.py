"""Sentences and tables, for any format that people read. All their text is plain, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["lead", "plain", "warning", "note"] = "plain"


@dataclass(frozen=True)
class Command:
    """A line to copy into a shell."""

    text: str


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    name_columns: int = 1  # the first columns hold names, the others figures


Block = Paragraph | Command | TextTable


@dataclass(frozen=True)
class Section:
    title: str | None
    blocks: Sequence[Block]
    key: str = ""  # lets a page place its plots
