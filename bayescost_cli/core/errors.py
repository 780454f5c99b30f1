"""A refusal is a message, the place that it is about, and a hint at the cure."""

import difflib
import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from bayescost_cli.core.frozen import frozen

Warn = Callable[[str], None]
"""Receives what the user should know although the run goes on."""

_LONGEST_QUOTE = 80
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@frozen
class Place:
    file: str
    line: int | None = None
    column: str | None = None
    unit: str = "line"  # "row" in a format without lines

    def __str__(self) -> str:
        parts = [self.file]
        if self.line is not None:
            parts.append(f"{self.unit} {self.line}")
        if self.column is not None:
            parts.append(f"column {quoted(self.column)}")
        return ", ".join(parts)


class BayescostError(Exception):
    """Bad data, a bad cost or model file, or a failure to read or write."""

    def __init__(self, message: str, place: Place | None = None, hint: str | None = None) -> None:
        super().__init__(message, place, hint)
        self.message = message
        self.place = place
        self.hint = hint

    @property
    def headline(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message

    def __str__(self) -> str:
        return f"{self.headline}\nhint: {self.hint}" if self.hint else self.headline


class UsageError(BayescostError):
    """Options that are wrong whatever the data holds."""


@contextmanager
def reworded(
    opening: str, place: Place | None = None, kind: type[BayescostError] = BayescostError
) -> Iterator[None]:
    """Add to any refusal what only the caller knows."""
    try:
        yield
    except BayescostError as error:
        raise kind(opening + error.message, place or error.place, error.hint) from None


def as_usage_error(opening: str = "") -> AbstractContextManager[None]:
    """What is wrong with a flag's value is a usage error, though the code that reads it serves files too."""
    return reworded(opening, kind=UsageError)


class ReaderGoneError(Exception):
    """The other end of an output pipe was closed."""


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot move the cursor or break a line."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def quoted(text: str) -> str:
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return printable(_as_json(text))


def quoted_cell(text: str) -> str:
    return quoted(text) if text.strip() else "an empty cell"


def shell_word(text: str) -> str:
    """Spell a text so that the user can paste it into a command."""
    return printable(shlex.quote(text))


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def joined(items: Iterable[str], word: str = "and", most: int = 20) -> str:
    """Make a list fit a sentence, as in "a, b and c"."""
    items = list(items)
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def choices(typed: str, known: Iterable[str], plural: str) -> str:
    """A hint for a name that is not among the known ones."""
    known = list(known)
    if not known:
        return f"there are no {plural}"
    close = difflib.get_close_matches(typed, known, n=1)
    guess = f"did you mean {quoted(close[0])}? The" if close else "the"
    return f"{guess} {plural} are {listed(known)}"


class GatesFired(BaseException):
    """Raised once the outputs are complete, with one line for each gate."""
