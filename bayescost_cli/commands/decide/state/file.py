"""The state file: a SQLite database, at which runs take turns."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, listed, quoted
from bayescost_cli.core.stops import SIGNALS
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.typed import json_cells

FORMAT = 1
MOST_SECONDS_WAITED = 60

_QUIET_SECONDS = 1
_POLL_SECONDS = 0.005
_CACHE_KIB = 32_000
_PAGE_BYTES = 16_384  # ids in no order touch nearly every page in each block, so fewer pages are quicker
_APPLICATION = int.from_bytes(b"bcst")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    "CREATE TABLE bounds (name TEXT PRIMARY KEY, counts TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE used (bound TEXT, per TEXT, amount REAL NOT NULL, stored REAL NOT NULL,"
    " PRIMARY KEY (bound, per)) WITHOUT ROWID",
    "CREATE TABLE decided (id TEXT PRIMARY KEY, cells INTEGER NOT NULL, decision TEXT NOT NULL,"
    " why TEXT NOT NULL, propensity REAL, stored REAL NOT NULL) WITHOUT ROWID",
)
_NO_STATE = "this is not a state file", "name a file that --state made, or one that does not exist yet"
_WRITABLE = "a run must be able to write both the file and its folder"
_TROUBLES = {
    sqlite3.SQLITE_NOTADB: _NO_STATE,
    sqlite3.SQLITE_CORRUPT: ("the state is damaged", "restore a copy; a new file would count from 0"),
    sqlite3.SQLITE_FULL: ("cannot write the state: the disk is full", "make room; what it held is safe"),
    sqlite3.SQLITE_READONLY: ("cannot write the state: it is read-only, or was moved", _WRITABLE),
    sqlite3.SQLITE_CANTOPEN: ("cannot open the state, or its folder is missing", _WRITABLE),
    sqlite3.SQLITE_IOERR: ("cannot read or write the state", "check the disk and its quota; nothing is lost"),
}


class Outcome(NamedTuple):
    """What is kept of a row's decision."""

    decision: str
    why: str
    propensity: float | None


class Match(NamedTuple):
    """Those of a block's ids that were stored with one outcome."""

    outcome: Outcome
    rows: Indices
    cells: NDArray[np.int64]


