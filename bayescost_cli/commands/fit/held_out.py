"""`--held-out`: the input again, with posteriors or forecasts from fits that did not see the row."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import LearningJob
from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.output_columns import POSTERIOR_OF, output_shape
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.models.fitting.folds import TOO_FEW
from bayescost_cli.models.model import AmountModel, Predictor
from bayescost_cli.rule.posteriors import bayes
from bayescost_cli.tables import arrow
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.table import Table

Inputs = Callable[[Mask], Floats]  # what the model reads of some rows

_LEVELS = np.array([1, 2.5, 5, *range(10, 100, 10), 95, 97.5, 99]) / 100


class HeldOutWriter:
    """It is made before the fit, so that a refusal costs no wait. An amount has no `classes`."""

    def __init__(
        self, table: Table, to: Destination, job: LearningJob, classes: Sequence[str], actions: Sequence[str]
    ) -> None:
        ends = [f"_{action}" for action in actions]
        names = [POSTERIOR_OF + name + end for name in classes for end in ends or [""]]
        names = names or ["forecast" + end for end in ends or [f"_q{level:g}" for level in _LEVELS]]
        added = pa.schema([(name, pa.float64()) for name in names])
        self._table, self._writer = table, to(output_shape(table.layouts, added, job.columns))
        self._keeps_all = job.on_bad is OnBad.BLANK

    def write(self, model: Predictor, inputs: Inputs, examples: Examples, held: Floats, judged: Mask) -> None:
        """The `held`-out scores and `judged` are for the training rows; the model scores the rest."""
        if not judged.any():
            raise BayescostError(f"--held-out cannot be written: {TOO_FEW}", hint="drop it, or add rows")
        has_scores, start = examples.is_good.copy(), 0
        has_scores[examples.is_training] = judged
        scores = np.zeros((*held.shape[:-1], len(examples.labels)))
        scores[..., examples.is_training] = held
        if (others := examples.is_good & ~examples.is_training).any():
            predict = model.outcomes if isinstance(model, AmountModel) else model.log_posteriors
            scores[..., others] = predict(inputs(others))
        cells = _cells(model, scores)
        for rows in Scan(self._table, with_empty_rows=self._keeps_all):
            was_read = np.ones(rows.size, np.bool_) if rows.batch.is_empty is None else ~rows.batch.is_empty
            at = start + was_read.cumsum() - 1  # an empty row is not among the examples
            start += int(was_read.sum())
            added = [arrow.from_numpy(values, has_scores[at] & was_read) for values in cells[:, at]]
            written = None if self._keeps_all else ~examples.is_bad[at]
            self._writer.write(self._writer.encode(rows.batch, added, written))
        self._writer.finish()


def _cells(model: Predictor, scores: Floats) -> Floats:
    """Give the added columns, as (column, row)."""
    if isinstance(model, AmountModel):
        return model.residuals.quantiles(scores, _LEVELS) if model.residuals else scores[:, 0]
    by_action = [bayes(each)[0] for each in scores.reshape(-1, *scores.shape[-2:])]
    return np.stack(by_action, axis=1).reshape(-1, scores.shape[-1])
