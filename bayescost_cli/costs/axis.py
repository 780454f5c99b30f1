"""The classes or the actions of a cost file, found by name."""

from collections.abc import Sequence

from bayescost_cli.core.errors import BayescostError, Place, choices, listed, quoted
from bayescost_cli.core.texts import Names
from bayescost_cli.costs.document import Entry


class Axis:
    def __init__(self, names: Sequence[str], noun: str, plural: str) -> None:
        self.names = tuple(names)
        self.noun = noun
        self.plural = plural
        self._lookup = Names(names)

    def index(self, name: str, place: Place) -> int:
        index = self._lookup.find(name)
        if index is None:
            hint = choices(name, self.names, self.plural)
            raise BayescostError(f"{quoted(name)} is not one of the {self.plural}", place, hint)
        return index

    def some(self, entry: Entry, what: str) -> dict[int, Entry]:
        """A mapping whose keys are among these names."""
        found: dict[int, Entry] = {}
        for name, value in entry.as_mapping(what).items():
            index = self.index(name, value.place)
            if index in found:
                raise value.error(f"the {self.noun} {quoted(self.names[index])} is repeated in {what}")
            found[index] = value
        return found

    def each(self, entry: Entry, what: str) -> list[Entry]:
        """A mapping with a value for every one of these names, in their order."""
        if tuple(entry.as_mapping(what)) == self.names:
            return list(entry.as_mapping(what).values())
        found = self.some(entry, what)
        if missing := [name for index, name in enumerate(self.names) if index not in found]:
            message = f"{what} has no value for the {self.noun} {listed(missing)}"
            raise entry.error(message, "write it out: nothing defaults to 0")
        return [found[index] for index in range(len(self.names))]
