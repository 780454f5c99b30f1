"""Finding columns in a header."""

from collections.abc import Sequence

from bayescost_cli.errors import BayescostError, choices, listed, quoted
from bayescost_cli.names import Names


class Header:
    """Looks columns up by name."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        self._names = Names(columns)

    def matches(self, name: str) -> list[int]:
        return self._names.matches(name)

    def find(self, name: str, wanted_by: str) -> int:
        found = self.matches(name)
        if not found:
            message = f"there is no column {quoted(name)} for {wanted_by}"
            raise BayescostError(message, hint=choices(name, self.columns, "columns"))
        if len(found) > 1:
            twins = listed(self.columns[position] for position in found)
            message = f"{quoted(name)}, for {wanted_by}, could be any of the columns {twins}"
            raise BayescostError(message, hint="rename all but one of them")
        return found[0]
