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
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.summary import Report, summarize
from bayescost_cli.report.tally import MOST_GROUPS
from bayescost_cli.report.topics.constraints import figures as constraints
from bayescost_cli.tables.io.table import Table, TableSource


def run(job: LoadedJob, source: TableSource, wanted: RunOutputs, listener: Listener) -> Report:
    with bound(job, source, listener) as (binding, table):
        if not wanted.decisions:
            roles = binding.column_names()
            compared, scores = roles.get("compare", ()), roles.get("scores", ())
            advise_on_looking_back(job, binding.header, compared, scores, listener.warn)
        advise_on_default_labels(job, listener.warn)
        passes = Passes(binding, table, wanted, listener)
        passes.prepare()
        tally = passes.decide()
        sums = tally.whole()
        if job.options.truth.label is not None:
            labelled, rows = sums["labelled_by_class"].tolist(), int(sums["decisions"].sum())
            binding.truth.warn_of_gaps(listener.warn, labelled, rows)
        setting = describe(binding, passes, sums, source.names, listener.warnings)
    tables = {f"constraint/{name}": ledger.table() for name, ledger in passes.ledgers.items()}
    for message in constraints.warnings(tables, setting["constraints"]):
        listener.warn(message)
    tally.tables |= {name: table for name, table in tables.items() if len(table.groups) <= MOST_GROUPS}
    report = summarize(tally, setting)
    for message in _doubts(report.summary):
        listener.warn(message)  # the summary holds the listener's own list
    return report


def _doubts(summary: Summary) -> Iterator[str]:
    """Of the topics that few runs have, whose words are loaded only then."""
    if summary["counterfactual"]:
        from bayescost_cli.report.topics.counterfactual.words import warnings

        yield from warnings(summary)
    if summary["drift"] or summary["reference"]:
        from bayescost_cli.report.topics.drift import figures as words

        yield from words.warnings(summary)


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
