"""The features of a table that no model describes yet, as a matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.errors import Warn, quoted
from bayescost_cli.learning.feature_choice import FeatureChoice, no_features
from bayescost_cli.models.model import Feature
from bayescost_cli.reading.features import FeatureReader
from bayescost_cli.reading.open_vocabulary import OpenVocabulary
from bayescost_cli.reading.rows import Rows
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.numbers import MISSING_WORDS

MOST_CATEGORIES = 10_000

_ID = "looks like an id"
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|unnamed: \d+)|.*[a-z]I[dD]")
_FEWEST_ROWS_TO_BE_SURE = 10


@dataclass(frozen=True, eq=False)
class TrainingTable:
    features: tuple[Feature, ...]
    matrix: Floats  # (row, feature), for every row of the input
    left_out: list[tuple[str, str]]  # a column's name, and why


class TrainingReader:
    def __init__(self, header: Header, choice: FeatureChoice, numeric: Sequence[int]) -> None:
        self._header = header
        self._choice = choice
        self._numbers = FeatureReader(header, [Feature(header.columns[column]) for column in numeric])
        self._categories = {
            column: OpenVocabulary("categories", MISSING_WORDS)
            for column in sorted(set(choice.columns) - set(numeric))
        }

    def read(self, rows: Rows) -> dict[int, Floats]:
        values = dict(zip(self._numbers.positions, self._numbers.matrix(rows).T, strict=True))
        for column, categories in self._categories.items():
            codes = categories.codes(rows.text(column))
            values[column] = np.where(codes < 0, np.nan, codes)
        return values

    def assemble(self, parts: list[dict[int, Floats]], teaches: Mask, warn: Warn) -> TrainingTable:
        """Empties the parts. Only the rows that teach can name a category."""
        values = {c: np.concatenate([part.pop(c) for part in parts]) for c in self._choice.columns}
        reasons = {c: why for c in values if (why := self._why_useless(c, values[c], teaches))}
        if len(reasons) == len(values) and len(teaches) < _FEWEST_ROWS_TO_BE_SURE:
            reasons = {column: why for column, why in reasons.items() if why != _ID}
        left_out = dict(sorted((self._choice.left_out | reasons).items()))
        kept = [column for column in values if column not in reasons]
        if not kept:
            raise no_features(self._header, left_out)
        features, matrix = [], np.empty((len(kept), len(teaches)))
        for line, column in zip(matrix, kept, strict=True):
            line[:] = values.pop(column)
            categories = self._renumber(column, line, teaches, warn) if column in self._categories else None
            features.append(Feature(self._header.columns[column], categories))
        named = [(self._header.columns[column], why) for column, why in left_out.items()]
        return TrainingTable(tuple(features), matrix.T, named)

    def _why_useless(self, column: int, values: Floats, teaches: Mask) -> str | None:
        if np.isnan(values[teaches]).all():
            return "is empty"
        if column in self._choice.insisted:
            return None
        present = np.sort(values[~np.isnan(values)])
        # A column that is mostly gaps may tell something by where they are.
        if not (np.diff(present) > 0).all() or len(present) < max(2, 0.99 * len(values)):
            return None
        if column in self._categories:
            return _ID
        is_consecutive = present[-1] - present[0] < len(values)
        is_named_so = _ID_NAME.fullmatch(self._header.columns[column].strip())
        return _ID if (present == np.round(present)).all() and (is_consecutive or is_named_so) else None

    def _renumber(self, column: int, codes: Floats, teaches: Mask, warn: Warn) -> tuple[str, ...]:
        """The feature's categories. The codes become positions among them."""
        whole = np.nan_to_num(codes, nan=-1).astype(np.intp)
        counts = np.bincount(whole[teaches & (whole >= 0)])
        used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        if len(used) > MOST_CATEGORIES:
            warn(
                f"{quoted(self._header.columns[column])} has {len(used):,} categories; "
                f"all but the commonest {MOST_CATEGORIES:,} count as missing"
            )
        names, positions = self._categories[column].settle(used[:MOST_CATEGORIES])
        codes[:] = np.where(positions < 0, np.nan, positions)[whole]
        return names
