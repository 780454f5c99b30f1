"""Sections as Markdown."""

import re
from collections.abc import Iterable

from bayescost_cli.core.errors import printable
from bayescost_cli.report.document import Block, Command, Section, TextTable

# What could start emphasis, a link, HTML, an entity, maths, an emoji, a mention or a table cell.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>&|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;"}


def render_markdown(title: str, sections: Iterable[Section]) -> str:
    parts = [f"# {title}"]
    for section in sections:
        if section.title:
            parts.append(f"## {_escape(section.title)}")
        parts += map(_block, section.blocks)
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    return _ACTIVE.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), printable(text))


def _block(block: Block) -> str:
    if isinstance(block, TextTable):
        names = block.name_columns
        rule = [":--"] * names + ["--:"] * (len(block.header) - names)
        rows = ([*map(_escape, row[:names]), *row[names:]] for row in block.rows)
        return "\n".join(f"| {' | '.join(cells)} |" for cells in (map(_escape, block.header), rule, *rows))
    if isinstance(block, Command):
        return "    " + printable(block.text)
    return f"**{_escape(block.text)}**" if block.tone == "lead" else _escape(block.text)
