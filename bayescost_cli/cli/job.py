"""The options that `decide` and `report` share, as a job."""

from typing import Annotated

from bayescost_cli.cli.groups import GivenFlags, Group
from bayescost_cli.cli.options import Costs, Limits, Model, Reporting, Scores, WhenBad
from bayescost_cli.cli.values import split_pairs
from bayescost_cli.deciding.binding import Job
from bayescost_cli.job.options import OnBad
from bayescost_cli.reading.stored_model import StoredModel


def _job(
    flags: GivenFlags,
    cost_file: Costs,
    score_options: Scores,
    reporting: Reporting,
    limit: Limits = None,
    model: Model = None,
    on_bad: WhenBad = OnBad.STOP,
) -> Job:
    costs = cost_file.with_limits(split_pairs(limit, "--limit", "ACTION=N"))
    stored = None if model is None else StoredModel.load(model)
    return Job(costs, score_options, stored, report=reporting, on_bad=on_bad, flags=flags)


JobOptions = Annotated[Job, Group(_job)]
