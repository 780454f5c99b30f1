"""A run's side of the state: each block learns what other runs have done, and adds what it does."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bayescost_cli.commands.decide.binding import BatchCases, Binding
from bayescost_cli.commands.decide.state.file import StateFile
from bayescost_cli.commands.decide.state.replays import Identities, Replays
from bayescost_cli.core.errors import UsageError, Warn
from bayescost_cli.core.texts import fold, group_keys
from bayescost_cli.inputs.bad_rows import BadRows
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.inputs.constraints import ConstraintReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.optimize.usage import taken

Reading = tuple[BatchCases, Identities | None]


class Memory:
    def __init__(self, file: StateFile, binding: Binding, bad_rows: BadRows, warn: Warn) -> None:
        self._file, self._binding, self._bad_rows = file, binding, bad_rows
        costs, self._id = binding.job.costs, binding.row_id
        self.reads_every_cell = self._id is not None
        self._hard = [name for name, each in costs.constraints.items() if each.hard]
        if not self._hard:
            problem = "--state keeps only a hard bound across runs, and the cost file has none"
            if self._id is None:
                raise UsageError(problem, hint="add hard: true to a constraint with sum and at_most")
            if costs.limits or costs.constraints:
                warn(problem)
        file.check({name: _counts(binding.constraints[name], binding) for name in self._hard})

    def read(self, rows: Rows) -> Reading:
        """This part needs no turn, and may run in a worker thread."""
        ignored = self._binding.job.made_columns
        identities = None if self._id is None else Identities.read(rows, self._id, ignored)
        batch = self._binding.read(rows)
        self._bad_rows.check(rows)
        return batch, identities

    def preview(self, readings: Iterable[Reading]) -> Iterator[BatchCases]:
        """Recall each block as the pass that decides will, for a policy that must first see them all."""
        with self._file.rehearsal():
            for reading in readings:
                batch = self.recall(reading)
                if batch.replays:
                    batch.replays.remember_as_seen()
                yield batch

    def recall(self, reading: Reading) -> BatchCases:
        """Take a turn, and tell the cases what is used up already and which of them are replays."""
        self._file.take_turn()
        batch, identities = reading
        if identities is not None:
            batch = self._with_replays(batch, identities)
        uses = batch.cases.uses
        earlier = {n: self._file.used_by_others(n, group_keys(uses[n].group_names)) for n in self._hard}

        def informed(cases: Cases) -> Cases:
            hard = {name: replace(cases.uses[name], earlier=earlier[name]) for name in self._hard}
            if batch.replays and not batch.replays.are_new.all():
                hard = {name: use.only(batch.replays.are_new) for name, use in hard.items()}
                cases = batch.replays.unbarred(cases)
            return replace(cases, uses={**cases.uses, **hard})

        variants = {key: None if cases is None else informed(cases) for key, cases in batch.variants.items()}
        return replace(batch, variants=variants)

    def store(self, batch: BatchCases, decided: Decided) -> None:
        cases, actions = decided
        for name in self._hard:
            use = cases.uses[name]
            amounts = taken(use.value, actions) * (1 if cases.weights is None else cases.weights)
            groups = use.groups.positions if use.groups else np.zeros(len(actions), np.intp)
            totals = np.bincount(groups, amounts, len(use.bounds)).tolist()
            by_group = zip(group_keys(use.group_names), totals, strict=True)
            self._file.charge(name, {group: total for group, total in by_group if total})
        if batch.replays:
            batch.replays.remember(decided)

    def _with_replays(self, batch: BatchCases, identities: Identities) -> BatchCases:
        assert self._id is not None
        rows, actions = batch.rows, self._binding.job.costs.actions
        replays = Replays(identities.select(good := rows.good), self._file, actions)
        if not (faults := replays.faults(self._id)):
            return replace(batch, replays=replays)
        for faulty, why in faults:
            marks = np.zeros(rows.size, np.bool_)
            marks[slice(None) if good is None else good] = faulty
            rows.refuse(marks, why)
        self._bad_rows.check(rows)
        return self._with_replays(self._binding.read(rows), identities)


def _counts(reader: ConstraintReader, binding: Binding) -> str:
    """Spell what a bound adds up, and by which groups. Its size and its price may change between runs."""
    term = reader.constraint.resolved(binding.job.costs.actions)["sum"]
    keys = [fold(key.name) for key in reader.keys]
    return json.dumps({"sum": term, "per": keys}, ensure_ascii=False, sort_keys=True)
