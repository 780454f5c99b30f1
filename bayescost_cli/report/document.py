"""Sentences and tables, for any format that people read. All their text is plain, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Paragraph(NamedTuple):
    text: str
    tone: Literal["lead", "plain", "warning", "note"] = "plain"


class Command(NamedTuple):
    """A line to copy into a shell."""

    text: str


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    name_columns: int = 1  # the first columns hold names, the others figures


Block = Paragraph | Command | TextTable


class Section(NamedTuple):
    title: str | None
    blocks: Sequence[Block]
    key: str = ""  # lets a page place its plots
