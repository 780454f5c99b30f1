"""The manual's table of doubts, made from the doubts themselves."""

import re
from importlib import import_module

from bayescost_cli.inputs.doubts.doubt import DoubtName

from support import ROOT

DOUBTS = [import_module(f"bayescost_cli.inputs.doubts.{name}").DOUBT for name in DoubtName]
PATH = ROOT / "docs/doubts.md"

_HEAD = "| `--trust` | The run stops when | Cure |\n|---|---|---|\n"


def page():
    rows = [
        f"| {'' if number else f'`{doubt.name}`'} | {evidence} | {cure} |\n"
        for doubt in DOUBTS
        for number, (evidence, cure) in enumerate(doubt.signs.items())
    ]
    text, found = re.subn(rf"{re.escape(_HEAD)}(\|.*\n)*", lambda _: _HEAD + "".join(rows), PATH.read_text())
    assert found == 1
    return text
