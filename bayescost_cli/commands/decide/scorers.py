"""Whose posteriors a run reads: the job's own, and each challenger's."""

from collections.abc import Collection

from bayescost_cli.commands.decide.job import LoadedJob
from bayescost_cli.core.errors import UsageError, Warn
from bayescost_cli.inputs.posteriors import PosteriorReader
from bayescost_cli.inputs.scores.columns import NoScoresError
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.tables.header import Header

Scorers = dict[str | None, PosteriorReader]
"""By the challenger's name as it was typed. The job's own come first, under None."""


def bind_scorers(header: Header, job: LoadedJob, taken: Collection[int], warn: Warn) -> Scorers:
    """`taken` are the columns that the job reads for other purposes."""
    options, costs = job.options.scores, job.costs
    challengers: Scorers = {
        text: PosteriorReader(header, costs, options.for_challenger(text), None, taken, warn)
        for text in job.options.analysis.versus
    }
    for name, stored in job.challenger_models.items():
        from bayescost_cli.models.model import Calibrator

        shared = options if isinstance(stored.model, Calibrator) else ScoreOptions()
        challengers[name] = PosteriorReader(header, costs, shared, stored, taken, warn)
    theirs = {c for text in job.options.analysis.versus for c in challengers[text].positions}
    try:
        own = PosteriorReader(header, costs, options, job.model, {*taken, *theirs}, warn)
    except NoScoresError:
        if job.options.truth.propensity is None or challengers:
            raise
        return {}  # an experiment can be judged without any
    scorers = {None: own} | challengers
    for constraint in () if own.by_action else costs.constraints.values():
        constraint.require_action()
    truth = job.options.truth
    if truth.label is not None and truth.decided is None and any(s.by_action for s in scorers.values()):
        message = "the posteriors differ by action, so a label tells only of the action that was taken"
        raise UsageError(message, hint="give report the log with --decided and --propensity, or drop --label")
    return scorers
