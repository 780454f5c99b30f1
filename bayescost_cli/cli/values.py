"""The small grammars inside option values."""

import csv
from collections.abc import Iterable, Mapping
from typing import Any

from bayescost_cli.errors import UsageError, quoted

_INPUT_FLAGS = ("costs", "model", "labels")


def split_list(text: str) -> list[str]:
    """`a,b`, with CSV's quotes for a name that holds a comma."""
    try:
        return [item.strip() for item in next(csv.reader([text], skipinitialspace=True), [])]
    except csv.Error:
        raise UsageError(f"{quoted(text)} is not a list", hint="write it on one line, as in a,b,c") from None


def split_lists(texts: Iterable[str] | None) -> list[str]:
    """For a list option that may also be repeated."""
    return [item for text in texts or () for item in split_list(text)]


def split_pairs(texts: Iterable[str] | None, flag: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        # A name may hold `=` only straight after `<` or `>`, as the class `<=50K` does.
        cuts = [i for i, character in enumerate(text) if character == "=" and i and text[i - 1] not in "<>"]
        if not cuts or not text[cuts[0] + 1 :].strip():
            raise UsageError(f"{flag} {quoted(text)} must have the form {form}")
        name = text[: cuts[0]].strip()
        if name in pairs:
            raise UsageError(f"{flag} names {quoted(name)} twice")
        pairs[name] = text[cuts[0] + 1 :]
    return pairs


def files_read(inputs: Iterable[str], flags: Mapping[str, Any]) -> list[str]:
    return [*inputs, *(flags[name] for name in _INPUT_FLAGS if name in flags)]
