"""One path for every input: scores or features, posteriors, expected costs, decision, tally."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescost_cli.deciding.added_columns import AddedColumns, kept_columns, output_shape
from bayescost_cli.deciding.advice import (
    Suspicions,
    advise_on_broken_bars,
    advise_on_likelihoods,
    advise_on_looking_back,
)
from bayescost_cli.deciding.binding import Binding, Job, Reading
from bayescost_cli.deciding.describing import describe
from bayescost_cli.deciding.tallying import FOR_THIS_RUN_ONLY, tally_of
from bayescost_cli.deciding.whole_input import Choices, Plan, settle_limits, settle_priors
from bayescost_cli.decision.arrays import Mask
from bayescost_cli.decision.rule import decide
from bayescost_cli.errors import UsageError
from bayescost_cli.job.listener import Listener
from bayescost_cli.job.options import ColumnOptions, Extra, OnBad
from bayescost_cli.job.stream import Progress, in_order
from bayescost_cli.reading.bad_rows import BadRows, Screening
from bayescost_cli.report.counting import count_regret
from bayescost_cli.report.summary import Report, summarize
from bayescost_cli.report.tally import Tally
from bayescost_cli.tables.batch import BlankBatch, Block
from bayescost_cli.tables.destination import Destination
from bayescost_cli.tables.table import MOST_BATCH_ROWS, Table, TableSource

_MOST_WORKING_CELLS = 1 << 20


@dataclass(frozen=True)
class Decisions:
    """Where the decided rows go."""

    destination: Destination
    columns: ColumnOptions


@dataclass(frozen=True)
class Products:
    """What is wanted of a run besides the report."""

    decisions: Decisions | None = None
    rejects: Destination | None = None
    bins: bool = False  # the sums behind the plots


def run(job: Job, source: TableSource, products: Products, listener: Listener) -> Report:
    columns = products.decisions.columns if products.decisions else ColumnOptions()
    if Extra.REALIZED in columns.add and job.truth.label is None:
        raise UsageError("--add realized needs --label")
    truth = job.read_truth()

    def check(names: list[str]) -> None:
        kept_columns(Binding(job, truth, names, warn=lambda message: None).header, columns)

    with source.open(check) as table, np.errstate(all="ignore"):
        binding = Binding(job, truth, table.layouts[0].columns, listener.warn)
        if not products.decisions:
            advise_on_looking_back(binding, listener.warn)
        passes = _Passes(binding, table, products, listener)
        plan = passes.settle()
        tally = passes.decide(plan)
    sums = tally.whole()
    tally.drop(*FOR_THIS_RUN_ONLY)
    advise_on_broken_bars(sums, listener.warn)
    advise_on_likelihoods(binding, sums, listener.warn)
    if job.truth.label is not None:
        truth.warn_of_gaps(listener.warn, sums["labelled_by_class"].tolist(), int(sums["decisions"].sum()))
    return summarize(tally, describe(binding, truth, plan, sums, source.names, listener.warnings))


@dataclass(frozen=True)
class _Outcome:
    """All that is kept of a block while it waits for its turn."""

    size: int
    share_read: float | None
    suspicions: dict[str, Mask]
    tally: Tally
    encoded: Any
    screening: Screening | None


class _Passes:
    def __init__(self, binding: Binding, table: Table, products: Products, listener: Listener) -> None:
        self._binding = binding
        self._job = job = binding.job
        self._table = table
        self._listener = listener
        self._with_bins = products.bins
        self._bad_rows = BadRows(job.on_bad, table, products.rejects)
        self._needed: set[int] | None = None if products.rejects else binding.needed
        self._writer = None
        if decisions := products.decisions:
            self._added = AddedColumns(job.costs, decisions.columns.add)
            shape = output_shape(table.layouts, self._added.schema, decisions.columns)
            self._writer = decisions.destination(shape)
            self._needed = (
                None if self._needed is None or shape.kept is None else {*self._needed, *shape.kept}
            )
        width = (len(job.costs.classes) + len(job.costs.actions)) * (1 + len(binding.sweep))
        self._most_rows = max(1, min(MOST_BATCH_ROWS, _MOST_WORKING_CELLS // width))

    def settle(self) -> Plan | None:
        """The passes that must see every row before the first is decided."""
        costs, posteriors = self._job.costs, self._binding.posteriors
        if costs.priors.estimate:
            readings = self._preview("Estimating priors")
            posteriors.adopt(settle_priors(readings, posteriors.priors, costs.classes, self._listener.warn))
        if costs.limits and self._job.truth.decided is None:
            return settle_limits(self._preview("Sharing out the limits"), costs, len(self._binding.sweep))
        return None

    def decide(self, plan: Plan | None) -> Tally:
        blocks = self._table.blocks(self._most_rows, self._needed)
        if plan is None:
            outcomes = in_order(lambda block: self._finish(self._read(block)), blocks)
        else:
            outcomes = in_order(lambda dealt: self._finish(*dealt), plan.deal(in_order(self._read, blocks)))
        progress, tally, suspicions = Progress(self._listener, "Deciding"), self._empty_tally(), Suspicions()
        for outcome in outcomes:
            tally.add(outcome.tally)
            self._bad_rows.record(outcome.screening)
            if self._writer:
                self._writer.write(outcome.encoded)
            suspicions.add(outcome.size, outcome.suspicions)
            progress.advance(outcome.size, outcome.share_read)
        if self._writer:
            self._writer.finish()
        is_blanked = self._writer and self._job.on_bad is OnBad.BLANK
        self._bad_rows.finish(self._listener.warn, "left without a decision" if is_blanked else "left out")
        suspicions.advise(self._listener.warn)
        return tally

    def _read(self, block: Block) -> Reading:
        reading = self._binding.read(block())
        self._bad_rows.check(reading.rows)
        return reading

    def _preview(self, task: str) -> Iterator[Reading]:
        progress = Progress(self._listener, task)
        for reading in in_order(
            self._read, self._table.blocks(self._most_rows, self._binding.needed, again=True)
        ):
            progress.advance(reading.rows.size, reading.rows.batch.share_read)
            yield reading

    def _finish(self, reading: Reading, planned: Choices | None = None) -> _Outcome:
        rows, cases = reading.rows, reading.cases
        choices = planned or _choose(reading)
        tally = tally_of(reading, choices, self._with_bins)
        if planned:
            tally.overall["limits"] = count_regret(
                cases, cases.expected, choices.actions, decide(cases.expected)
            )
        encoded = None
        if self._writer:
            good = rows.good
            written = None if self._job.on_bad is OnBad.BLANK else good
            encoded = self._writer.encode(rows.batch, self._added.of(cases, choices.actions, good), written)
        return _Outcome(
            rows.size, rows.batch.share_read, rows.suspicions, tally, encoded, self._bad_rows.screen(rows)
        )

    def _empty_tally(self) -> Tally:
        """Of no rows, so that an input without any still has every sum."""
        reading = self._binding.read(BlankBatch(self._table.layouts[0]))
        return tally_of(reading, _choose(reading), self._with_bins)


def _choose(reading: Reading) -> Choices:
    actions = decide(reading.cases.expected) if reading.decided is None else reading.decided
    return Choices(actions, [None if expected is None else decide(expected) for expected in reading.swept])
