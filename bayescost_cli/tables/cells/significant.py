"""Floats to so many significant digits."""

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Floats
from bayescost_cli.tables import arrow

MOST_DIGITS = 17
EXACT_DIGITS = 15  # a decimal with no more survives the trip through a float

_EXACT_POWERS = np.array([10**power for power in range(23)], np.float64)


def rounded(array: pa.Array, digits: int) -> pa.Array:
    """The floats whose shortest text has at most this many significant digits."""
    values = arrow.to_floats(array)
    if digits >= MOST_DIGITS:
        return array
    with np.errstate(all="ignore"):
        places, power = decimal_places(np.abs(values), digits)
        # An integer over an exact power of ten is the float nearest to that decimal.
        result = np.rint(values * power) / power + 0.0  # adding 0 turns -0 into 0
    inexact = (places < 0) | (places >= len(_EXACT_POWERS)) | (digits > EXACT_DIGITS)
    if inexact.any():
        inexact &= values != 0
        result[inexact] = [float(f"{value:.{digits}g}") for value in values[inexact].tolist()]
    return arrow.from_numpy(result, ~np.isnan(values) if array.null_count else None)


def decimal_places(sizes: Floats, digits: int) -> tuple[Floats, Floats]:
    """How many decimal places are kept of each, and ten to that power where it is exact."""
    places = (digits - 1) - np.floor(np.log10(sizes))
    return places, _EXACT_POWERS.take(places.astype(np.intp), mode="clip")
