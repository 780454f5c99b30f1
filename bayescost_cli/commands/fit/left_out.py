"""Columns whose cells can teach a model nothing, and what to tell the user of them."""

import re
from collections.abc import Sequence

import numpy as np

from bayescost_cli.commands.fit.feature_types import is_named_like_an_id
from bayescost_cli.core.arrays import Floats, Indices

EMPTY = "is empty"
ID = "looks like an id"
FREE_TEXT = "free text"
WITH_UNITS = "numbers with a unit"
COUNTER = "counts the rows"
REPEATED_NAME = "its name is repeated"

CURES = {
    FREE_TEXT: "if it tells something of the label, make columns of numbers or categories from it",
    WITH_UNITS: "move the unit into the column's name",
    COUNTER: "it goes with the label: if it is a quantity, not the table's order, name it in --features",
    REPEATED_NAME: "give each column a name of its own",
}
"""For the reasons that may cost money."""

_LEAST_SHARE_OF_SINGLES = 0.9
_LEAST_SHARE_PRESENT = 0.99  # a column with more gaps may tell something by where they are
_LOOKED_AT = 200
_STANDARD_ERRORS = 4.0
_QUANTITY = re.compile(
    r"[-+~]?\d[\d.,]*\s?[^\W\d_][^\d\s]{0,9}|[A-Z]{3} -?\d[\d.,]*[.,]\d+|-?\d[\d.,]*\s?°\w?"
)


def has_units(texts: Sequence[str]) -> bool:
    return _mostly([_QUANTITY.fullmatch(text) is not None for text in texts[:_LOOKED_AT]], 0.9)


def why_not_categories(name: str, codes: Floats, texts: Sequence[str]) -> str | None:
    """`texts` are the different values."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    if counts.sum() < max(2, _LEAST_SHARE_PRESENT * len(codes)):
        return None
    if np.count_nonzero(counts == 1) < _LEAST_SHARE_OF_SINGLES * len(codes):
        return None
    if is_named_like_an_id(name):
        return ID
    if has_units(texts):
        return WITH_UNITS
    is_prose = [" " in text or not any(map(str.isdigit, text)) for text in texts[:_LOOKED_AT]]
    return FREE_TEXT if _mostly(is_prose, 0.5) else ID


def why_not_numbers(name: str, values: Floats, labels: Indices) -> str | None:
    """`labels` are negative where there is none."""
    present = np.sort(values[~np.isnan(values)])
    if len(present) < max(2, _LEAST_SHARE_PRESENT * len(values)) or not (np.diff(present) > 0).all():
        return None
    if (present != present.round()).any():
        return None
    if is_named_like_an_id(name):
        return ID
    if present[-1] - present[0] >= len(values):
        return None
    known = (labels >= 0) & ~np.isnan(values)
    return COUNTER if _goes_with(values[known], labels[known]) else ID


def _goes_with(values: Floats, labels: Indices) -> bool:
    """Whether some class's mean differs from the others' far beyond chance."""
    sizes = np.bincount(labels)
    sums = np.bincount(labels, values - values.mean())
    return bool((sums**2 > _STANDARD_ERRORS**2 * values.var() * sizes * (1 - sizes / len(labels))).any())


def _mostly(facts: Sequence[bool], share: float) -> bool:
    return sum(facts) > share * len(facts)
