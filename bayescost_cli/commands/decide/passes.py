"""The passes over one table: those that prepare, and the one that decides."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayescost_cli.commands.decide.added_columns import AddedColumns
from bayescost_cli.commands.decide.binding import BatchCases, Binding
from bayescost_cli.commands.decide.ledger import Entry, Ledger, entries
from bayescost_cli.commands.decide.priors import settle_priors
from bayescost_cli.commands.decide.scenarios import Scenarios
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.listener import Listener
from bayescost_cli.core.stops import SIGNALS, Stopped
from bayescost_cli.core.workers import overlapped
from bayescost_cli.inputs.bad_rows import BadRows
from bayescost_cli.inputs.cases import Decisions, written
from bayescost_cli.inputs.doubts import training
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.output_columns import output_shape
from bayescost_cli.inputs.posteriors import PosteriorReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.report.block import Extras, Inputs
from bayescost_cli.report.sample import training_key
from bayescost_cli.report.summary import count
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topics.drift.inputs import make_feature_tables
from bayescost_cli.tables.batch import BlankBatch
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.table import MOST_BATCH_ROWS, Table

if TYPE_CHECKING:
    from bayescost_cli.commands.decide.state.file import StateFile

_MOST_WORKING_CELLS = 1 << 20
_PATIENCE = 5  # the seconds for which a signal waits for a slow reader to take a whole block


class RunOutputs(NamedTuple):
    """What a run is to give besides the report's figures."""

    decisions: Destination | None = None
    rejects: Destination | None = None
    bins: bool = False  # the sums behind the plots
    state: "StateFile | None" = None
    stream: Sink | None = None  # where the decisions go, if they leave as they are written
    outlives_a_stop: bool = False  # a signal then ends the pass, and the report is of the rows that left
    details: bool = True  # the figures that a brief report leaves out


class _Finished(NamedTuple):
    """All that is kept of a block while it waits for its turn."""

    formula_totals: Floats
    tally: Tally
    entries: Mapping[str, Entry]
    encoded: Any
    replayed: int


