"""Sections as text for a terminal or a log."""

import io
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from bayescost_cli.errors import printable
from bayescost_cli.report.document import Command, Paragraph, Section, TextTable

PLAIN_WIDTH = 80

_STYLES = {"lead": "bold", "plain": "", "warning": "yellow", "note": "dim"}
_RULE_BELOW_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")
_NARROWEST_NAME = 17
_GAP = 2


def render_terminal(sections: Iterable[Section], width: int = PLAIN_WIDTH, colour: bool = False) -> str:
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=width,
        height=25,
        force_terminal=colour,
        color_system="standard" if colour else None,
    )
    for section in sections:
        previous: object = None
        if section.title:
            console.print(_text(section.title, "bold cyan"))
        for block in section.blocks:
            if previous and TextTable in (type(previous), type(block)):
                console.print()
            if isinstance(block, Paragraph):
                console.print(_text(block.text, _STYLES[block.tone]))
            elif isinstance(block, Command):
                console.print(_text("  " + block.text, "green"), soft_wrap=True)
            else:
                widths = _column_widths(block, width)
                console.width = sum(widths) + _GAP * len(widths)
                console.print(_table(block, widths))
                console.width = width
            previous = block
        console.print()
    return "\n".join(line.rstrip() for line in buffer.getvalue().rstrip().split("\n")) + "\n"


def _text(text: str, style: str = "") -> Text:
    """As Text, since rich would read `p[fraud]` as markup and `:ok:` as an emoji."""
    return Text(printable(text), style)


def _column_widths(table: TextTable, width: int) -> list[int]:
    """Names fold, and then headers. A figure is never cut: rather than that, the table overflows."""
    columns = [[printable(cell) for cell in column] for column in zip(table.header, *table.rows, strict=True)]
    widths = [max(1, *map(cell_len, column)) for column in columns]
    least = [min(natural, _NARROWEST_NAME) for natural in widths[: table.name_columns]]
    least += [
        max(1, *map(cell_len, [*header.split(), *cells])) for header, *cells in columns[table.name_columns :]
    ]
    excess = sum(widths) + _GAP * (len(widths) - 1) - width
    for position in sorted(range(len(widths)), key=lambda position: least[position] - widths[position]):
        cut = max(0, min(excess, widths[position] - least[position]))
        widths[position] -= cut
        excess -= cut
    return widths


def _table(table: TextTable, widths: list[int]) -> RichTable:
    result = RichTable(box=_RULE_BELOW_HEADER, show_edge=False, pad_edge=False, padding=(0, 0, 0, _GAP - 1))
    for position, (name, width) in enumerate(zip(table.header, widths, strict=True)):
        justify: JustifyMethod = "left" if position < table.name_columns else "right"
        result.add_column(_text(name), justify=justify, overflow="fold", width=width)
    for row in table.rows:
        result.add_row(*map(_text, row))
    return result
