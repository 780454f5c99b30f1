"""The commands to run after `init`, with the flags that this data needs."""

import shlex
from collections.abc import Iterator

from bayescost_cli.commands.init.job import InitJob
from bayescost_cli.commands.init.survey import Survey
from bayescost_cli.core import flags
from bayescost_cli.core.errors import printable
from bayescost_cli.tables.io.sink import replaces_a_file
from bayescost_cli.tables.io.source import STDIN


def next_steps(found: Survey, job: InitJob) -> Iterator[str]:
    data = ["scores.csv" if name == STDIN else name for name in job.table.names]
    data += flags.words(flags.recorded(job.reading))
    costs = ["-c", job.output if job.output and replaces_a_file(job.output) else "costs.yaml"]
    label = [] if job.label is None else ["--label", job.label]

    def decide(*more: str) -> str:
        return _command("decide", *data, *costs, *label, *more, "-o", "decisions.csv")

    yield "To see what it means, and then to use it:"
    yield _command("explain", *costs)
    if (scores := found.scores) is None:
        yield "No columns look like scores, so fit a model to the features:"
        yield _command("fit", *data, *(label or ["--label", "COLUMN"]), "-o", "model.json")
        yield decide("--model", "model.json")
        yield "If there are scores after all, pass --prob CLASS=COLUMN in place of --model."
        return
    yield decide(*flags.words(flags.recorded(scores)))
    if scores.prob_classes is not None:
        yield "Check that each score belongs to the class that --prob-classes gives it."
    if scores.scores or scores.normalize:
        yield "The scores are not plain probabilities. Check that the flag above says what they are."


def _command(*words: str) -> str:
    return "  " + printable(shlex.join(["bayescost", *words]))
