"""Rows that would be counted twice."""

import os
from collections.abc import Sequence

from bayescost_cli.core.errors import Place, quoted
from bayescost_cli.inputs.doubts.doubt import Doubt, Evidence
from bayescost_cli.tables.batch import Layout

DOUBT = Doubt(
    "repeats",
    {"One file is named twice, or by itself and with its folder": "Name it once"},
)


def file_named_twice(layouts: Sequence[Layout]) -> Evidence | None:
    earlier: dict[str, str] = {}
    for file in (layout.file for layout in layouts):
        if (path := os.path.realpath(file)) in earlier:
            also = "" if earlier[path] == file else f", also as {quoted(earlier[path])}"
            return Evidence(f"this input is named twice{also}", "name it once", Place(file))
        earlier[path] = file
    return None
