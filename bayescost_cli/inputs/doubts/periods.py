"""A period's hard bound that every run would be given in full."""

from collections.abc import Iterable

from bayescost_cli.core.errors import quoted
from bayescost_cli.inputs.constraints import ConstraintReader
from bayescost_cli.inputs.doubts.doubt import Doubt, Evidence

DOUBT = Doubt("periods", "A `hard` bound has a time key, and `decide` has no `--state`")


def bound_without_memory(constraints: Iterable[ConstraintReader]) -> Evidence | None:
    for reader in (each for each in constraints if each.constraint.hard):
        for period in (key.period for key in (reader.keys.keys if reader.keys else ()) if key.period):
            message = (
                f"the hard bound of {quoted(reader.constraint.name)} is for each {period}, "
                f"but this run cannot know what other runs use in the same {period}"
            )
            cure = f"pass --state FILE to keep the count, unless this input holds whole {period}s"
            return Evidence(message, cure, reader.constraint.place)
    return None
