"""The programme for a few moves, while all other rows keep their actions.

Rows whose moves are alike share columns, so that heavy ties do not make it large.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints import highs
from bayescost_cli.optimize.constraints.problem import Moves, typical

_DEAREST = 1e12  # times the typical cost; HiGHS takes much more for infinite
_MOST_NODES = 500
# A search for any whole rows is limited in nodes times columns. One in seconds would not be repeatable.
_MOST_WORK = 5_000_000
_FEWEST_COLUMNS = 100
_SLIVER = 1e-9  # of a row
_ODD = np.uint64(0x9E3779B97F4A7C15)


@frozen
class Split:
    shares: Floats  # how much of its row takes each move
    prices: Floats


class Programme:
    def __init__(self, moves: Moves, room: Floats) -> None:
        """The moves are in order of row and action, and `room` is what each line has before any of them."""
        self.room = room
        most = np.bincount(moves.lines.ravel(), np.maximum(moves.changes, 0).ravel(), len(room))
        self.lines = np.flatnonzero(most > room)  # no other can be overrun
        self.is_listed = (most > room)[moves.lines] & (moves.changes != 0)
        self.moves = moves

    def split(self, lowest: Floats, highest: Floats, largest_unit: float) -> Split | None:
        """Solve the linear programme in which room earns the lowest prices and overruns pay the highest."""
        costs = self.moves.priced(lowest)
        columns = _Columns(self.moves, costs, self.is_listed)
        model, cost_unit, units = self._model(columns, costs, largest_unit)
        width, overruns = len(model.costs), np.arange(len(self.lines))
        fines = np.minimum((highest - lowest)[self.lines] * units / cost_unit, _DEAREST)
        elastic = replace(
            model,
            costs=np.append(model.costs, fines),
            most=np.append(model.most, np.full(len(fines), np.inf)),
            lines=np.append(model.lines, overruns),
            columns=np.append(model.columns, width + overruns),
            values=np.append(model.values, np.full(len(fines), -1.0)),
        )
        found = highs.minimize(elastic) if len(elastic.costs) else (np.zeros(0), np.zeros(0))
        if found is None:
            return None
        amounts, duals = found
        prices = lowest.copy()
        prices[self.lines] += duals[overruns] * cost_unit / units
        return Split(columns.shares(amounts[:width]), prices)

    def whole(self, start: Floats | None, gap: float, most_columns: int) -> tuple[Floats | None, float]:
        """Give shares of 0 or 1, if any are found, and a cost that no such moves go below."""
        columns = _Columns(self.moves, self.moves.costs, self.is_listed)
        if len(columns.moves) > most_columns:
            return None, -np.inf
        model, cost_unit, _ = self._model(columns, self.moves.costs, np.inf)
        amounts = None if start is None else np.bincount(columns.of_move, start).astype(np.float64)
        nodes = _MOST_NODES if model.costs.any() else _MOST_WORK // max(len(model.costs), _FEWEST_COLUMNS)
        found, least = highs.minimize_whole(model, amounts, gap / cost_unit, nodes)
        return None if found is None else columns.shares(found), least * cost_unit

    def _model(
        self, columns: "_Columns", costs: Floats, largest_unit: float
    ) -> tuple[highs.Model, float, Floats]:
        """Give the model in units that make its numbers about 1, the costs' unit, and each line's."""
        moves, costs = self.moves[columns.moves], costs[columns.moves]
        cost_unit = min(typical([costs]), largest_unit)
        listed = np.nonzero(self.is_listed[:, columns.moves])
        lines, changes = self.lines.searchsorted(moves.lines[listed]), moves.changes[listed]
        height = len(self.lines)
        entries = np.maximum(np.bincount(lines, minlength=height), 1)
        units = 2 ** (np.bincount(lines, np.log2(np.abs(changes)), height) / entries).round()

        # Rows with several moves get a line too, as each can take only one.
        sharing = np.flatnonzero(np.bincount(columns.kinds)[columns.kinds] > 1)
        _, first, own_lines = np.unique(columns.kinds[sharing], return_index=True, return_inverse=True)
        model = highs.Model(
            costs=np.minimum(costs / cost_unit, _DEAREST),
            most=columns.rows,
            bounds=np.append(self.room[self.lines] / units, columns.rows[sharing[first]]),
            lines=np.append(lines, height + own_lines),
            columns=np.append(listed[1], sharing),
            values=np.append(changes / units[lines], np.ones(len(sharing))),
        )
        return model, cost_unit, units


class _Columns:
    """One for each move of the first row of each kind."""

    def __init__(self, moves: Moves, costs: Floats, is_listed: Mask) -> None:
        is_first = np.diff(moves.rows, prepend=-1) != 0
        starts, row_of_move = np.flatnonzero(is_first), is_first.cumsum() - 1
        of_moves = fingerprints([moves.actions, costs, *moves.lines * is_listed, *moves.changes * is_listed])
        leader, place = positions(np.add.reduceat(of_moves, starts))
        self.moves = np.flatnonzero(place[row_of_move] == 0)
        self.kinds = row_of_move[self.moves]
        self.rows = np.bincount(leader)[self.kinds].astype(np.float64)
        leaders_move = np.arange(len(moves)) + (starts[leader] - starts)[row_of_move]
        self.of_move = self.moves.searchsorted(leaders_move)
        self.place = place[row_of_move]

    def shares(self, amounts: Floats) -> Floats:
        """Deal each kind's rows out to its columns in turn."""
        ends = np.concatenate([[0], _without_slivers(amounts).cumsum()])
        before = ends[self.kinds.searchsorted(self.kinds)]
        start, end = ((each - before)[self.of_move] - self.place for each in (ends[:-1], ends[1:]))
        return _without_slivers(end.clip(0, 1) - start.clip(0, 1))


def _without_slivers(amounts: Floats) -> Floats:
    return np.where(np.abs(amounts - amounts.round()) <= _SLIVER, amounts.round(), amounts)


def fingerprints(traits: Sequence[NDArray[Any]]) -> NDArray[np.uint64]:
    """Hash each position's traits. No constraint depends on it: assignments are checked afterwards."""
    mixed = np.full(len(traits[0]), _ODD)
    for trait in traits:
        mixed += (trait + 0.0).view(np.uint64)  # as floats, and −0 as 0
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= _ODD
    return mixed


def positions(kinds: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    """Give for each item the first of its kind, and how many of that kind come before it."""
    order = kinds.argsort(kind="stable")
    ordered = kinds[order]
    start = ordered.searchsorted(ordered)
    leader, place = np.empty((2, len(kinds)), np.intp)
    leader[order], place[order] = order[start], np.arange(len(kinds)) - start
    return leader, place
