"""A list in a sentence."""

from collections.abc import Iterable

MOST_ROWS = 20


def joined(items: Iterable[str], word: str = "and") -> str:
    items = list(items)
    if len(items) > MOST_ROWS:
        items[MOST_ROWS:] = [f"{len(items) - MOST_ROWS:,} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]
