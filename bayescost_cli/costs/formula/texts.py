"""When two texts are the same to a formula."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from bayescost_cli.core.texts import fold
from bayescost_cli.costs.formula.language import ByText, Read
from bayescost_cli.tables.cells.periods import JOINT
from bayescost_cli.tables.cells.text import comparable

ANY_OTHER = "*"
"""The key, in a lookup or among prices, for all that is not listed."""

ANSWERS = ("true", "t", "yes", "1"), ("false", "f", "no", "0")

_GROUP_VALUE = re.compile(rf'(?:"((?:[^"]|"")*)"|(.*?)){JOINT}', re.DOTALL)


def text_key(text: str) -> str:
    folded = fold(text)
    return comparable(folded) if "." in folded or ":" in folded else folded


def text_keys(texts: Sequence[str]) -> list[str]:
    """Of many texts, such as ids, which seldom need more than their case folded."""
    whole = "".join(texts)
    if whole.isascii() and "." not in whole and ":" not in whole:
        return list(map(str.lower, map(str.strip, texts)))
    return list(map(text_key, texts))


def price_key(group: str) -> str:
    """Equal for the groups that share a price: each key's value is compared as in a lookup."""
    return JOINT.join(map(text_key, group.split(JOINT)))


def group_values(group: str, count: int) -> list[str]:
    """Each key's value in a group's name. Among several, one that could pass for two is quoted."""
    if count == 1:
        return [group]
    return [plain or quoted.replace('""', '"') for quoted, plain in _GROUP_VALUE.findall(group + JOINT)]


class NamedTexts:
    """The texts that some formulas name for each column, by `text_key`."""

    def __init__(self, reads: Iterable[Read]) -> None:
        named = defaultdict[str, set[str]](set)
        for read in reads:
            if isinstance(read, ByText):
                named[fold(read.name)].update(read.values)
        self._named = {column: frozenset(keys) for column, keys in named.items()}

    def of(self, column: str) -> frozenset[str]:
        return self._named.get(fold(column), frozenset())

    def number(self, read: ByText, cell: str) -> float:
        key = text_key(cell)
        return read.values.get(self.aliases(read.name).get(key, key), read.otherwise)

    def aliases(self, column: str) -> dict[str, str]:
        """Where one spelling of yes is named, the others stand for it; and so with no."""
        return {
            other: spelt[0]
            for spellings in ANSWERS
            if len(spelt := _among(spellings, self.of(column))) == 1
            for other in spellings
            if other != spelt[0]
        }


def _among(spellings: Iterable[str], named: Collection[str]) -> list[str]:
    return [spelling for spelling in spellings if spelling in named]
