"""One path for every input: scores or features, posteriors, expected costs, decisions, tally."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli import __version__
from bayescost_cli.commands.decide.advice import advise_on_default_labels, advise_on_looking_back
from bayescost_cli.commands.decide.binding import Binding
from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.commands.decide.passes import Passes, RunOutputs
from bayescost_cli.core import flags
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import figure
from bayescost_cli.core.listener import Listener
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.transposed import transposed_warning
from bayescost_cli.inputs.doubts import periods
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.posteriors import PosteriorReader
from bayescost_cli.inputs.truth import Truth
from bayescost_cli.report.schema import Setting
from bayescost_cli.report.summary import summarize
from bayescost_cli.report.tally import Sums
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.priors import Priors
from bayescost_cli.report.topics.sources import LabelCounts, WorstCell
from bayescost_cli.tables.io.table import Table, TableSource

if TYPE_CHECKING:
    from bayescost_cli.commands.decide.state.file import StateFile


def decide_table(job: LoadedJob, source: TableSource, outputs: RunOutputs, listener: Listener) -> Report:
    with bound(job, source, listener) as (binding, table):
        if not outputs.decisions:
            binding.only_reports = True
            roles = binding.column_names()
            compared, scores = roles.get("compare", ()), roles.get("scores", ())
            advise_on_looking_back(job, binding.header, compared, scores, listener.warn)
        elif not outputs.state:
            periods.DOUBT.stop(periods.bound_without_memory(binding.constraints.values()), job.options.trust)
        advise_on_default_labels(job, listener.warn)
        if warning := transposed_warning(job.costs, binding.costs.compiled.cells.known()):
            listener.warn(warning)
        passes = Passes(binding, table, outputs, listener)
        passes.prepare()
        tally = passes.decide()
        sums = tally.whole()
        if job.options.truth.label is not None:
            labelled, rows = sums["labelled_by_class"].tolist(), int(sums["decisions"].sum())
            binding.truth.warn_of_gaps(listener.warn, labelled, rows)
        setting = _setting(binding, passes, sums, source.names, listener.warnings)
    tally.tables |= {f"constraint/{name}": ledger.table() for name, ledger in passes.ledgers.items()}
    return summarize(tally, setting, listener.warn)


@contextmanager
def open_state(name: str | None, listener: Listener) -> Iterator["StateFile | None"]:
    if name is None:
        yield None
        return
    from bayescost_cli.commands.decide.state.file import StateFile

    with closing(StateFile(name, listener.warn)) as state:
        yield state


@contextmanager
def bound(job: LoadedJob, source: TableSource, listener: Listener) -> Iterator[tuple[Binding, Table]]:
    """The open table, and the job bound to its header."""
    truth = Truth.of_cost_file(job.options.truth, job.costs, job.options.table.options)

    def check(names: list[str]) -> None:
        kept_columns(Binding(job, truth, names, warn=lambda message: None).header, job.options.columns)

    with source.open(check) as table, np.errstate(all="ignore"):
        binding = Binding(job, truth, table.layouts[0].columns, listener.warn)
        binding.inspect(table)
        yield binding, table


def _setting(
    binding: Binding, passes: Passes, sums: Sums, inputs: Sequence[str], warnings: list[str]
) -> Setting:
    """What a finished run tells the report besides its tally."""
    job, truth, compiled = binding.job, binding.truth, binding.costs.compiled
    policy, is_kept = passes.scenarios.written, job.options.truth.decided is None
    described = policy.describe()
    for action, limit in (described.get("limits") or {}).items():  # a stopped run used less than it planned
        limit["used"] = int(sums["decisions"][job.costs.actions.index(action)])
    constraints = {
        name: ledger.facts(is_kept, policy.prices(name)) for name, ledger in passes.ledgers.items()
    }
    columns = binding.column_names()
    labels: LabelCounts | None = None
    if truth.file:
        matched, unmatched = truth.file.counts()
        labels = {"matched": matched, "unmatched": unmatched}
        columns["label"] = [str(job.options.truth.label)]
    return {
        "classes": list(job.costs.classes),
        "actions": list(job.costs.actions),
        "currency": job.costs.currency,
        "columns": columns,
        "worst_cell": _worst_cell(compiled, passes.formula_totals, sums["decisions"].sum()),
        "priors": _priors(binding),
        "limits": described.get("limits"),
        "constraints": constraints or None,
        "constraints_cost": described.get("constraints_cost"),
        "explore": described.get("explore"),
        "sweep": [{"param": step.param, "value": step.value} for step in binding.sweep] or None,
        "labels": labels,
        "default_labels": [truth.classes.names[truth.default]] if truth.default >= 0 else None,
        "reference": job.reference.facts if job.reference else None,
        "merged": None,
        "warnings": warnings,
        "run": {
            "version": __version__,
            "inputs": list(inputs),
            "stopped": passes.is_stopped,
            "replayed": passes.replayed,
            "flags": flags.recorded(job.options),
            "costs": job.costs.resolved(),
            "params": compiled.param_values(),
            "model": {"file": job.model.source, "sha256": job.model.sha256} if job.model else None,
            "versus_models": [
                {"file": name, "sha256": model.sha256} for name, model in job.challenger_models.items()
            ]
            or None,
        },
    }


def _worst_cell(compiled: CompiledCosts, totals: Floats, rows: float) -> WorstCell | None:
    if compiled.file.is_number:
        return None
    means = compiled.cells.fixed.copy()
    for cell, total in zip(compiled.cells.by_row, totals, strict=True):
        means[cell] = total / rows if rows else np.inf
    truth, action = map(int, np.unravel_index(means.argmax(), means.shape))
    formula = compiled.cells.by_row.get((truth, action))
    return {
        "truth": compiled.file.classes[truth],
        "action": compiled.file.actions[action],
        "cost": figure(means[truth, action]),
        "formula": formula.text if formula else None,
    }


def _priors(binding: Binding) -> Priors | None:
    scorer = binding.scorers.get(None)
    if not isinstance(scorer, PosteriorReader) or (priors := scorer.priors).deploy is None:
        return None

    def named(shares: Floats) -> dict[str, float]:
        return {
            name: figure(share) or 0.0 for name, share in zip(binding.job.costs.classes, shares, strict=True)
        }

    return {
        "train": None if priors.train is None else named(priors.train),
        "deploy": named(priors.deploy),
        "estimated": priors.estimate,
        "converged": scorer.converged,
    }
