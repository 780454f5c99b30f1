"""Sections as text for a terminal or a log."""

import io
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from bayescost_cli.errors import printable
from bayescost_cli.report.document import Command, Paragraph, Section, Table

PLAIN_WIDTH = 80

_STYLES = {"lead": "bold", "plain": "", "warning": "yellow", "note": "dim"}
_RULE_BELOW_HEADER = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")
_NARROWEST_NAME = 8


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
            if previous and Table in (type(previous), type(block)):
                console.print()
            if isinstance(block, Paragraph):
                console.print(_text(block.text, _STYLES[block.tone]))
            elif isinstance(block, Command):
                console.print(_text("  " + block.text, "green"), soft_wrap=True)
            else:
                table = _table(block, width)
                console.width = max(width, _least_width(block))
                console.print(table)
                console.width = width
            previous = block
        console.print()
    return "\n".join(line.rstrip() for line in buffer.getvalue().rstrip().split("\n")) + "\n"


def _text(text: str, style: str = "") -> Text:
    """As Text, since rich would read `p[fraud]` as markup and `:ok:` as an emoji."""
    return Text(printable(text), style)


def _least_width(table: Table) -> int:
    """Names may fold, but a figure is never cut: rather than that, the table overflows."""
    columns = list(zip(table.header, *table.rows, strict=True))[table.name_columns :]
    widths = [max(map(len, [*header.split(), *cells]), default=0) for header, *cells in columns]
    return sum(widths) + (_NARROWEST_NAME + 2) * table.name_columns + 2 * len(widths)


def _table(table: Table, width: int) -> RichTable:
    result = RichTable(box=_RULE_BELOW_HEADER, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for position, name in enumerate(table.header):
        if position < table.name_columns:
            result.add_column(_text(name), overflow="fold")
        else:
            widest = max((len(row[position]) for row in table.rows), default=0)
            result.add_column(_text(name), justify="right", overflow="fold", min_width=widest)
    for row in table.rows:
        result.add_row(*map(_text, row))
    return result
