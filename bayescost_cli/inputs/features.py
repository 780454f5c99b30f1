"""Reading the features that a fitted model asks for."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.inputs.feature_cells import read_numbers, read_seconds, time_part
from bayescost_cli.inputs.feature_watches import Example, Gaps, Respelt, Unseen, is_respelt
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import MISSING, UNKNOWN, Vocabulary
from bayescost_cli.models.features import UNSEEN, Feature
from bayescost_cli.tables import arrow
from bayescost_cli.tables.header import Header


class FeatureReader:
    def __init__(self, header: Header, features: Sequence[Feature]) -> None:
        self._features = features
        self._columns = [header.find(feature.name, "the model") for feature in features]
        self.positions = list(dict.fromkeys(self._columns))
        self._categories = {
            feature.name: Vocabulary(feature.categories, "categories")
            for feature in features
            if feature.categories and not feature.cells.is_time
        }

    def matrix(self, rows: Rows) -> Floats:
        """As (row, feature), with NaN for a missing value or an unseen category."""
        matrix = np.empty((len(self._columns), rows.size))
        foretold = {}  # by feature, the unseen categories that drift counts with the rare ones of training
        for at, (column, feature) in enumerate(zip(self._columns, self._features, strict=True)):
            values, unseen = matrix[at], 0
            if feature.cells.is_time:
                seconds = read_seconds(rows, column, feature.cells)
                values[:] = seconds.clip(*feature.span) if feature.span else time_part(seconds, feature.cells)
            elif feature.categories is None:
                values[:] = read_numbers(rows, column, feature.cells)
            else:
                values[:], is_unseen = self._codes(rows, column, feature)
                rows.sightings[Unseen.of(feature)] = unseen = int(np.count_nonzero(is_unseen))
                if unseen and feature.training and feature.training.novel:
                    foretold[at] = is_unseen
            is_gap = np.isnan(values)
            if rows.bad is not None and feature.categories is None:
                is_gap &= ~rows.bad  # a word among numbers is no gap
            rows.sightings[Gaps.of(feature)] = int(np.count_nonzero(is_gap)) - unseen
        binned = matrix.copy() if foretold else matrix
        for at, is_unseen in foretold.items():
            binned[at, is_unseen] = UNSEEN
        rows.matrices[tuple(self._features)] = binned.T
        return matrix.T

    def _codes(self, rows: Rows, column: int, feature: Feature) -> tuple[Floats, Mask]:
        """Also which cells hold a category that the model never saw."""
        categories = self._categories[feature.name]
        texts, positions = arrow.distinct(rows.text(column))
        codes = categories.codes(arrow.from_texts(texts), rows.batch.style)
        if respelt := [
            (text.strip(), categories.names[code])
            for text, code in zip(texts, codes.tolist(), strict=True)
            if code > MISSING and is_respelt(text, categories.names[code])
        ]:
            rows.sightings[Respelt(feature.name)] = Example(*min(respelt))
        return np.where(codes < 0, np.nan, codes)[positions], (codes == UNKNOWN)[positions]
