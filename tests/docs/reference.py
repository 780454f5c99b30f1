"""The command reference, made from the commands' own help."""

from bayescost_cli.commands import COMMANDS

from support import ROOT

PATH = ROOT / "docs/reference.md"

_OPENING = """\
# Command reference

`make docs` writes this page from `bayescost COMMAND --help`. `python -m bayescost_cli` is the same
program, and `bayescost --install-completion` sets up your shell's completion.
"""


def reference(work):
    parts = [_OPENING]
    for command in COMMANDS:
        text = work.shell(f"COLUMNS=100 bayescost {command} --help").out
        parts.append(f"## {command}\n\n```text\n{text}```\n")
    return "\n".join(parts)
