"""Sections as text for a terminal or a log.

Laid out by hand, since loading rich's console and tables would take a tenth of a short run.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from bayescost_cli.core.errors import printable
from bayescost_cli.report.document import Command, Paragraph, Section, TextTable

PLAIN_WIDTH = 80

_BOLD, _DIM, _GREEN, _YELLOW, _CYAN = "1", "2", "32", "33", "36"  # as ANSI has them
_TONES = {"lead": _BOLD, "plain": "", "warning": _YELLOW, "note": _DIM}
_WORD = re.compile(r"\s*\S+\s*")
_NARROWEST_NAME = 17
_GAP = 2

_Line = tuple[str, str]  # a text and its style


def render_terminal(sections: Iterable[Section], width: int = PLAIN_WIDTH, colour: bool = False) -> str:
    lines = [(text.rstrip(), style) for section in sections for text, style in _lines(section, width)]
    texts = (f"\x1b[{style}m{text}\x1b[0m" if colour and style and text else text for text, style in lines)
    return "\n".join(texts).rstrip() + "\n"


def _lines(section: Section, width: int) -> Iterator[_Line]:
    previous: object = None
    if section.title:
        yield from ((line, f"{_BOLD};{_CYAN}") for line in _wrap(section.title, width))
    for block in section.blocks:
        is_after_notes = getattr(previous, "tone", "") == "note" and getattr(block, "text", "").endswith(":")
        if previous and (is_after_notes or TextTable in (type(previous), type(block))):
            yield "", ""
        if isinstance(block, Paragraph):
            yield from ((line, _TONES[block.tone]) for line in _wrap(block.text, width))
        elif isinstance(block, Command):
            yield "  " + printable(block.text), _GREEN
        else:
            yield from _table(block, _column_widths(block, width))
        previous = block
    yield "", ""


def _wrap(text: str, width: int) -> list[str]:
    """The width is in the cells that characters take on a screen. A longer word is folded."""
    lines = [""]
    for word in _WORD.findall(printable(text)):
        if cell_len(lines[-1] + word.rstrip()) <= width:
            lines[-1] += word
        else:
            lines += chop_cells(word, width) if cell_len(word.rstrip()) > width else [word]
    return [line.rstrip() for line in lines if line] or [""]


def _column_widths(table: TextTable, width: int) -> list[int]:
    """Names fold, and then headers. A figure is never cut: rather than that, the table overflows."""
    columns = [[printable(cell) for cell in column] for column in zip(table.header, *table.rows, strict=True)]
    widths = [max(1, *map(cell_len, column)) for column in columns]
    least = [min(natural, _NARROWEST_NAME) for natural in widths[: table.name_columns]]
    for header, *cells in columns[table.name_columns :]:
        least.append(max(1, *map(cell_len, [*header.split(), *cells])))
    excess = sum(widths) + _GAP * (len(widths) - 1) - width
    for position in sorted(range(len(widths)), key=lambda position: least[position] - widths[position]):
        cut = max(0, min(excess, widths[position] - least[position]))
        widths[position] -= cut
        excess -= cut
    return widths


def _table(table: TextTable, widths: list[int]) -> Iterator[_Line]:
    def aligned(cells: Sequence[str]) -> str:
        spaces = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
        return (" " * _GAP).join(
            cell + space if position < table.name_columns else space + cell
            for position, (cell, space) in enumerate(zip(cells, spaces, strict=True))
        )

    upwards = zip_longest(*map(reversed, map(_wrap, table.header, widths)), fillvalue="")
    yield from ((aligned(cells), _BOLD) for cells in reversed(list(upwards)))
    yield "─" * (sum(widths) + _GAP * (len(widths) - 1)), ""
    for row in table.rows:
        yield from ((aligned(cells), "") for cells in zip_longest(*map(_wrap, row, widths), fillvalue=""))
