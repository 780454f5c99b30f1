"""When two texts are the same. Everything that compares a user's texts asks this module."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal
from unicodedata import normalize

ANY_OTHER = "*"
"""The key, in a lookup or among prices, for all that is not listed."""

JOINT = " / "
"""It stands between the parts of a group's name, where the group has several keys."""

WHOLE_WITH_POINT = r"(-?(?:0|[1-9][0-9]*))\.0"
MIDNIGHT = " 00:00:00"
YES = ("true", "yes", "1", "t")
NO = ("false", "no", "0", "f")
ANSWER_WORDS = ("true", "yes", "false", "no")
"""These can hardly be anything but an answer, whereas a digit or a letter may be a code."""

_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,4})?")
_WHOLE = re.compile(WHOLE_WITH_POINT)
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?(z|[+-]\d\d:?\d\d)?")
_GROUP_VALUE = re.compile(rf'(?:"((?:[^"]|"")*)"|(.*?)){JOINT}', re.DOTALL)


def fold(text: str) -> str:
    """Drop a text's case and outer spaces."""
    return normalize("NFC", text).strip().lower()


def without_point_zero(text: str) -> str:
    """Undo what a column with gaps does to a whole number: `7.0` is `7`."""
    return found[1] if (found := _WHOLE.fullmatch(text)) else text


def text_key(text: str) -> str:
    """Give the key by which cells are compared. `01` and `250.10` may be codes, and stay what they are.

    It ignores case, outer spaces and how the formats spell a cell: `7.0` is `7`, and a midnight is its date.
    """
    folded = fold(text)
    if ":" not in folded or (time := _ISO_TIME.fullmatch(folded)) is None:
        return without_point_zero(folded)
    day, clock, fraction, zone = time.groups("")
    offset = "+0000" if zone == "z" else zone.replace(":", "")
    return f"{day} {clock}{fraction}{offset}".removesuffix(MIDNIGHT)


def text_keys(texts: Sequence[str]) -> list[str]:
    """Give each text's key. Most columns need no more than their case folded, which is far quicker."""
    whole = "".join(texts)
    if whole.isascii() and "." not in whole and ":" not in whole:
        return list(map(str.lower, map(str.strip, texts)))
    return list(map(text_key, texts))


def category_key(text: str) -> str:
    """This is `text_key`, but each spelling of a time is a category of its own."""
    return without_point_zero(fold(text))


def loose_key(text: str) -> str | Decimal:
    """Give a number's value however it is written, and any other text folded."""
    folded = fold(text)
    if _NUMBER.fullmatch(folded) and not _THOUSANDS.fullmatch(folded):
        return Decimal(folded.replace(",", "."))
    return folded


_ANSWERS = {loose_key(word): word in YES for word in YES + NO}


def yes_or_no(text: str) -> bool | None:
    """Tell whether a cell says yes or no. Any other text gives None."""
    return _ANSWERS.get(loose_key(text))


def on_or_off(text: str) -> bool | None:
    """Tell whether a setting is on or off. It may be spelled as a cell may, or as YAML allows."""
    return {"on": True, "off": False}.get(fold(text), yes_or_no(text))


def answer_aliases(named: Collection[str]) -> dict[str, str]:
    """Where just one spelling of yes is among these keys, the others stand for it; and so with no."""
    aliases: dict[str, str] = {}
    for spellings in (YES, NO):
        if len(spelt := [word for word in spellings if word in named]) == 1:
            aliases |= {word: spelt[0] for word in spellings if word not in spelt}
    return aliases


def as_part_of_group(value: str) -> str:
    """Quote a key's value if it could pass for two, so that different groups keep different names."""
    is_unclear = JOINT in f" {value} " or value.startswith('"')
    return '"' + value.replace('"', '""') + '"' if is_unclear else value


def group_values(group: str, count: int) -> list[str]:
    """Split the name of a group with so many keys into their values."""
    if count == 1:
        return [group]
    return [plain or quoted.replace('""', '"') for quoted, plain in _GROUP_VALUE.findall(group + JOINT)]


def group_key(group: str) -> str:
    """Give the key by which groups' names are compared: each value's `text_key`."""
    return JOINT.join(map(text_key, group.split(JOINT)))


class Names:
    """Finds a name exactly, else ignoring case and outer spaces, else as an equal number."""

    def __init__(self, names: Sequence[str]) -> None:
        self._levels = [(key, defaultdict[object, list[int]](list)) for key in (str, fold, loose_key)]
        for key, positions in self._levels:
            for position, name in enumerate(names):
                positions[key(name)].append(position)

    def matches(self, name: str) -> list[int]:
        """Give the positions that fit best; more than one means that the name is ambiguous."""
        for key, positions in self._levels:
            if found := positions.get(key(name)):
                return found
        return []

    def find(self, name: str) -> int | None:
        found = self.matches(name)
        return found[0] if len(found) == 1 else None
