"""Under `--state` and `--id`: telling the rows that were decided before, and deciding them the same again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.commands.decide.state.file import Outcome, StateFile
from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.texts import fold
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.inputs.keys import as_ids
from bayescost_cli.inputs.rows import Rows, Why
from bayescost_cli.optimize.usage import Grouping
from bayescost_cli.rule.rule import ExpectedCosts
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.id_index import hash_texts

UNDECIDED = Outcome("", "", None)
"""It stands for a row that a first pass has seen."""

_MIXER = np.uint64(0xD6E8FEB86659FD93)
_NUMBER = r"^-?\d{1,15}(\.\d*)?(e[+-]?\d\d?)?$"  # a float would lose the last digits of a longer one


class Identities(NamedTuple):
    """Each row's id, and a hash of its cells."""

    ids: pa.Array
    cells: NDArray[np.int64]

    @staticmethod
    def read(rows: Rows, id_column: int, ignored: Sequence[str]) -> "Identities":
        """The hash is part of the state's format. The columns' order and empty cells do not change it."""
        ids = as_ids(rows.unscaled(id_column))
        fault = Fault("the id is empty, so --state could not know this row again", None, id_column)
        rows.refuse(_is_empty(ids), fault)
        total = np.zeros(rows.size, np.uint64)
        for column in Columns.of(rows.names).own:
            if column == id_column or rows.names[column] in ignored:
                continue
            cells = pc.ascii_lower(arrow.trim(rows.text(column)))
            mixed = (_by_meaning(cells) ^ hash_texts(arrow.from_texts([fold(rows.names[column])]))) * _MIXER
            total += np.where(_is_empty(cells), np.uint64(0), mixed ^ (mixed >> np.uint64(29)))
        return Identities(ids, total.view(np.int64))

    def select(self, rows: Mask | None) -> "Identities":
        return self if rows is None else Identities(arrow.select(self.ids, rows), self.cells[rows])


def _by_meaning(cells: pa.Array) -> NDArray[np.uint64]:
    """Hash numbers and times however they are spelled, as another export may write 12.50 as 12.5."""
    hashes, are_numbers = np.empty(len(cells), np.uint64), arrow.matches(cells, _NUMBER)
    bits = (arrow.to_floats(pc.cast(arrow.select(cells, are_numbers), pa.float64())) + 0.0).view(np.uint64)
    hashes[are_numbers] = bits ^ (bits >> np.uint64(32))
    texts = arrow.select(cells, ~are_numbers)
    if (are_times := pc.match_substring_regex(texts, r"^\d{4}-\d\d-\d\d")).true_count:
        texts = pc.if_else(are_times, pc.ascii_rtrim(pc.replace_substring(texts, "t", " "), "0:. +z"), texts)
    hashes[~are_numbers] = hash_texts(texts)
    return hashes


def _is_empty(texts: pa.Array) -> Mask:
    return np.asarray(arrow.to_indices(pc.binary_length(texts)) == 0)


class Replays:
    """What the state and the block itself already hold of a block's good rows."""

    def __init__(self, identities: Identities, state: StateFile, actions: Sequence[str]) -> None:
        self._identities, self._state, self._names = identities, state, actions
        ids, size = identities.ids, len(identities.ids)
        self._matches = state.recall(ids)
        self._firsts = _first_rows(ids)
        self._cells = identities.cells[self._firsts]
        self._actions = np.full(size, -1)
        self._is_stored, self._has_lost_action = np.zeros((2, size), np.bool_)
        for outcome, rows, cells in self._matches:
            self._is_stored[rows], self._cells[rows] = True, cells
            if outcome.decision in actions:
                self._actions[rows] = actions.index(outcome.decision)
            elif outcome != UNDECIDED:
                self._has_lost_action[rows] = True
        self.are_new: Mask = ~self._is_stored & (self._firsts == np.arange(size))

    def faults(self, id_column: int) -> list[tuple[Mask, Why]]:
        def fault(problem: str, hint: str) -> Why:
            return lambda rows, row: Fault(f"{quoted(rows.cell(id_column, row))} {problem}", hint, id_column)

        changed = fault("came before with other cells", "give each row an id of its own")
        lost = fault("was given an action that the cost file no longer has", "put the action back")
        kinds = (self._cells != self._identities.cells, changed), (self._has_lost_action, lost)
        return [(rows, why) for rows, why in kinds if rows.any()]

    def unbarred(self, cases: Cases) -> Cases:
        """Give each stored action its cost, though `allow` may have barred it since."""
        if cases.costs.allowed is None:
            return cases
        values = np.where(self._stored_actions(), cases.unbarred, cases.expected.values)
        return replace(cases, expected=ExpectedCosts(values, cases.expected.scale))

    def pinned(self, cases: Cases) -> Cases:
        """Leave the stored rows no other action, for a solver that must plan around them."""
        values = np.where(self._stored_actions() | (self._actions < 0), cases.expected.values, np.inf)
        return replace(cases, expected=ExpectedCosts(values, cases.expected.scale))

    def _stored_actions(self) -> Mask:
        return np.asarray(np.arange(len(self._names))[:, None] == self._actions)

    def repeat(self, decided: Decided) -> Decided:
        cases, actions = decided
        if cases.propensities is not None:
            propensities = cases.propensities[self._firsts]
            for outcome, rows, _ in self._matches:
                propensities[rows] = outcome.propensity or 1.0  # a run that did not explore left it no choice
            cases = replace(cases, propensities=propensities)
        return Decided(cases, np.where(self._actions < 0, actions[self._firsts], self._actions))

    def repeat_reasons(self, why: Grouping) -> Grouping:
        positions = why.positions[self._firsts]
        for number, match in enumerate(self._matches, len(why.names)):
            positions[match.rows] = number
        return Grouping(positions, [*why.names, *(match.outcome.why for match in self._matches)])

    def remember(self, decided: Decided) -> None:
        self._state.remember((*self._identities.select(rows), each) for rows, each in self._outcomes(decided))

    def _outcomes(self, decided: Decided) -> Iterator[tuple[Mask, Outcome]]:
        """Group the new rows by their outcome."""
        (cases, actions), why = decided, decided.cases.why
        assert why is not None
        chances, kinds = cases.propensities, actions.astype(np.intp) * len(why.names) + why.positions
        if chances is not None:
            kinds = kinds * len(actions) + np.unique(chances, return_inverse=True)[1]
        for kind in np.unique(kinds[self.are_new]):
            row = (rows := self.are_new & (kinds == kind)).argmax()
            chance = None if chances is None else float(chances[row])
            yield rows, Outcome(self._names[actions[row]], why.names[why.positions[row]], chance)

    def remember_as_seen(self) -> None:
        self._state.remember([(*self._identities.select(self.are_new), UNDECIDED)])


def _first_rows(ids: pa.Array) -> Indices:
    """Give each row the earliest one that has its id."""
    numbers = arrow.to_indices(pc.dictionary_encode(ids).indices)
    firsts: Indices = np.unique(numbers, return_index=True)[1][numbers]
    return firsts
