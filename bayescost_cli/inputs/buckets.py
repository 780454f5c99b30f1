"""`--group`: rows that belong together, such as a customer's, get one of a few hundred buckets by a hash.

Stored reports hold sums by these buckets, so a group must get the same one in every release.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from bayescost_cli.core import flags
from bayescost_cli.core.arrays import Indices, Mask, scrambled
from bayescost_cli.core.errors import UsageError
from bayescost_cli.inputs.keys import Key, KeyReader, as_ids, is_named_like_an_id, values_of
from bayescost_cli.inputs.options import TruthOptions
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.id_index import hash_texts

BUCKETS = 256
ALONE = BUCKETS
"""One more bucket holds the rows that name no group. Each of those is a group by itself."""

_MOST_GUESSES = 4


def group_flag() -> Any:
    help = "Rows that share this, such as a customer's, count as one case in intervals, tests and guarantees."
    return flags.flag("COLUMN", help)


class BucketReader(KeyReader):
    """Reads each way in which the rows may be grouped: that of the flag, or else by each of the ids."""

    def __init__(self, header: Header, group: str | None, truth: TruthOptions, id_names_rows: bool) -> None:
        super().__init__(header, [] if group is None else [group], "--group", are_ids=True)
        labels = [] if truth.label is None else header.positions(truth.label)
        if {*labels} & {*self.positions}:
            raise UsageError("--group cannot name the label", hint="name what rows share, as a customer")
        if group is None:
            own = [] if truth.id is None else [header.find(truth.id, "--id")]
            ids = [at for at, name in enumerate(header.columns) if truth.label and is_named_like_an_id(name)]
            others = [at for at in ids if at not in (*own, *labels)]
            columns = [*([] if id_names_rows else own), *others[:_MOST_GUESSES]]
            self.keys = [Key(at, None, header.columns[at], is_id=True) for at in columns]
        self.ways = [[key] for key in self.keys] if group is None else [self.keys]

    def read(self, rows: Rows) -> Indices | None:
        """Give the good rows' buckets, as (way, row)."""
        return np.stack([_buckets(keys, rows) for keys in self.ways]) if self.ways else None


def _buckets(keys: list[Key], rows: Rows) -> Indices:
    good = rows.good
    hashes, is_alone = np.zeros(1, np.uint64), np.ones(1, np.bool_)
    for key in keys:
        if key.period:
            periods = values_of(key, rows, good)
            ids = arrow.from_texts(periods.names).take(arrow.from_numpy(periods.positions))
        else:
            ids = arrow.select(as_ids(rows.unscaled(key.column)), good)
        hashes = scrambled(hashes ^ hash_texts(ids))
        is_alone = is_alone & _gaps(ids, rows.batch.style(key.column))
    buckets = (hashes & np.uint64(BUCKETS - 1)).view(np.int64)
    return np.where(is_alone, ALONE, buckets) if is_alone.any() else buckets


def _gaps(ids: pa.Array, style: NumberStyle) -> Mask:
    """Most ids are too long to be a gap, and comparing them would take longer than all the rest."""
    is_gap: Mask = arrow.byte_lengths(ids) <= (np.inf if style.missing else len("#N/A"))
    if is_gap.any():
        is_gap[is_gap] = style.gaps(arrow.select(ids, is_gap))
    return is_gap
