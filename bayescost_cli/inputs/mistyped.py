"""Texts in a cost file that may be slips. Tonight's rows may just lack them, so the run goes on."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, takewhile
from typing import Any
from unicodedata import normalize

from bayescost_cli.core.errors import quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import NO, YES, loose_key
from bayescost_cli.inputs.doubts.doubt import Check, Evidence
from bayescost_cli.tables.cells.numbers import NumberStyle

_MOST_SAMPLED = 500  # of a column's other values, and of the texts that match none
_SHORTEST_TYPO = 4


@frozen
class Mistyped(Check):
    """All texts here are by `text_key`."""

    takes_whole_blocks = True
    column: str
    named: frozenset[str]

    @staticmethod
    def marks(named: frozenset[str], keys: Sequence[str], aliases: Mapping[str, str]) -> tuple[Any, ...]:
        """Sort a column's values into those that are named, other spellings of them, and some of the rest."""
        aliased = {key: aliases[key] for key in aliases.keys() & keys} if aliases else {}
        others = (key for key in keys if key not in named and key not in aliases)
        return named.intersection(keys).union(aliased.values()), aliased, [*islice(others, _MOST_SAMPLED)]

    def add(self, seen: Any, *marks: Any) -> Any:
        named, aliased, others = seen or marks
        return named | marks[0], aliased | marks[1], [*dict.fromkeys(others + marks[2])][:_MOST_SAMPLED]

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence | None:
        named, aliased, others = seen
        column = f"the column {quoted(self.column)}"
        if miss := _near_miss(sorted(self.named - named)[:_MOST_SAMPLED], others):
            text, value = map(quoted, miss)
            message = f"a formula or a lookup names {text}, which no row has in {column}"
            return Evidence(message, f"did you mean {value}?")
        words = [key for key in others if key not in YES + NO and not NumberStyle().is_gap(key)]
        answers = [pair for pair in aliased.items() if pair[1] in YES + NO]  # and no decimal's padding
        if not (answers and words):
            return None
        value, text = map(quoted, min(answers))
        return Evidence(
            f"in {column}, {value} counts as {text}, as both spell yes or both no; but the column also "
            f"holds {quoted(words[0])}. If the two differ, name both in the cost file"
        )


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
