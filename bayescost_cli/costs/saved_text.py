"""A cost file's bytes as text, and the marks that editors and web pages slip into it."""

import re

from bayescost_cli.core.errors import BayescostError, Place, quoted

CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019"
CURLY_QUOTES_HINT = "use straight quotes (\"), not a word processor's curly ones"

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_FALSE_SPACE = re.compile(r"^ *\u00a0|^[^#\n\"']*:\u00a0", re.MULTILINE)


def decode(data: bytes, source: str) -> str:
    """With LF line ends."""
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        place = Place(source, len(error.object[: error.end].splitlines()))
        raise BayescostError("the cost file is not UTF-8 text", place, "save it as UTF-8") from None
    if found := _CONTROL.search(text):
        message = f"the cost file holds the control character {quoted(found[0])}"
        raise BayescostError(message, _place_of(found, source), "save it as plain text in UTF-8")
    if "\u00a0" in text and (found := _FALSE_SPACE.search(text)):
        message = "a no-break space stands where YAML needs a plain one"
        raise BayescostError(message, _place_of(found, source), "type the spaces of this line again")
    return text


def _place_of(found: re.Match[str], source: str) -> Place:
    return Place(source, found.string.count("\n", 0, found.start()) + 1)
