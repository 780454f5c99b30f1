"""The parts of the reference that are made from the product itself."""

import inspect
import re
import textwrap

from bayescost_cli.commands import COMMANDS, load_command
from bayescost_cli.core.flags import INPUTS
from bayescost_cli.inputs.doubts.options import DOUBTS

from support import ROOT

_PART = re.compile(r"(?<=<!-- make docs writes from here -->\n).*(?=<!-- to here -->)", re.DOTALL)


def _commands():
    """Describe each flag under the first command that has it, and only name it under the later ones."""
    described, parts = set(), []
    for name in COMMANDS:
        command = load_command(name)
        flags = [flag for flag in command.flags.values() if flag.name not in (INPUTS, *command.hidden)]
        new = [flag for flag in flags if (flag.name, flag.help) not in described]
        described |= {(flag.name, flag.help) for flag in new}
        summary = inspect.cleandoc(command.run.__doc__).partition("\n")[0]
        parts += [f"## {name}\n\n{summary}\n", "```text\n" + "".join(map(_flag, new)) + "```\n"]
        if shared := [f"`--{flag.name}`" for flag in flags if flag not in new]:
            text = f"As above: {', '.join(shared)}."
            parts.append(textwrap.fill(text, 120, break_on_hyphens=False) + "\n")
    return "\n".join(parts)


def _flag(flag):
    typed = ", ".join(filter(None, (flag.short, f"--{flag.name} {flag.metavar or ''}")))
    default = f" Default: {flag.default}." if flag.default else ""
    indents = {"initial_indent": f"{typed:31} ", "subsequent_indent": " " * 32}
    return textwrap.fill(flag.help + default, 110, break_on_hyphens=False, **indents) + "\n"


def _doubts():
    rows = [
        f"| {'' if number else f'`{doubt.name}`'} | {evidence} |\n"
        for doubt in DOUBTS
        for number, evidence in enumerate(doubt.signs)
    ]
    return "| `--trust` | The run stops when |\n|---|---|\n" + "".join(rows)


WRITERS = {ROOT / "docs/reference/commands.md": _commands, ROOT / "docs/reference/jobs.md": _doubts}


def fresh(page):
    text, found = _PART.subn(lambda _: f"\n{WRITERS[page]()}\n", page.read_text())
    assert found == 1
    return text