class StateFile:
    """Whatever is written during a turn is stored only by `commit`."""

    def __init__(self, name: str, warn: Warn) -> None:
        path = Path(name).absolute()  # SQLite gives some relative names a meaning of its own
        if name in ("", "-"):
            raise UsageError("--state needs a file's name", hint="is a shell variable unset?")
        self._place, self._warn = Place(name), warn
        # SQLite would take a file of one byte for an empty one.
        if path.exists() and (not path.is_file() or path.stat().st_size == 1):
            raise self._error(*_NO_STATE)
        self._bounds: Mapping[str, str] = {}
        self._said: set[str] = set()
        self._now = 0.0
        self._keeps_turns = False
        # For each bound and group: what the other runs have used, and what this one has.
        self._shares = defaultdict[str, dict[str, tuple[float, float]]](dict)
        with self._plain_errors():
            self._database = sqlite3.connect(path, timeout=0, isolation_level=None)
        self._run(f"PRAGMA page_size = {_PAGE_BYTES}")

    def close(self) -> None:
        self._database.close()

    def check(self, bounds: Mapping[str, str]) -> None:
        """Refuse now what would stop a turn later. `bounds` says what each hard bound counts."""
        self._bounds = bounds
        self.take_turn()
        self._run("ROLLBACK")

    def keep_turns(self) -> None:
        """From the next turn on, let no other run in until this one ends."""
        self._keeps_turns = True

    def take_turn(self) -> None:
        if self._database.in_transaction:
            return
        started = time.monotonic()
        while not self._begin():
            if (waited := time.monotonic() - started) > MOST_SECONDS_WAITED:
                hint = "a run to a file keeps the state until it ends; try again once that is over"
                raise self._error(f"another run has kept the state for {MOST_SECONDS_WAITED} seconds", hint)
            if waited > _QUIET_SECONDS:
                self._say(f"waiting up to {MOST_SECONDS_WAITED} seconds for another run to let go of it")
            time.sleep(_POLL_SECONDS)
        if self._keeps_turns:  # not before, or two runs that wait would each keep a lock on the other
            self._run("PRAGMA locking_mode = EXCLUSIVE")
        self._now = time.time()
        self._check_format()
        self._check_bounds()

    def commit(self) -> None:
        if self._database.in_transaction:
            self._run("COMMIT")

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Forget afterwards whatever is written in here, but keep the turn."""
        self.take_turn()
        self._run("SAVEPOINT rehearsal")
        yield
        self._run("ROLLBACK TO rehearsal")

    @contextmanager
    def stored_with_output(self) -> Iterator[None]:
        """Store a whole run's one turn, and take it back if its output is then refused its place."""
        SIGNALS.postpone()
        self.commit()
        try:
            yield
        except BayescostError:
            with suppress(BayescostError):  # then the bounds have less room, which is the safe side
                self._run("BEGIN")
                self._run("DELETE FROM decided WHERE stored = ?", self._now)
                for bound, shares in self._shares.items():
                    self._write(bound, {group: others for group, (others, own) in shares.items() if own})
                self.commit()
            raise

    def used_by_others(self, bound: str, groups: Sequence[str]) -> Floats:
        query = "SELECT key, amount FROM json_each(?) CROSS JOIN used ON bound = ? AND per = value"
        stored = dict(self._run(query, json.dumps(list(map(_without_nul, groups))), bound))
        shares = self._shares[bound]
        for at, group in enumerate(groups):
            (others, own), total = shares.get(group, (0.0, 0.0)), stored.get(at, 0.0)
            if total != others + own:
                shares[group] = total - own, own
        return np.array([shares[group][0] if group in shares else 0.0 for group in groups])

    def charge(self, bound: str, amounts: Mapping[str, float]) -> None:
        """Add to what these groups have used. `used_by_others` must have been asked in the same turn."""
        shares = self._shares[bound]
        for group, amount in amounts.items():
            others, own = shares.get(group, (0.0, 0.0))
            shares[group] = others, own + amount
        self._write(bound, {group: sum(shares[group]) for group in amounts})

    def recall(self, ids: pa.Array) -> list[Match]:
        query = (
            "SELECT decision, why, propensity, group_concat(key), group_concat(cells)"
            " FROM json_each(?) AS asked CROSS JOIN decided ON decided.id = asked.value GROUP BY 1, 2, 3"
        )
        order, matches = pc.sort_indices(ids).cast(pa.int32()), []  # neighbours share a page of the file
        for *outcome, ranks, cells in self._run(query, f"[{_json_items(json_cells(ids.take(order)))}]"):
            rows = arrow.to_indices(order)[np.fromstring(ranks, np.intp, sep=",")]
            matches.append(Match(Outcome(*outcome), rows, np.fromstring(cells, np.int64, sep=",")))
        return matches

    def remember(self, groups: Iterable[tuple[pa.Array, NDArray[np.int64], Outcome]]) -> None:
        """Store ids and their cells' hashes in one sweep through the file, whatever their outcomes."""
        self._run("CREATE TEMP TABLE IF NOT EXISTS fresh (pairs, decision, why, propensity)")
        for ids, cells, outcome in groups:
            pairs = arrow.join(json_cells(ids), pc.cast(arrow.from_numpy(cells), pa.string()), separator=":")
            self._run("INSERT INTO fresh VALUES (?, ?, ?, ?)", f"{{{_json_items(pairs)}}}", *outcome)
        rows = "SELECT key, value, decision, why, propensity, ? FROM fresh, json_each(pairs) ORDER BY key"
        # A plain INSERT would first copy each page that it changes, so as to be undone by itself.
        self._run(f"INSERT OR ROLLBACK INTO decided {rows}", self._now)
        self._run("DELETE FROM fresh")

    def _write(self, bound: str, totals: Mapping[str, float]) -> None:
        rows = ((bound, _without_nul(group), total, self._now) for group, total in totals.items())
        with self._plain_errors():
            self._database.executemany("REPLACE INTO used VALUES (?, ?, ?, ?)", rows)

    def _begin(self) -> bool:
        with self._plain_errors():
            try:
                self._database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY:
                    raise
        return self._database.in_transaction

    def _check_format(self) -> None:
        [(application, format)] = self._run("SELECT * FROM pragma_application_id, pragma_user_version")
        if not (application or format or self._run("SELECT 1 FROM sqlite_master")):
            for statement in _SCHEMA:
                self._run(statement)
        elif application != _APPLICATION:
            raise self._error(*_NO_STATE)
        elif format > FORMAT:
            raise self._error(f"this state is in a newer format ({format})", "upgrade bayescost")
        self._run(f"PRAGMA user_version = {FORMAT}")  # as a write, it also finds a read-only file out
        self._run(f"PRAGMA cache_size = -{_CACHE_KIB}")

    def _check_bounds(self) -> None:
        query = "SELECT name, counts FROM bounds WHERE EXISTS (SELECT 1 FROM used WHERE bound = name)"
        known = dict(self._run(query))
        for name, counts in self._bounds.items():
            if name not in known:
                if absent := listed(sorted(known.keys() - self._bounds.keys())):
                    self._say(f"{quoted(name)} is new, so it counts from 0; earlier runs kept {absent}")
                self._run("REPLACE INTO bounds VALUES (?, ?)", name, counts)
            elif known[name].replace(" ", "") != counts.replace(" ", ""):
                old, new = map(_as_in_a_cost_file, (known[name], counts))
                hint = "change it back, or rename it as a period begins, since a new name counts from 0"
                raise self._error(f"earlier runs counted {quoted(name)} as {old}, not {new}", hint)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._plain_errors():
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            message, hint = _TROUBLES.get(_code(error), (f"cannot use the state: {error}", None))
            raise self._error(message, hint) from None

    def _error(self, message: str, hint: str | None) -> BayescostError:
        return BayescostError(message, self._place, hint)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._warn(f"{self._place}: {message}")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _as_in_a_cost_file(counts: str) -> str:
    return yaml.safe_dump(json.loads(counts), default_flow_style=True, width=999, allow_unicode=True).strip()


def _without_nul(text: str) -> str:
    """SQLite's JSON cuts a text short at this character."""
    return text.replace("\0", "\ufffd")


def _json_items(items: pa.Array) -> str:
    """Join a block's JSON texts, since one statement for them all is far quicker than one for each."""
    text: str = arrow.to_bytes(arrow.join(items, ",")).to_pybytes().decode()
    return text[:-1].replace("\\u0000", "\\ufffd")
