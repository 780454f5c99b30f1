"""When two texts are the same. Everything that compares a user's texts asks this module."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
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
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-][0-9]{1,2})?")
_WHOLE = re.compile(WHOLE_WITH_POINT)
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_ISO_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d)(?:(:\d\d)(?:(\.\d*[1-9])0*|\.0+)?)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?"
)
_ANSWER_DIGITS = {word: "1" if word in YES else "0" for word in ANSWER_WORDS}
_GROUP_VALUE = re.compile(rf'(?:"((?:[^"]|"")*)"|(.*?)){JOINT}', re.DOTALL)


def fold(text: str) -> str:
    """Drop a text's case and outer spaces."""
    return normalize("NFC", text).strip().lower()


def without_point_zero(text: str) -> str:
    """Undo what a column with gaps does to a whole number: `7.0` is `7`."""
    return found[1] if (found := _WHOLE.fullmatch(text)) else text


def without_scale(text: str) -> str:
    """Spell a typed decimal by its value, since its column pads `7.5` to `7.500` and `0` to `0E-9`."""
    if not _DECIMAL.fullmatch(text):
        return text
    digits = f"{Decimal(text):f}"
    return digits.rstrip("0").removesuffix(".") if "." in digits else digits


def text_key(text: str) -> str:
    """Give the key by which cells are compared. `01` and `250.10` may be codes, and stay what they are.

    It ignores case, outer spaces and how the formats spell a cell: `7.0` is `7`, a midnight is its date,
    and a time with an offset is its instant.
    """
    folded = fold(text)
    if ":" not in folded or (time := _ISO_TIME.fullmatch(folded)) is None:
        return without_point_zero(folded)
    day, minute, second, fraction, zone = time.groups("")
    clock = minute + (second or ":00")
    if not zone:
        return f"{day} {clock}{fraction}".removesuffix(MIDNIGHT)
    try:
        instant = datetime.fromisoformat(f"{day} {clock}{zone if zone[0] in '+-' else 'Z'}").astimezone(UTC)
    except (ValueError, OverflowError):
        return folded
    return f"{instant.replace(tzinfo=None)}{fraction}+0000"


def text_keys(texts: Sequence[str]) -> list[str]:
    """Give each text's key. Most columns need no more than their case folded, which is far quicker."""
    whole = "".join(texts)
    if whole.isascii() and "." not in whole and ":" not in whole:
        return list(map(str.lower, map(str.strip, texts)))
    return list(map(text_key, texts))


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


def aliases_of(named: Collection[str], are_decimals: bool = False) -> dict[str, str]:
    """Map the keys of further cells to those among the `named` keys that they stand for.

    Where just one spelling of yes is named, the others stand for it; and so with no. Typed decimals come
    without their scale, and stand for a named number of any scale.
    """
    by_value = {without_scale(key): key for key in sorted(named)} if are_decimals else {}
    aliases = {value: key for value, key in by_value.items() if value not in named}
    for spellings in (YES, NO):
        if len(spelt := [word for word in spellings if word in named]) == 1:
            aliases = {word: spelt[0] for word in spellings if word not in spelt} | aliases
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


def group_keys(groups: Sequence[str]) -> list[str]:
    """Give the keys by which groups' names are compared: each value's `text_key`, with one yes and one no.

    The letters `t` and `f` stay apart, as no cost file tells that a column of codes is one of answers.
    """
    if any(JOINT in group for group in groups):
        return [JOINT.join(group_keys(group.split(JOINT))) for group in groups]
    keys = text_keys(groups)
    return list(map(_ANSWER_DIGITS.get, keys, keys))


def group_key(group: str) -> str:
    return group_keys([group])[0]


def as_spelled_in(known: Collection[str], groups: Collection[str]) -> list[str]:
    """Give each group the name that it has among the known ones, if any. No two get the same."""
    if all(group in known for group in groups):
        return list(groups)
    free = [name for name in known if name not in groups][::-1]
    by_key = dict(zip(group_keys(free), free, strict=True))
    keyed = zip(groups, group_keys(list(groups)), strict=True)
    return [group if group in known else by_key.pop(key, group) for group, key in keyed]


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
