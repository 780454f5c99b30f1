"""Two stray quotes that make one cell of several rows."""

from bayescost_cli.core.errors import Place
from bayescost_cli.inputs.doubts.doubt import Doubt, Evidence, Trusted

DOUBT = Doubt("quotes", "Each line of a quoted CSV cell looks like a row of its own")


def at_swallowed_rows(trusted: Trusted, message: str, cure: str, place: Place) -> None:
    DOUBT.stop(Evidence(message, cure, place), trusted)
