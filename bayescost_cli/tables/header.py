"""Finding columns in a header."""

from collections.abc import Sequence

from bayescost_cli.core.errors import BayescostError, choices, listed, quoted
from bayescost_cli.core.texts import Names
from bayescost_cli.tables.nested import Columns


class Header:
    """Looks columns up by name and, failing that, nested fields by their dotted path."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = Columns.of(columns)
        self._names = Names(columns)

    def matches(self, name: str) -> list[int]:
        return self._names.matches(name) or self.columns.reach(name)

    def names_near(self, name: str) -> list[str]:
        """What to offer in place of a name that is not here."""
        return [field.name for field in self.columns.near(name)] or self.columns

    def find(self, name: str, wanted_by: str) -> int:
        found = self.matches(name)
        if not found:
            message = f"there is no column {quoted(name)} for {wanted_by}"
            raise BayescostError(message, hint=choices(name, self.names_near(name), "columns"))
        if len(found) > 1:
            twins = listed(self.columns[position] for position in found)
            message = f"{quoted(name)}, for {wanted_by}, could be any of the columns {twins}"
            raise BayescostError(message, hint="rename all but one of them")
        return found[0]