class Passes:
    def __init__(self, binding: Binding, table: Table, outputs: RunOutputs, listener: Listener) -> None:
        self.scenarios = Scenarios(binding)
        self.formula_totals = np.zeros(
            len(binding.costs.compiled.cells.by_row)
        )  # of the cells that vary by row
        self.ledgers = {name: Ledger(reader) for name, reader in binding.constraints.items()}
        self.replayed = 0
        self.is_stopped = False
        self._binding = binding
        self._outputs = outputs
        self._is_torn = False  # a block is partly written
        self._table = table
        self._listener = listener
        self._sketches = binding.job.sketches
        self._needs_histograms = outputs.bins or binding.job.reference is not None
        options, costs = binding.job.options, binding.job.costs
        self._extras = Extras(
            details=outputs.details or options.truth.label is not None or options.analysis.weight_by_evidence,
            bins=self._needs_histograms and bool(binding.scorers and costs.classes),
            priors=costs.priors.has_deploy,
        )
        self._keeps_bad_rows = options.bad_rows.handling is OnBad.BLANK
        fate = "left without a decision" if outputs.decisions and self._keeps_bad_rows else "left out"
        fate = fate if options.bad_rows.fallback is None else "given the fallback"
        self._bad_rows = BadRows(options.bad_rows.handling, table, outputs.rejects, fate)
        self._needed: set[int] | None = binding.needed
        self._writer = None
        if outputs.decisions:
            self._added = AddedColumns(binding)
            shape = output_shape(table.layouts, self._added.schema, options.columns)
            self._writer = outputs.decisions(shape)
            self._needed = None if shape.kept is None else {*binding.needed, *shape.kept}
        self._memory = None
        if outputs.state:
            from bayescost_cli.commands.decide.state.memory import Memory

            self._memory = Memory(outputs.state, binding, self._bad_rows, listener.warn)
            if self.scenarios.written.needs_all_rows or not outputs.stream:
                outputs.state.keep_turns()
            if self._memory.reads_every_cell:
                self._needed = None
        outcomes = max((scorer.width for scorer in binding.scorers.values()), default=len(costs.classes))
        width = (outcomes + len(costs.actions)) * len(binding.variants)
        most_rows = max(1, min(MOST_BATCH_ROWS, _MOST_WORKING_CELLS // width))
        self._scan = partial(Scan, table, listener, most_rows=most_rows, with_empty_rows=self._keeps_bad_rows)

    def prepare(self) -> None:
        """Make the passes that must see every row before the first is decided."""
        costs = self._binding.job.costs
        if costs.priors.estimate:
            for name, scorer in self._binding.scorers.items():
                assert isinstance(scorer, PosteriorReader)  # only classes have priors
                blocks = (batch.cases_by(name) for batch in self.preview("Estimating priors"))
                scorer.adopt(settle_priors(blocks, scorer, costs.classes, self._listener.warn))
        task = "Sharing out the actions"
        if self.scenarios.need_all_rows and self._memory:
            readings = self._scan(task, self._needed, again=True).map(self._memory.read)
            self.scenarios.prepare(self._memory.preview(readings))
        elif self.scenarios.need_all_rows:
            self.scenarios.prepare(self.preview(task))

    def preview(self, task: str) -> Iterator[BatchCases]:
        return self._scan(task, self._binding.needed, again=True).map(self._read)

    def decide(self) -> Tally:
        # An input without any rows still has every sum.
        blank = self._binding.read(Rows(BlankBatch(self._table.layouts[0]), self._binding.header.columns))
        if self._memory and (state := self._outputs.state):
            blank = self._memory.recall((blank, None))
            if self._outputs.stream:
                state.commit()
        nothing = self.scenarios.choose(blank)
        tally = self._tally(blank, nothing)
        self._enter(entries(nothing, tally))
        trusted = self._binding.job.options.trust
        id = None if self._memory else self._binding.row_id  # a row that comes again is then a replay
        scan = self._scan("Deciding", self._needed, bad_rows=self._bad_rows, trusted=trusted, id=id)
        try:
            for block in self._finished_blocks(scan):
                self._deliver(block, tally)
        except Stopped:
            if not self._outputs.outlives_a_stop:
                raise
            self.is_stopped = True
            scan.finish()
            self._listener.warn("a signal stopped the run, so the report is only of the rows that had left")
        if self._outputs.outlives_a_stop:
            SIGNALS.postpone()
        if self._is_torn:
            self._listener.warn("the stop cut a block short: the report lacks those of its rows that left")
        elif self._writer:
            self._writer.finish()
        self._binding.settle_groups(tally)
        if reference := self._binding.job.reference:
            reference.add_tables(tally, self._binding.column_names().get("by", ()))
        make_feature_tables(tally, self._binding.job.features)
        return tally

    def _deliver(self, block: _Finished, tally: Tally) -> None:
        """What a block uses is stored before its rows leave, and they are counted once they have."""
        state, stream = self._outputs.state, self._outputs.stream
        with (
            SIGNALS.held(_PATIENCE) if stream and (state or self._outputs.outlives_a_stop) else nullcontext()
        ):
            if state and stream:
                stream.check_reader()
                state.commit()
            if self._writer:
                self._is_torn = True
                self._writer.write(block.encoded)
                self._is_torn = False
            tally.add(block.tally)
            self._enter(block.entries)
            self.formula_totals += block.formula_totals
            self.replayed += block.replayed

    def _tally(self, batch: BatchCases, decisions: Decisions) -> Tally:
        costs = self._binding.costs.reads if self._needs_histograms else None
        inputs = Inputs(batch.rows, batch.cases.weights, self._binding.job.features, costs)
        tally = count(decisions, batch.rows.uncounted, self._extras, inputs)
        if (labels := batch.cases.labels) is not None:
            for name, (features, sketch) in self._sketches.items():
                matrix, good = batch.rows.matrices[features], batch.rows.good
                labelled = (matrix if good is None else matrix[good])[labels >= 0]
                tally.overall[training_key(name)] = training.evidence(sketch, labelled)
        return tally

    def _enter(self, block: Mapping[str, Entry]) -> None:
        for name, entry in block.items():
            self.ledgers[name].add(entry)

    def _finished_blocks(self, scan: Scan) -> Iterator[_Finished]:
        if memory := self._memory:
            chosen = scan.map_in_turn(memory.read, lambda reading: self._choose(memory.recall(reading)))
            # A stream's block is charged only once the block before it has left.
            return map(self._finish, chosen) if self._outputs.stream else overlapped(self._finish, chosen)
        if self.scenarios.go_in_order:
            return scan.map_in_steps(self._read, self._choose, self._finish)
        return scan.map(lambda rows: self._finish(self._choose(self._read(rows))))

    def _read(self, rows: Rows) -> BatchCases:
        batch = self._binding.read(rows)
        self._bad_rows.check(rows)
        return batch

    def _choose(self, batch: BatchCases) -> tuple[BatchCases, Decisions]:
        decisions = self.scenarios.decide(batch)
        if self._memory:
            self._memory.store(batch, written(decisions))
        return batch, decisions

    def _finish(self, chosen: tuple[BatchCases, Decisions]) -> _Finished:
        batch, decisions = chosen
        rows, encoded = batch.rows, None
        if self._writer:
            good = rows.good
            added = self._added.of(written(decisions), rows)
            encoded = self._writer.encode(rows.batch, added, None if self._keeps_bad_rows else good)
        tally = self._tally(batch, decisions)
        return _Finished(
            np.array([values.sum() for values in batch.cases.costs.varying.values()]),
            tally,
            entries(decisions, tally),
            encoded,
            int(np.count_nonzero(~batch.replays.are_new)) if batch.replays else 0,
        )
