"""`--held-out`: the input again, with posteriors or forecasts from fits that did not see the row."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import LearningJob
from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.output_columns import POSTERIOR_OF, output_shape
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.models.fitting.folds import TOO_FEW, can_cross_validate
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import AmountModel, Predictor
from bayescost_cli.rule.posteriors import bayes
from bayescost_cli.tables import arrow
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.table import Table

_LEVELS = np.array([1, 2.5, 5, *range(10, 100, 10), 95, 97.5, 99]) / 100
_FORECAST = "forecast_"


def added_columns(classes: Sequence[str] | None, actions: Sequence[str] = ()) -> list[str]:
    """There are no classes where the outcome is a number."""
    if classes is None:
        return [_FORECAST + name for name in actions or [f"q{level:g}" for level in _LEVELS]]
    return [POSTERIOR_OF + name + end for name in classes for end in [f"_{each}" for each in actions] or [""]]


def _cells(model: Predictor, scores: Floats) -> Floats:
    """Gives the added columns as (column, row), from what `HeldOutWriter.write` is given."""
    if not isinstance(model, AmountModel):
        by_action = [bayes(each)[0] for each in scores.reshape(-1, *scores.shape[-2:])]
        return np.stack(by_action, axis=1).reshape(-1, scores.shape[-1])
    return model.residuals.quantiles(scores, _LEVELS) if model.residuals else model.link.means(scores[:, 0])


class HeldOutWriter:
    """It is made before the fit, so that a refusal costs no wait."""

    def __init__(
        self,
        table: Table,
        destination: Destination,
        job: LearningJob,
        names: Sequence[str],
        outcomes: Outcomes,
    ) -> None:
        if not can_cross_validate(outcomes):
            raise BayescostError(f"--held-out cannot be written: {TOO_FEW}", hint="drop it, or add rows")
        added = pa.schema([(name, pa.float64()) for name in names])
        self._table = table
        self._writer = destination(output_shape(table.layouts, added, job.columns))
        self._keeps_bad_rows = job.on_bad is OnBad.BLANK

    def write(
        self,
        model: Predictor,
        inputs: Callable[[Mask], Floats],
        examples: Examples,
        held_out: Floats,
        listener: Listener,
        judged: Mask | None = None,
    ) -> None:
        """`held_out` and `judged` are for the training rows; the model scores the others' `inputs`.

        Scores are (class, row) or (action, class, row), or else (outcome, row) amounts.
        """
        has_scores = examples.is_good.copy()
        has_scores[examples.is_training] = True if judged is None else judged
        scores = np.zeros((*held_out.shape[:-1], len(examples.labels)))
        scores[..., examples.is_training] = held_out
        if (others := examples.is_good & ~examples.is_training).any():
            predict = (
                model.outcomes if isinstance(model, AmountModel) and model.residuals else model.log_posteriors
            )
            scores[..., others] = predict(inputs(others))
        cells = _cells(model, scores)
        start = 0
        task, keeps_all = "Writing the held-out rows", self._keeps_bad_rows
        for rows in Scan(self._table, listener, task, with_empty_rows=keeps_all):
            was_read = np.ones(rows.size, np.bool_) if rows.batch.is_empty is None else ~rows.batch.is_empty
            at = start + was_read.cumsum() - 1  # an empty row is not among the examples
            start += int(was_read.sum())
            added = [arrow.from_numpy(values, has_scores[at] & was_read) for values in cells[:, at]]
            written = None if keeps_all else ~examples.is_bad[at]
            self._writer.write(self._writer.encode(rows.batch, added, written))
        self._writer.finish()
