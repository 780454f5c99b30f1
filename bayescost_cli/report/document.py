"""Sentences and tables, for any format that people read. All their text is plain, never markup."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from bayescost_cli.core.digits import DASH, column, column_style, money
from bayescost_cli.core.errors import counted
from bayescost_cli.report.schema import Mean


class Paragraph(NamedTuple):
    text: str
    tone: Literal["lead", "plain", "warning", "note"] = "plain"


class Command(NamedTuple):
    """A line to copy into a shell."""

    text: str


class TextTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    name_columns: int = 1  # the first columns hold names, the others figures


Block = Paragraph | Command | TextTable


class Section(NamedTuple):
    title: str | None
    blocks: Sequence[Block]
    key: str = ""  # lets a page place its plots


class Series(NamedTuple):
    """A line of a chart, or a column of a table."""

    name: str
    values: Sequence[float | None]
    role: Literal["main", "rival", "guide", "bound"] = "rival"


Column = tuple[str, Sequence[str]]  # a header and its cells

LONGEST_UNSORTED = 20
_SCREEN = 80
_GAP = 2
_NARROWEST_NAMES = 17


def table(name_columns: Mapping[str, Sequence[str]], figures: Mapping[str, Sequence[str]]) -> TextTable:
    """A column of dashes says nothing, so it goes."""
    columns = [*name_columns.items(), *((h, cells) for h, cells in figures.items() if set(cells) - {DASH})]
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    return TextTable([header for header, _ in columns], rows, len(name_columns))


def side_by_side(corner: str, names: Sequence[str], columns: Sequence[Column]) -> Iterator[TextTable]:
    """For any number of columns, whose headers may repeat: as many tables as it takes to fit a screen."""
    parts, room = list[list[Column]](), 0
    for header, cells in columns:
        width = _GAP + max(map(len, [*header.split(), *cells, ""]))
        if width > room:
            parts.append([])
            room = _SCREEN - min(max(map(len, [corner, *names])), _NARROWEST_NAMES)
        parts[-1].append((header, cells))
        room -= width
    for part in parts:
        headers, figures = zip(*part, strict=True)
        yield TextTable([corner, *headers], list(zip(names, *figures, strict=True)))


def with_intervals(header: str, amounts: Sequence[Mean | None]) -> dict[str, list[str]]:
    """Give a column of means, and one of their intervals."""
    means = [each and each["mean"] for each in amounts]
    bounds = [each and each["interval"] for each in amounts]
    style = column_style([*means, *(end for ends in bounds for end in ends or ())])
    intervals = [" to ".join(map(style, ends)) if ends else DASH for ends in bounds]
    return {header: column(means), "95% interval": intervals}


def cost_or_gain(cost: float | None, currency: str | None, past: bool = False) -> str:
    if cost is not None and cost < 0:
        return f"{'gained' if past else 'gain'} {money(-cost, currency)}"
    return f"cost {money(cost, currency)}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def rest(count: int, noun: str, plural: str | None = None) -> Iterator[Block]:
    if count > 0:
        yield Paragraph(f"Not shown: {counted(count, noun, plural)}. JSON and CSV reports list them.", "note")


def largest(sizes: Mapping[str, float], most: int) -> list[str]:
    """A short list stays in its own order; a long one has the largest first."""
    is_long = len(sizes) > min(most, LONGEST_UNSORTED)
    return sorted(sizes, key=lambda name: -sizes[name])[:most] if is_long else list(sizes)
