"""One path for every input: scores or features, posteriors, expected costs, decisions, tally."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bayescost_cli.commands.decide.advice import advise_on_default_labels, advise_on_looking_back
from bayescost_cli.commands.decide.binding import Binding
from bayescost_cli.commands.decide.describing import describe
from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.commands.decide.passes import Passes, RunOutputs
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.truth import Truth
from bayescost_cli.report.summary import summarize
from bayescost_cli.report.topic import Report
from bayescost_cli.tables.io.table import Table, TableSource


def run(job: LoadedJob, source: TableSource, outputs: RunOutputs, listener: Listener) -> Report:
    with bound(job, source, listener) as (binding, table):
        if not outputs.decisions:
            roles = binding.column_names()
            compared, scores = roles.get("compare", ()), roles.get("scores", ())
            advise_on_looking_back(job, binding.header, compared, scores, listener.warn)
        advise_on_default_labels(job, listener.warn)
        passes = Passes(binding, table, outputs, listener)
        passes.prepare()
        tally = passes.decide()
        sums = tally.whole()
        if job.options.truth.label is not None:
            labelled, rows = sums["labelled_by_class"].tolist(), int(sums["decisions"].sum())
            binding.truth.warn_of_gaps(listener.warn, labelled, rows)
        setting = describe(binding, passes, sums, source.names, listener.warnings)
    tally.tables |= {f"constraint/{name}": ledger.table() for name, ledger in passes.ledgers.items()}
    return summarize(tally, setting, listener.warn)


@contextmanager
def bound(job: LoadedJob, source: TableSource, listener: Listener) -> Iterator[tuple[Binding, Table]]:
    """The open table, and the job bound to its header."""
    truth = Truth.of_cost_file(job.options.truth, job.costs, job.options.reading)

    def check(names: list[str]) -> None:
        kept_columns(Binding(job, truth, names, warn=lambda message: None).header, job.options.columns)

    with source.open(check) as table, np.errstate(all="ignore"):
        binding = Binding(job, truth, table.layouts[0].columns, listener.warn)
        for scorer in binding.scorers.values():
            binding.needed |= scorer.inspect(table, listener.warn)
        yield binding, table
