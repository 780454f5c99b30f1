"""Matching the names of classes, actions and columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from unicodedata import normalize

WHOLE_WITH_POINT = r"(-?(?:0|[1-9][0-9]*))\.0"

_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,4})?")
_WHOLE = re.compile(WHOLE_WITH_POINT)
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_ANSWERS: dict[str | Decimal, bool] = {
    **dict.fromkeys(("true", "t", "yes", Decimal(1)), True),
    **dict.fromkeys(("false", "f", "no", Decimal(0)), False),
}


def fold(name: str) -> str:
    """A name without its case and outer spaces."""
    return normalize("NFC", name).strip().lower()


def without_point_zero(text: str) -> str:
    """An id or a code as it is compared: `7.0` is what a column with gaps makes of `7`."""
    return found[1] if (found := _WHOLE.fullmatch(text)) else text


def loose_key(name: str) -> str | Decimal:
    """Equal for names that differ only in case, outer spaces or how a number is written."""
    folded = fold(name)
    if _NUMBER.fullmatch(folded) and not _THOUSANDS.fullmatch(folded):
        return Decimal(folded.replace(",", "."))
    return folded


def yes_or_no(text: str) -> bool | None:
    """True for `True`, `t`, `yes` and `1`, False for their opposites, and None for any other text."""
    return _ANSWERS.get(loose_key(text))


class Names:
    """Finds a name exactly, else ignoring case and outer spaces, else as an equal number."""

    def __init__(self, names: Sequence[str]) -> None:
        self._levels = [(key, defaultdict[object, list[int]](list)) for key in (str, fold, loose_key)]
        for key, positions in self._levels:
            for position, name in enumerate(names):
                positions[key(name)].append(position)

    def matches(self, name: str) -> list[int]:
        """The positions that fit best; more than one means that the name is ambiguous."""
        for key, positions in self._levels:
            if found := positions.get(key(name)):
                return found
        return []

    def find(self, name: str) -> int | None:
        found = self.matches(name)
        return found[0] if len(found) == 1 else None
