"""The parts of the reference that are made from the product itself."""

import io
import re
import textwrap
from contextlib import redirect_stdout
from importlib import import_module
from unittest.mock import patch

from bayescost_cli.cli.app import run_app
from bayescost_cli.commands import COMMANDS
from bayescost_cli.inputs.doubts.doubt import DoubtName

from support import ROOT

_PART = re.compile(r"(?<=<!-- make docs writes from here -->\n).*(?=<!-- to here -->)", re.DOTALL)
_SECTION = re.compile(r"^(\w.*:\n)((?:  -.*\n(?:   .*\n)*)+)", re.MULTILINE)
_FLAG = re.compile(r"  -.*\n(?:   .*\n)*")


def _help(command):
    with patch.dict("os.environ", COLUMNS="100"), redirect_stdout(io.StringIO()) as output:
        run_app([command, "--help"])
    return output.getvalue()


def _commands():
    """Describe each flag under the first command that has it, and only name it under the later ones."""
    described, parts = set(), []
    for command in COMMANDS:
        text, sections, shared = _help(command), [], []
        for heading, lines in _SECTION.findall(text.partition("Easily confused:")[0]):
            flags = {" ".join(flag.split()): flag for flag in _FLAG.findall(lines) if "--help" not in flag}
            shared += [f"`{re.search('--[a-z-]+', words)[0]}`" for words in flags if words in described]
            if new := [flag for words, flag in flags.items() if words not in described]:
                sections.append(heading + "".join(new))
            described.update(flags)
        summary = " ".join(text.split("\n\n")[1].split())
        parts.append(f"## {command}\n\n{summary}\n")
        if sections:
            parts.append("```text\n" + "\n".join(sections) + "```\n")
        if shared:
            parts.append(textwrap.fill(f"As above: {', '.join(shared)}.", 120, break_on_hyphens=False) + "\n")
    return "\n".join(parts)


def _doubts():
    doubts = {name: import_module(f"bayescost_cli.inputs.doubts.{name}").DOUBT for name in DoubtName}
    rows = [
        f"| {'' if number else f'`{name}`'} | {evidence} |\n"
        for name, doubt in doubts.items()
        for number, evidence in enumerate(doubt.signs)
    ]
    return "| `--trust` | The run stops when |\n|---|---|\n" + "".join(rows)


WRITERS = {ROOT / "docs/reference/commands.md": _commands, ROOT / "docs/reference/jobs.md": _doubts}


def fresh(page):
    text, found = _PART.subn(lambda _: f"\n{WRITERS[page]()}\n", page.read_text())
    assert found == 1
    return text
