"""Finding the header among a table's first lines."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from bayescost_cli.core.errors import BayescostError, Place, UsageError
from bayescost_cli.tables.batch import HeaderCheck

MOST_COLUMNS = 100_000
_LINES_SEARCHED = 20
_NO_HEADER = "if the input has no header, name its columns with --header a,b,c"
_NUMBER = re.compile(r"-?[\d.,]+([eE][+-]?\d+)?")
_FRACTION = re.compile(r"-?\d*[.,]\d+([eE][+-]?\d+)?")


class Candidate(NamedTuple):
    """One way to split one line."""

    cells: list[str]
    place: Place
    delimiter: str = ""

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def find_header(lines: Iterable[Sequence[Candidate]], check: HeaderCheck, file: str) -> Candidate:
    """The first line that passes the check and is at least twice as full as those above it.

    Without the second condition, a data row could be taken for the header.
    """
    fullest_above: dict[str, int] = {}
    widest, complaint = 0, BayescostError("the input is empty", Place(file))
    for number, splits in enumerate(islice(lines, _LINES_SEARCHED), 1):
        if number == _LINES_SEARCHED and not widest:
            complaint = BayescostError(f"there is no header in the first {number} lines", Place(file))
        for candidate in sorted(splits, key=lambda split: -len(split.cells)):
            filled, above = candidate.filled, fullest_above.get(candidate.delimiter, 0)
            fullest_above[candidate.delimiter] = max(filled, above)
            if not filled:
                continue
            try:
                check(candidate.cells)
            except BayescostError as error:
                if filled > widest:
                    widest, complaint = filled, _with_advice(_at_header(error, candidate.place), candidate)
                continue
            if 2 * above <= filled:
                return candidate
            if filled >= widest:
                message = "this line holds the needed columns, but a line above it is too full for a title"
                hint = f"drop the lines above it with --skip {(candidate.place.line or 1) - 1}"
                if all(_NUMBER.fullmatch(cell.strip()) for cell in candidate.cells if cell.strip()):
                    hint = _NO_HEADER  # dropping data could make a row of scores name the classes
                widest, complaint = filled, BayescostError(message, candidate.place, hint)
    raise complaint


def _with_advice(error: BayescostError, line: Candidate) -> BayescostError:
    """Where the line does not look like a header at all, that is the likelier cause."""
    if any(_FRACTION.fullmatch(cell.strip()) for cell in line.cells):
        advice = _NO_HEADER
    elif len(line.cells) == 1 and line.delimiter:
        advice = "if the separator is none of , ; | and tab, name it with --delimiter"
    else:
        return error
    return type(error)(error.message, error.place, f"{error.hint}; {advice}" if error.hint else advice)


def _at_header(error: BayescostError, place: Place) -> BayescostError:
    if error.place or isinstance(error, UsageError):
        return error
    return type(error)(error.message, place, error.hint)


def check_columns(columns: list[str], check: HeaderCheck, file: str) -> None:
    """For a format that has no header to search for."""
    try:
        check(columns)
    except BayescostError as error:
        raise _at_header(error, Place(file)) from None
