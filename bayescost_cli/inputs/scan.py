"""One pass over a table, for every command: its rows in batches and in order, with memory flat."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.listener import Listener
from bayescost_cli.core.workers import in_order
from bayescost_cli.inputs.bad_rows import BadRows, Screening
from bayescost_cli.inputs.doubts import repeats
from bayescost_cli.inputs.doubts.doubt import Scales, Shown, Trusted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.tables.batch import Block
from bayescost_cli.tables.io.table import MOST_BATCH_ROWS, Table

Item = TypeVar("Item")
Step = TypeVar("Step")
Result = TypeVar("Result")


class _Findings(NamedTuple):
    """All that is kept of a batch while its result waits for its turn."""

    size: int
    share_read: float | None
    shown: Shown
    screening: Screening | None


@dataclass(eq=False)
class Scan:
    """Loop over it to work on each batch in turn, or `map` work that may run in several threads.

    The work marks bad rows and evidence on its `Rows`. A scan that is given `bad_rows` then
    deals with them, weighs the doubts, and gives the warnings at its end. Any other scan only looks.
    """

    table: Table
    listener: Listener = field(default_factory=Listener)
    task: str = ""  # as the progress line names it
    needed: Collection[int] | None = None  # the columns that the work reads; by default all
    again: bool = False  # another pass will follow, so a pipe must be spooled
    bad_rows: BadRows | None = None
    most_rows: int = MOST_BATCH_ROWS
    with_empty_rows: bool = False  # for an output that must line up with its input
    trusted: Trusted = ()
    id: int | None = None  # the column of `--id`, under which no row may come twice

    def __post_init__(self) -> None:
        self._rows_read = 0
        self._scales = Scales(self.trusted)
        self._cut_short: dict[BayescostError, Rows] = {}
        self._repeats = None
        if self.id is not None and repeats.DOUBT.name not in self.trusted:
            self._repeats, self.needed = repeats.RepeatedRows(self.id), None
        if self.bad_rows:
            repeats.DOUBT.stop(repeats.file_named_twice(self.table.layouts), self.trusted)

    def __iter__(self) -> Iterator[Rows]:
        with self._earlier_doubts_first():
            for rows in map(self._parse, self._blocks()):
                yield rows
                self._record(self._work_on(rows, self._examine))
        self._scales.weigh()
        self.finish()

    def map(self, work: Callable[[Rows], Result]) -> Iterator[Result]:
        def whole(block: Block) -> tuple[Result, _Findings]:
            rows = self._parse(block)
            return self._work_on(rows, work), self._examine(rows)

        return self._collect(in_order(whole, self._blocks()))

    def map_in_steps(
        self, first: Callable[[Rows], Item], in_turn: Callable[[Item], Step], last: Callable[[Step], Result]
    ) -> Iterator[Result]:
        """As `map`, for work whose middle step must get the batches in order, in one thread."""

        def end(pair: tuple[Step, Rows]) -> tuple[Result, _Findings]:
            step, rows = pair
            return self._work_on(rows, lambda _: last(step)), self._examine(rows)

        steps = ((in_turn(item), rows) for item, rows in self._begun(first))
        return self._collect(in_order(end, steps))

    def map_in_turn(self, first: Callable[[Rows], Item], last: Callable[[Item], Result]) -> Iterator[Result]:
        """As `map`, for work whose last step must not start until the result before it has been taken."""
        with self._earlier_doubts_first():
            begun = self._begun(first)
            following = next(begun, None)
            while following:
                item, rows = following
                is_file = rows.batch.share_read is not None  # a pipe's next rows may be long in coming
                following = next(begun, None) if is_file else None
                result = self._work_on(rows, lambda _: last(item))  # noqa: B023
                self._record(self._examine(rows))
                if is_file and not following:
                    self._scales.weigh()
                yield result
                following = following or next(begun, None)
        self._scales.weigh()
        self.finish()

    def _begun(self, work: Callable[[Rows], Item]) -> Iterator[tuple[Item, Rows]]:
        def begin(block: Block) -> tuple[Item, Rows]:
            rows = self._parse(block)
            return self._work_on(rows, work), rows

        return in_order(begin, self._blocks())

    def _blocks(self) -> Iterator[Block]:
        rejects_whole_rows = self.bad_rows is not None and self.bad_rows.are_written
        needed = None if rejects_whole_rows else self.needed
        return self.table.blocks(self.most_rows, needed, self.again, self.with_empty_rows)

    def _parse(self, block: Block) -> Rows:
        batch = block()
        rows = Rows(batch, self.table.layouts[0].columns)
        if self._repeats:
            rows.show(self._repeats, *self._repeats.marks(batch))
        return rows

    def _work_on(self, rows: Rows, work: Callable[[Rows], Result]) -> Result:
        try:
            result = work(rows)
            if self.bad_rows:
                self.bad_rows.check(rows)
        except BayescostError as error:
            self._cut_short[error] = rows
            raise
        return result

    @contextmanager
    def _earlier_doubts_first(self) -> Iterator[None]:
        """Before a bad row stops the run, weigh the rows above it, as smaller blocks would have."""
        try:
            yield
        except BayescostError as error:
            rows = self._cut_short.get(error)
            if self.bad_rows and rows and rows.bad is not None and rows.good is not None:
                above = np.arange(rows.size) < rows.bad.argmax()
                self._scales.add(Shown(rows.size, rows.shown).select(rows.good & above))
            raise

    def _examine(self, rows: Rows) -> _Findings:
        screening = self.bad_rows.screen(rows) if self.bad_rows else None
        shown, good = Shown(rows.size, rows.shown), rows.good
        shown = shown if good is None else shown.select(good)
        return _Findings(rows.size, rows.batch.share_read, shown, screening)

    def _collect(self, results: Iterable[tuple[Result, _Findings]]) -> Iterator[Result]:
        """A file's last result waits for the last weighing, so a short one that is doubted writes nothing."""
        waiting: list[Result] = []
        with self._earlier_doubts_first():
            for number, (result, findings) in enumerate(results):
                if waiting:
                    yield waiting.pop()
                self._record(findings)
                waiting.append(result)
                share = findings.share_read  # none for a pipe, whose next rows may be long in coming
                may_be_last = share is not None and (share >= 1 or number == 0)  # recoding blurs the share
                if not may_be_last:
                    yield waiting.pop()
        self._scales.weigh()
        yield from waiting
        self.finish()

    def _record(self, findings: _Findings) -> None:
        """Take in one batch. Batches come here in order, and before `map` hands over their result."""
        if self.bad_rows:
            self._scales.add(findings.shown)
            self.bad_rows.record(findings.screening)
        self._rows_read += findings.size
        self.listener.progress(self.task, findings.share_read, self._rows_read)

    def finish(self) -> None:
        """Give the warnings. A scan that reaches its end does so itself."""
        if self.bad_rows:
            for note in (note for layout in self.table.layouts for note in layout.notes):
                self.listener.warn(note)
            self.bad_rows.finish(self.listener.warn)
            self._scales.advise(self.listener.warn)
