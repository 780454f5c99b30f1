"""When two texts are the same to a formula."""

from bayescost_cli.names import fold, without_point_zero

ANY_OTHER = "*"
"""The key, in a lookup or among prices, for all that is not listed."""


def text_key(text: str) -> str:
    return without_point_zero(fold(text))
