"""Array types, and the few operations that numpy does slowly or unevenly on short, wide arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_MOST_TERMS_BY_HAND = 64
_BATCH = 8192
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def total(terms: Floats) -> Floats:
    """Sum over the first axis, in an order that does not depend on the number of rows."""
    result: Floats = terms[0].copy()
    for term in terms[1:]:
        result += term
    return result


def mix(weights: Floats, table: Floats) -> Floats:
    """`Σ_y weights[y, row] × table[y, a]`, as (a, row)."""
    if len(table) > _MOST_TERMS_BY_HAND:
        return table.T @ weights
    # BLAS picks its kernel by shape, so its last bit would depend on the block size.
    result: Floats = table[0, :, None] * weights[0]
    for line, weight in zip(table[1:], weights[1:], strict=True):
        result += line[:, None] * weight
    return result


def first_true(mask: Mask) -> Indices:
    """`argmax` over the first axis, several times faster; the last index where none is true."""
    if len(mask) == 1:
        return np.zeros(mask.shape[1], np.intp)
    if mask.shape[1] == 1:
        first: Indices = mask.argmax(axis=0)
        return first if mask[first[0], 0] else first + len(mask) - 1
    searching = ~mask[0]
    index: Indices = searching.astype(np.int8 if len(mask) < 128 else np.int32)
    for line in mask[1:-1]:
        searching &= ~line
        index += searching.view(np.int8)
    return index.astype(np.intp)


def has_any(mask: Mask | np.bool_) -> bool:
    """`mask.any()` at a fraction of its fixed cost, which is what counts where rows come one by one."""
    return bool(mask if mask.size == 1 else np.count_nonzero(mask))


def any_of(masks: Mask) -> Mask:
    """Whether any is true along the first axis."""
    return np.asarray(masks.any(axis=0))


def running_parity(mask: Mask) -> Mask:
    """`np.logical_xor.accumulate`, on 64 places at a time."""
    packed = np.packbits(mask, bitorder="little")
    words = np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<i8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= np.bitwise_xor.accumulate(words[:-1] >> 63)  # all ones where the last bit is set
    return np.unpackbits(words.view(np.uint8), count=len(mask), bitorder="little").view(np.bool_)


def pick(values: NDArray[Any], index: Indices) -> NDArray[Any]:
    """`values[index[row], row]` for every row."""
    rows = values.shape[1]
    places = index * np.intp(rows)
    places += np.arange(rows)
    return np.ascontiguousarray(values).ravel().take(places)


def join(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """Blocks of rows, end to end. Empties the list, so that the rows are held only once."""
    whole = np.concatenate(parts, axis=-1)
    parts.clear()
    return whole


def batches(rows: int) -> list[slice]:
    """Cut the rows into pieces small enough for their temporaries to stay in the cache."""
    return [slice(start, min(start + _BATCH, rows)) for start in range(0, rows, _BATCH)]


def stratified(count: int, stride: int) -> Indices:
    """Draw one index from each stride, which suits sorted input, at offsets that suit periodic input."""
    strata = np.arange(count // stride)
    return ((strata + strata * _GOLDEN_RATIO % 1) * stride).astype(np.intp)


def grown(values: Floats, size: int) -> Floats:
    """Add zeros until it is at least this long. It doubles, so growing step by step stays cheap."""
    if size <= len(values):
        return values
    return np.concatenate([values, np.zeros((max(size - len(values), len(values)), *values.shape[1:]))])


def distinct(numbers: Indices) -> tuple[Indices, Indices]:
    """`np.unique` with its inverse, without sorting where the numbers lie close together."""
    if not len(numbers) or (span := int(numbers.max()) - (least := int(numbers.min()))) > len(numbers):
        different, positions = np.unique(numbers, return_inverse=True)
        return different, positions
    offsets, is_present = numbers - least, np.zeros(span + 1, np.bool_)
    is_present[offsets] = True
    return np.flatnonzero(is_present) + least, (is_present.cumsum() - 1)[offsets]


def scrambled(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Apply SplitMix64's finaliser, after which the bits of even consecutive numbers look random."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))
