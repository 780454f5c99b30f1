"""Noticing rows that a merge would count twice.

A fingerprint has two halves: one of the rows, which other costs or labels do not change, and one of the run.
"""

import hashlib
import json
from collections.abc import Iterator

from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.report.merging.stored import StoredReport

_NAMELESS_INPUTS = {"stdin", "the frame"}


class Overlaps:
    def __init__(self) -> None:
        self.fingerprints: list[str] = []  # of every run so far that has rows
        self._runs: dict[str, str] = {}  # by each half, the first report that held it
        self._rows: dict[str, str] = {}
        self._inputs: dict[str, tuple[str, frozenset[str]]] = {}

    def admit(self, report: StoredReport) -> list[str]:
        """Refuse a run that is surely there already, and give a warning if its rows may be."""
        merged = report.setting["merged"]
        fingerprints = merged["fingerprints"] if merged else None
        doubts = [] if fingerprints is not None else list(self._shared_inputs(report))
        fingerprints = list(_fingerprint(report)) if fingerprints is None else fingerprints
        halves = [fingerprint.partition("-")[::2] for fingerprint in fingerprints]
        for rows, run in halves:
            if run in self._runs:
                is_same = (other := self._runs[run]) == report.name
                problem = "it is given twice" if is_same else f"it holds a run that {other} holds too"
                hint = "give each report once, and either a merged report or its parts"
                raise BayescostError(f"{problem}, so its rows would count twice", Place(report.name), hint)
            if rows in self._rows:
                doubts.insert(0, f"{report.name} has rows with the same scores as {self._rows[rows]}")
        for rows, run in halves:
            self._rows.setdefault(rows, report.name)
            self._runs[run] = report.name
        self.fingerprints += fingerprints
        return [f"{doubt}: are they counted twice?" for doubt in doubts[:1]]

    def _shared_inputs(self, report: StoredReport) -> Iterator[str]:
        """Runs on the very same names are passed over: a nightly job reads today.csv every night."""
        inputs = frozenset(report.setting["run"]["inputs"]) - _NAMELESS_INPUTS
        for name in sorted(inputs):
            other, its_inputs = self._inputs.setdefault(name, (report.name, inputs))
            if its_inputs != inputs:
                yield f"{report.name} and {other} both have rows of {listed([name])}"


def _fingerprint(report: StoredReport) -> Iterator[str]:
    sums, run = report.tally.whole(), report.setting["run"]
    if not sums["decisions"].any():
        return
    cells = sums.get("cells_expected_weight")
    totals = [sums["expected"]] if cells is None else cells.sum(axis=1)
    rows = [sums["decisions"].sum(), *(f"{total:.11g}" for total in totals)]
    if sums.get("scoreless_rows"):  # any two shards of one size would look alike
        rows += [sums["decisions"].tolist(), f"{sums['realized'][0]:.11g}"]
    if not sums["weight"]:  # the sums then say nothing of the rows
        rows += [report.name, run]
    # Two pipes or frames can give equal reports from different rows, so there only the same file is certain.
    is_nameless = not _NAMELESS_INPUTS.isdisjoint(run["inputs"])
    yield f"{_digest(rows)}-{_digest([report.checksum, run, report.name if is_nameless else None])}"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
