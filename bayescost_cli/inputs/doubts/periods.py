"""A period's hard bound that every run would be given in full."""

from collections.abc import Iterable

from bayescost_cli.core.errors import quoted
from bayescost_cli.inputs.constraints import ConstraintReader
from bayescost_cli.inputs.doubts.doubt import Doubt, Evidence

DOUBT = Doubt("periods", "A `hard` bound has a time key, and `decide` has no `--state`")


def bound_without_memory(constraints: Iterable[ConstraintReader]) -> Evidence | None:
    for reader in constraints:
        constraint, period = reader.constraint, next((key.period for key in reader.keys if key.period), None)
        if constraint.hard and period:
            return Evidence(
                f"the hard bound of {quoted(constraint.name)} is for each {period}, "
                f"but this run cannot know what other runs use in the same {period}",
                f"pass --state FILE to keep the count, unless this input holds whole {period}s",
                constraint.place,
            )
    return None
