"""`bayescost init`."""

from pathlib import Path

from bayescost_cli.commands import command
from bayescost_cli.commands.init.job import InitJob
from bayescost_cli.commands.init.starter import next_steps, starter
from bayescost_cli.commands.init.survey import Survey, survey
from bayescost_cli.core.errors import UsageError
from bayescost_cli.inputs.scores.options import ScoreOptions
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
    found = (
        survey(job.table, job.label, job.classes) if job.reads_table else Survey(job.classes, ScoreOptions())
    )
    with Outputs(files_read if job.reads_table else []) as outputs:
        outputs.open(job.output).write_text(starter(found.classes, list(next_steps(found, job))))
