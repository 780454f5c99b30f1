"""Reading the features that a fitted model asks for."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.errors import quoted
from bayescost_cli.models.model import Feature
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.vocabulary import UNKNOWN, Vocabulary
from bayescost_cli.reading.watches import InMostRows
from bayescost_cli.tables import arrow
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.numbers import is_missing


class FeatureReader:
    def __init__(self, header: Header, features: Sequence[Feature]) -> None:
        self.positions = [header.find(feature.name, "the model") for feature in features]
        self._categories = [
            None if feature.categories is None else Vocabulary(feature.categories, "categories")
            for feature in features
        ]

    def matrix(self, rows: Rows) -> Floats:
        """As (row, feature), with NaN for a missing value or an unseen category."""
        matrix = np.empty((len(self.positions), rows.size))
        for values, column, categories in zip(matrix, self.positions, self._categories, strict=True):
            if categories is None:
                values[:] = rows.numbers(column)
                if (gaps := ~np.isfinite(values)).any():
                    rows.require(_is_number_or_missing(rows, column, gaps), column, "a number")
                    values[gaps] = np.nan
            else:
                codes = categories.codes(rows.text(column))
                values[:] = np.where(codes < 0, np.nan, codes)
                unseen = f"{quoted(rows.names[column])} holds a category that the model never saw"
                rows.sightings[InMostRows(unseen)] = int(np.count_nonzero(codes == UNKNOWN))
        return matrix.T


def _is_number_or_missing(rows: Rows, column: int, gaps: Mask) -> Mask:
    valid = ~gaps
    valid[gaps] = is_missing(arrow.select(rows.text(column), gaps))
    return valid
