"""The features of a table that no model describes yet, as a matrix."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from bayescost_cli.commands.fit import feature_choice as why
from bayescost_cli.commands.fit.feature_choice import FeatureChoice, no_features
from bayescost_cli.commands.fit.feature_types import ColumnProfile
from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import Warn, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import text_key
from bayescost_cli.inputs.features import read_numbers, read_seconds, time_part
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import OpenVocabulary
from bayescost_cli.models.features import PARTS, Cells, Feature
from bayescost_cli.models.fitting.sample import varies
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import SECONDS_A_DAY
from bayescost_cli.tables.header import Header

MOST_CATEGORIES = 10_000

_FEWEST_ROWS_TO_BE_SURE = 10
_MANY_CATEGORIES = 20
_OVER_A_YEAR = 400 * SECONDS_A_DAY  # until a month has come twice, a season and a trend look the same


@frozen(eq=False)
class TrainingTable:
    features: tuple[Feature, ...]
    matrix: Floats  # (row, feature), for every row of the input
    left_out: list[tuple[str, str]]  # a column's name, and why
    bounds: dict[str, str | None]  # by column, one of its cells such as ">4"


class TrainingReader:
    def __init__(
        self, header: Header, choice: FeatureChoice, profiles: Mapping[int, ColumnProfile], for_amounts: bool
    ) -> None:
        self._least_span_for_months = _OVER_A_YEAR if for_amounts else 0
        self._header = header
        self._choice = choice
        self._profiles = profiles
        self._styles: dict[str, NumberStyle] = {}
        self._parts: list[dict[int, Floats]] = []
        kinds = {c: None if c in choice.categorical else profiles[c].cells for c in choice.columns}
        self._cells = {column: cells for column, cells in kinds.items() if cells}
        self._categories = {c: OpenVocabulary("categories", text_key) for c in kinds if not kinds[c]}

    def read(self, rows: Rows) -> None:
        values = {
            column: (read_seconds if cells.is_time else read_numbers)(rows, column, cells)
            for column, cells in self._cells.items()
        }
        for column, categories in self._categories.items():
            codes = categories.codes(rows.unscaled(column), rows.batch.style(column))
            values[column] = np.where(codes < 0, np.nan, codes)
        self._parts.append(values)
        self._styles = {self._header.columns[column]: rows.batch.style(column) for column in values}

    def assemble(self, is_training: Mask, known: Indices, warn: Warn) -> TrainingTable:
        """Only the training rows, whose labels are `known`, can name a category."""
        names, labels = self._header.columns, np.full(len(is_training), -1)
        labels[is_training] = known
        values = {c: np.concatenate([part.pop(c) for part in self._parts]) for c in self._choice.columns}
        reasons = {c: reason for c in values if (reason := self._why_useless(c, values[c], labels))}
        if len(reasons) == len(values) and len(is_training) < _FEWEST_ROWS_TO_BE_SURE:
            reasons = {column: reason for column, reason in reasons.items() if reason == why.EMPTY}
        left_out = dict(sorted((self._choice.left_out | reasons).items()))
        kept = [column for column in values if column not in reasons]
        if not kept:
            raise no_features(self._header, left_out)
        for reason, cure in why.CURES.items():
            if lost := dict.fromkeys(names[column] for column in left_out if left_out[column] == reason):
                warn(f"the model leaves out {listed(lost, 5)} ({reason}); {cure}")
        found = [pair for c in kept for pair in self._features(c, values.pop(c), is_training, warn)]
        features = tuple(self._as_read(feature) for feature, _ in found)
        matrix = np.empty((len(found), len(is_training)))
        for line in matrix[::-1]:
            line[:] = found.pop()[1]
        bounds = {names[c]: self._profiles[c].a_bound for c in kept if self._cells.get(c) is Cells.BOUNDED}
        return TrainingTable(features, matrix.T, [(names[c], text) for c, text in left_out.items()], bounds)

    def _why_useless(self, column: int, values: Floats, labels: Indices) -> str | None:
        name = self._header.columns[column]
        if np.isnan(values[labels >= 0]).all():
            return why.EMPTY
        if column in self._choice.insisted:
            return None
        if column in self._categories:
            return why.why_not_categories(name, values, self._categories[column].names)
        return None if self._cells[column].is_time else why.why_not_numbers(name, values, labels)

    def _as_read(self, feature: Feature) -> Feature:
        style = self._styles[feature.name]
        return replace(feature, missing=style.missing, dates=style.dates if feature.cells.is_time else None)

    def _features(
        self, column: int, values: Floats, is_training: Mask, warn: Warn
    ) -> Iterator[tuple[Feature, Floats]]:
        name, cells = self._header.columns[column], self._cells.get(column)
        if cells is None:
            yield Feature(name, self._renumber(column, values, is_training, warn)), values
        elif cells is Cells.TIME:
            span = float(np.nanmin(values[is_training])), float(np.nanmax(values[is_training]))
            yield Feature(name, None, cells, span), values.clip(*span)
            months = [Cells.MONTH] if span[1] - span[0] >= self._least_span_for_months else []
            for part in (Cells.HOUR, Cells.WEEKDAY, *months):
                if varies((codes := time_part(values, part))[is_training]):
                    yield Feature(name, PARTS[part], part), codes
        elif cells is Cells.CLOCK:
            yield Feature(name, PARTS[cells], cells), time_part(values, cells)
        else:
            yield Feature(name, None, cells), values

    def _renumber(self, column: int, codes: Floats, is_training: Mask, warn: Warn) -> tuple[str, ...]:
        """The feature's categories. The codes become positions among them."""
        name = quoted(self._header.columns[column])
        whole = np.nan_to_num(codes, nan=-1).astype(np.intp)
        counts = np.bincount(whole[is_training & (whole >= 0)])
        used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        names, positions = self._categories[column].settle(used[:MOST_CATEGORIES])
        if len(names) > _MANY_CATEGORIES and column not in self._choice.categorical and why.has_units(names):
            cure = f"if they are {why.WITH_UNITS}, {why.CURES[why.WITH_UNITS]}"
            warn(f"{name} is read as {len(names):,} categories, such as {quoted(names[0])}; {cure}")
        codes[:] = np.where(positions < 0, np.nan, positions)[whole]
        return names
