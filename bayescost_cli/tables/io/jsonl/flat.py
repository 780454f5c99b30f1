"""Flat objects with the same keys in the same order, as most programs write them, need no parser."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.typed import to_json

_MOST_KEYS = 200  # beyond that, compiling the expression for each block costs more than it saves
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_STRING = r'"(?:[^"\\\x00-\x1f]|\\[\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'  # no \", so that quotes take turns
_QUOTE, _COLON, _SPACE = b'": '


def flat_cells(data: bytes, lines: pa.Array, keys: Sequence[str]) -> dict[str, pa.Array] | None:
    """Give each key's cells as they are spelled, if one regular expression proves the lines to be such."""
    spelled = [to_json(key) for key in keys]
    if len(keys) > _MOST_KEYS or not all(key.isprintable() and '"' not in key for key in keys):
        return None
    members = ", ?".join(f"{re.escape(key)}: ?(?:{_NUMBER}|{_STRING}|true|false|null)" for key in spelled)
    block = arrow.from_offsets(data, np.array([0, len(data)]))
    if not arrow.matches(block, rf"^(?:\{{{members}\}}\r?\n)+$")[0]:
        return None
    text = np.frombuffer(objects := arrow.to_bytes(lines), np.uint8)
    after_strings = np.flatnonzero(text == _QUOTE)[1::2] + 1
    colons = after_strings.compress(text.take(after_strings) == _COLON).reshape(len(lines), -1)
    cells, stops = {}, np.cumsum(arrow.byte_lengths(lines)) - 1
    for key, spelling, colon in reversed(list(zip(keys, spelled, colons.T, strict=True))):
        cells[key] = arrow.slices(objects, colon + 1 + (text.take(colon + 1) == _SPACE), stops)
        before_key = colon - len(spelling.encode()) - 1
        stops = before_key - (text.take(before_key) == _SPACE)
    return cells
