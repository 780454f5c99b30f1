"""Every doubt, in the manual's order, and the flag that overrules them."""

from collections.abc import Sequence
from typing import Any, Unpack

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, choices, quoted
from bayescost_cli.core.flags.forms import Form
from bayescost_cli.inputs.doubts import (
    costs,
    features,
    guarantee,
    ids,
    periods,
    quotes,
    repeats,
    scores,
    tails,
    training,
)

DOUBTS = [
    scores.DOUBT,
    features.DOUBT,
    costs.DOUBT,
    ids.DOUBT,
    repeats.DOUBT,
    guarantee.DOUBT,
    periods.DOUBT,
    tails.DOUBT,
    quotes.DOUBT,
    training.DOUBT,
]


class _Name(Form):
    def parse(self, words: Sequence[str], flag: str) -> str:
        name, names = words[-1], [doubt.name for doubt in DOUBTS]
        if name not in names:
            raise UsageError(f"{flag} does not know {quoted(name)}", hint=choices(name, names, "doubts"))
        return name


def trust_flag(**roles: Unpack[flags.Roles]) -> Any:
    roles["effect"] = flags.Effect.NONE
    help = "Go on despite this doubt about the input, as its refusal names it. Repeatable."
    return flags.listed("DOUBT", help, _Name(), **roles)
