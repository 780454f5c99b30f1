"""Signs that a formula's text is not the one that the input uses."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from unicodedata import normalize

from bayescost_cli.core.errors import quoted
from bayescost_cli.core.texts import NO, YES, loose_key
from bayescost_cli.tables.cells.numbers import NumberStyle

_MOST_SAMPLED = 500  # of a column's other values, and of the texts that match none
_SHORTEST_TYPO = 4


@dataclass(frozen=True)
class Seen:
    """Of a column's values, by `text_key`."""

    named: frozenset[str]
    aliased: Mapping[str, str]  # other spellings of yes or no, with what they were taken for
    others: tuple[str, ...]  # a sample of the rest

    def __add__(self, later: "Seen") -> "Seen":
        others = tuple(dict.fromkeys(self.others + later.others))[:_MOST_SAMPLED]
        return Seen(self.named | later.named, {**self.aliased, **later.aliased}, others)


@dataclass(frozen=True)
class TextWatch:
    column: str
    named: frozenset[str]

    def see(self, keys: Sequence[str], aliases: Mapping[str, str]) -> Seen:
        aliased = {key: aliases[key] for key in aliases.keys() & keys} if aliases else {}
        others = (key for key in keys if key not in self.named and key not in aliases)
        named = self.named.intersection(keys).union(aliased.values())
        return Seen(named, aliased, tuple(islice(others, _MOST_SAMPLED)))

    def warning(self, seen: Seen, rows: int) -> str | None:
        column = f"the column {quoted(self.column)}"
        if miss := _near_miss(sorted(self.named - seen.named)[:_MOST_SAMPLED], seen.others):
            text, value = map(quoted, miss)
            return f"a formula or a lookup names {text}, which no row has in {column}; did you mean {value}?"
        words = [key for key in seen.others if key not in YES + NO and not NumberStyle().is_gap(key)]
        if seen.aliased and words:
            value, text = map(quoted, min(seen.aliased.items()))
            return (
                f"in {column}, {value} counts as {text}, as both spell yes or both no; but the column also "
                f"holds {quoted(words[0])}. If the two differ, name both in the cost file"
            )
        return None


def _near_miss(texts: Collection[str], values: Collection[str]) -> tuple[str, str] | None:
    bare = {_bare(value): value for value in values}
    for text in texts:
        if (key := _bare(text)) and key in bare:
            return text, bare[key]
        if isinstance(key, str) and len(key) >= _SHORTEST_TYPO:
            for other, value in bare.items():
                if isinstance(other, str) and _is_one_slip_from(key, other):
                    return text, value
    return None


def _bare(text: str) -> object:
    """A number as its value, and any other text without its accents, spaces and punctuation."""
    key = loose_key(text)
    return re.sub(r"[\W_]", "", normalize("NFKD", key)) if isinstance(key, str) else (key,)


def _is_one_slip_from(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped. Another digit makes another value."""
    if abs(len(one) - len(other)) > 1:
        return False
    for _ in range(2):  # from each end
        same = len(list(takewhile(bool, map(str.__eq__, one, other))))
        one, other = one[same:][::-1], other[same:][::-1]
    is_small = max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])
    return is_small and (one + other).isalpha()
