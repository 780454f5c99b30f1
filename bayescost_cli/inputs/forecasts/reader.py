"""From a batch to what each row's outcome may be."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, UsageError, quoted_cell
from bayescost_cli.costs.amounts import Forecast
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.doubts import guarantee
from bayescost_cli.inputs.doubts.tails import Tails
from bayescost_cli.inputs.forecasts.columns import (
    MOST_SAMPLES,
    ONLY_MEANS,
    find_forecast_columns,
    require_straight_lines,
)
from bayescost_cli.inputs.forecasts.quantiles import Interpolation
from bayescost_cli.inputs.posteriors import RowPosteriors, Scorer
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.options import ScoreSearch
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Header

_USUAL_LIST = 500  # samples, for the size of a block


def forecaster(search: ScoreSearch, stored: StoredModel | None) -> Scorer:
    if stored is None:
        return _ColumnForecasts(search)
    if search.options.forecast is not None or search.options.names_columns:
        message = f"{stored.source} makes its own forecasts, so the flags for others do not apply"
        raise UsageError(message, hint="drop them, or compare the two with --versus")
    return _ModelForecasts(search.header, search.costs, stored)


class _ColumnForecasts(Scorer):
    def __init__(self, search: ScoreSearch) -> None:
        self._columns = found = find_forecast_columns(search)
        self._interpolation = Interpolation(found.levels) if found.levels else None
        self.role, self.by_action = "forecast", len(found.by_action) > 1
        self.positions = [column for columns in found.by_action for column in columns]
        self.origin = [search.header.columns[column] for column in self.positions]
        size = _USUAL_LIST if found.are_lists else len(self._interpolation or found.by_action[0])
        self.width = (size + 2) * len(found.by_action)
        if found.levels:
            self.tails = Tails(self.origin[np.argmin(found.levels)], self.origin[np.argmax(found.levels)])

    def read(self, rows: Rows, labels: Floats | None = None) -> RowPosteriors:
        return RowPosteriors.of(self._forecast(rows).beside(labels))

    def _forecast(self, rows: Rows) -> Forecast:
        found = self._columns
        if found.are_lists:
            return _listed_samples(rows, self.positions)
        numbers = np.zeros((len(found.by_action), max(map(len, found.by_action)), rows.size))
        for action, columns in enumerate(found.by_action):
            for at, column in enumerate(columns):
                numbers[action, at] = rows.amounts(column)
                rows.require(np.isfinite(numbers[action, at]), column, "a finite number")
        if self._interpolation:
            return self._interpolation.forecast(numbers)
        chances = np.full((numbers.shape[1], 1), 1 / numbers.shape[1])
        return Forecast(numbers, chances, found.kind is ScoreKind.SAMPLES, found.against)


def _listed_samples(rows: Rows, columns: Sequence[int]) -> Forecast:
    """Rows may have more or fewer samples, but a row has as many for each action."""
    samples, counts = zip(*(_lists(rows, column) for column in columns), strict=True)
    uneven = Fault("the actions' lists of samples differ in length", "give each as many")
    rows.refuse(np.ptp(counts, axis=0) > 0, uneven)
    places, count = np.arange(max(1, counts[0].max(initial=0)))[:, None], np.min(counts, axis=0)
    at = np.where(places < count, places, 0)  # the first sample fills a short list up, with no chance
    outcomes = np.stack([np.take_along_axis(each, at, axis=0) for each in samples])
    return Forecast(outcomes, (places < count) / np.maximum(count, 1))


def _lists(rows: Rows, column: int) -> tuple[Floats, np.ndarray]:
    """Give the (sample, row) amounts, and how many of them each row has."""
    parts = rows.batch.vectors(column, MOST_SAMPLES)
    counts = np.sum([part.lengths for part in parts], axis=0)
    counts[counts > MOST_SAMPLES] = 0
    samples = np.zeros((max(1, counts.max(initial=0)), rows.size))
    for part in parts:
        row = np.repeat(np.arange(rows.size), part.lengths)
        place, fits = np.arange(len(row)) - (part.lengths.cumsum() - part.lengths)[row], counts[row] > 0
        samples[place[fits], row[fits]] = part.numbers[fits]

    def why(rows: Rows, row: int) -> Fault:
        cell = quoted_cell(rows.cell(column, row))
        message = f"{cell} is not a list of 2 to {MOST_SAMPLES:,} finite numbers"
        return Fault(message, "write it as in [12, 7, 9], or name several columns, as in 'run_{}'", column)

    rows.refuse((counts < 2) | ~np.isfinite(samples).all(axis=0), why)
    return samples, counts


class _ModelForecasts(Scorer):
    def __init__(self, header: Header, costs: CostFile, stored: StoredModel) -> None:
        from bayescost_cli.inputs.features import FeatureReader
        from bayescost_cli.inputs.model_scores import action_order
        from bayescost_cli.models.model import AmountModel

        if not isinstance(model := stored.model, AmountModel):
            message = f"this is a model of classes, but {costs.source} has truth: number"
            raise BayescostError(message, Place(stored.source), "make one with fit --truth number")
        self._model, self._actions = model, action_order(stored, costs)
        if model.residuals is None:
            require_straight_lines(costs, ONLY_MEANS)
        self._features = FeatureReader(header, model.features)
        self.role, self.positions = "features", self._features.positions
        self.origin, self.by_action = guarantee.of_model(stored.sha256), self._actions is not None
        self.width = len(model.residuals.weights) if model.residuals else 3 * len(costs.actions)

    def read(self, rows: Rows, labels: Floats | None = None) -> RowPosteriors:
        outcomes, residuals = self._model.outcomes(self._features.matrix(rows)), self._model.residuals
        if residuals:
            forecast = Forecast(outcomes[None], residuals.weights[:, None])
        else:
            forecast = Forecast(outcomes[self._actions], np.ones((1, 1)), has_spread=False)
        return RowPosteriors.of(forecast.beside(labels))
