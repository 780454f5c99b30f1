"""`--held-out`: the input again, with posteriors from fits that did not see the row."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.output_columns import POSTERIOR_OF, ColumnOptions, output_shape
from bayescost_cli.inputs.stream import Progress
from bayescost_cli.models.fitting.folds import TOO_FEW, can_cross_validate
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.rule.posteriors import bayes
from bayescost_cli.tables import arrow
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.table import Table


class HeldOutWriter:
    """Made before the fit, so that a refusal costs no wait."""

    def __init__(
        self,
        table: Table,
        destination: Destination,
        columns: ColumnOptions,
        classes: Sequence[str],
        outcomes: Outcomes,
        actions: Sequence[str] = (),
    ) -> None:
        if not can_cross_validate(outcomes):
            raise BayescostError(f"--held-out cannot be written: {TOO_FEW}", hint="drop it, or add rows")
        suffixes = [f"_{action}" for action in actions] or [""]
        added = pa.schema([(POSTERIOR_OF + name + end, pa.float64()) for name in classes for end in suffixes])
        self._table = table
        self._writer = destination(output_shape(table.layouts, added, columns))

    def write(
        self,
        examples: Examples,
        held_out: Floats,
        score: Callable[[Mask], Floats],
        on_bad: OnBad,
        listener: Listener,
        judged: Mask | None = None,
    ) -> None:
        """`held_out` and `judged` are for the rows that taught the model, which may `score` the others.

        Scores are (class, row), or (action, class, row).
        """
        has_scores = examples.is_good.copy()
        has_scores[examples.teaches] = True if judged is None else judged
        scores = np.zeros((*held_out.shape[:-1], len(examples.labels)))
        scores[..., examples.teaches] = held_out
        if (others := examples.is_good & ~examples.teaches).any():
            scores[..., others] = score(others)
        by_action = [bayes(each)[0] for each in scores.reshape(-1, *scores.shape[-2:])]
        posteriors = np.stack(by_action, axis=1).reshape(-1, len(examples.labels))
        progress, start = Progress(listener, "Writing held-out posteriors"), 0
        for block in self._table.blocks():
            batch = block()
            rows, start = slice(start, start + batch.size), start + batch.size
            added = [arrow.from_numpy(values, has_scores[rows]) for values in posteriors[:, rows]]
            written = None if on_bad is OnBad.BLANK else ~examples.is_bad[rows]
            self._writer.write(self._writer.encode(batch, added, written))
            progress.advance(batch.size, batch.share_read)
        self._writer.finish()
