"""`bayescost init`."""

from pathlib import Path

from bayescost_cli.commands import command
from bayescost_cli.commands.init.amounts import action_range, amounts_starter, survey_amounts
from bayescost_cli.commands.init.job import InitJob
from bayescost_cli.commands.init.starter import next_steps, starter
from bayescost_cli.commands.init.survey import Survey, survey
from bayescost_cli.core.errors import UsageError
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.models.fitting.options import TruthKind
from bayescost_cli.tables.io.sink import Outputs, replaces_a_file


@command("init", InitJob)
def main(job: InitJob) -> None:
    """Write a commented cost file to start from.

    \b
    Example:
      bayescost init scores.csv --label outcome -o costs.yaml
      bayescost init --classes ok,fraud -o costs.yaml
    """
    if job.output is not None and replaces_a_file(job.output) and Path(job.output).exists():
        raise UsageError(f"{job.output} already exists", hint="choose another file, or remove it first")
    files_read = job.files_read(job.reads_table)
    text = _for_amounts(job) if job.truth is TruthKind.NUMBER else _for_classes(job)
    with Outputs(files_read if job.reads_table else []) as outputs:
        outputs.open(job.output).write_text(text)


def _for_classes(job: InitJob) -> str:
    found = Survey(job.classes, ScoreOptions())
    if job.reads_table:
        found = survey(job.table, job.label, job.classes, may_be_amounts=job.truth is None)
    return starter(found.classes, list(next_steps(found, job)))


def _for_amounts(job: InitJob) -> str:
    found, actions = survey_amounts(job.table, job.label) if job.reads_table else (Survey(()), action_range())
    return amounts_starter(actions, list(next_steps(found, job)))
