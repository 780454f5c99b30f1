"""`bayescost init`: a cost file to start from, which opens with the commands to run next."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bayescost_cli.commands import command
from bayescost_cli.commands.init.amounts import survey_amounts
from bayescost_cli.commands.init.starter import amounts_starter, starter
from bayescost_cli.commands.init.survey import Survey, survey
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, printable, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.options import TableJob
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.models.fitting.options import TruthKind
from bayescost_cli.tables.io.sink import Outputs, replaces_a_file
from bayescost_cli.tables.io.source import STDIN


@frozen(kw_only=True)
class InitJob(TableJob):
    trust: Sequence[str] = ("quotes",)  # a draft of a cost file is none the worse for a lost row
    label: str | None = flags.flag("COLUMN", "The true outcome; empty where it is not known.")
    classes: Sequence[str] = flags.listed("A,B", "The classes, which then need no input to show them.")
    truth: TruthKind | None = flags.choice("class|number", "What kind of outcome the label is.", TruthKind)

    def __post_init__(self) -> None:
        if self.classes and self.truth is TruthKind.NUMBER:
            raise UsageError("--truth number has no --classes", hint="drop one")
        if len(self.classes) == 1 or not all(self.classes):
            raise UsageError("--classes must name two classes or more", hint="as in --classes ok,fraud")
        if twice := [name for name, count in Counter(self.classes).items() if count > 1]:
            raise UsageError(f"--classes lists {quoted(twice[0])} twice")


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
    is_number = job.truth is TruthKind.NUMBER
    reads_table = job.table.names != [STDIN] or not (job.classes or (is_number and job.label is None))
    files_read = job.files_read(reads_table)
    if is_number:
        found, actions = survey_amounts(job.table, job.label) if reads_table else (Survey(()), "0:100:1")
        text = amounts_starter(actions, _next_steps(found, job))
    else:
        found = Survey(job.classes, ScoreOptions())
        if reads_table:
            found = survey(job.table, job.label, job.classes, is_sure=job.truth is not None)
        text = starter(found.classes, _next_steps(found, job))
    with Outputs(files_read if reads_table else []) as outputs:
        outputs.open(job.output).write_text(text)


def _next_steps(found: Survey, job: InitJob) -> Iterator[str]:
    data = ["scores.csv" if name == STDIN else name for name in job.table.names]
    data += flags.words(flags.recorded(job.reading))
    costs = ["-c", job.output if job.output and replaces_a_file(job.output) else "costs.yaml"]
    label, output = [] if job.label is None else ["--label", job.label], ["-o", "decisions.csv"]
    yield "To see what it means, and then to use it:"
    yield _command("explain", *costs)
    if scores := found.scores:
        yield _command("decide", *data, *costs, *label, *flags.words(flags.recorded(scores)), *output)
        if scores.prob_classes is not None:
            yield "Check that each score belongs to the class that --prob-classes gives it."
        if found.classes and (scores.scores or scores.normalize):
            yield "The scores are not plain probabilities. Check that the flag above says what they are."
        return
    label, truth = label or ["--label", "COLUMN"], ["--truth", job.truth] if job.truth else []
    quantiles = ["--forecast", "forecast_q{}", "--scores", "quantiles"]
    held = ["--prob-pattern", "posterior_{}"] if found.classes else quantiles
    yield "No columns look like scores. So fit a model, judge it on held-out rows, and decide new ones:"
    yield _command("fit", *data, *label, *truth, "-o", "model.json", "--held-out", "held_out.csv")
    yield _command("report", "held_out.csv", *costs, *label, *held)
    yield _command("decide", "NEW_ROWS", *costs, "--model", "model.json", *output)
    yield f"If there are scores after all, name them with {'--prob' if found.classes else '--forecast'}."


def _command(*words: str) -> str:
    return "  " + printable(shlex.join(["bayescost", *words]))
