"""What the two sides of a comparison are called."""

import json

from bayescost_cli.report.schema import Summary


def champion_name(summary: Summary) -> str:
    if "decided" in summary["columns"]:
        return "Decisions taken"
    return "Champion" if summary["versus"] else "These scores"


def pair_key(first: str | None, second: str) -> str:
    """Among the sums, for what the first saves against the second. None is the champion."""
    return f"versus/{json.dumps([first, second])}"
