"""Sections as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bayescost_cli.core.errors import printable
from bayescost_cli.report.document import Block, Command, Section, TextTable

# What could start emphasis, a link, HTML, an entity, maths, an emoji, a mention or a table cell.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>&|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )"
)


def render_markdown(title: str, sections: Iterable[Section]) -> str:
    parts = [f"# {title}"]
    for section in sections:
        if section.title:
            parts.append(f"## {_escape(section.title)}")
        parts += map(_block, section.blocks)
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    return _ACTIVE.sub(
        lambda found: {"<": "&lt;", ">": "&gt;"}.get(found[0], "\\" + found[0]), printable(text)
    )


def _block(block: Block) -> str:
    if isinstance(block, TextTable):
        return "\n".join(_table_lines(block))
    if isinstance(block, Command):
        return "    " + printable(block.text)
    return f"**{_escape(block.text)}**" if block.tone == "lead" else _escape(block.text)


def _table_lines(table: TextTable) -> Iterator[str]:
    names = table.name_columns

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    yield line([_escape(name) for name in table.header])
    yield line([":--"] * names + ["--:"] * (len(table.header) - names))
    for row in table.rows:
        yield line([*map(_escape, row[:names]), *row[names:]])
