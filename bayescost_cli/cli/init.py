"""`bayescost init`."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from bayescost_cli.cli.groups import GivenFlags
from bayescost_cli.cli.options import Inputs, Label, Output
from bayescost_cli.cli.values import split_lists
from bayescost_cli.errors import UsageError, printable, quoted
from bayescost_cli.job.options import ScoreOptions
from bayescost_cli.starting.starter import starter
from bayescost_cli.starting.survey import Survey, survey
from bayescost_cli.tables.batch import ReadOptions
from bayescost_cli.tables.sink import STDOUT, Outputs, replaces_a_file
from bayescost_cli.tables.source import STDIN


def init(
    flags: GivenFlags,
    files: Inputs,
    label: Label = None,
    classes: Annotated[
        list[str] | None, Option(metavar="A,B", help="The classes, which then need no input to show them.")
    ] = None,
    output: Output = None,
) -> None:
    """Write a commented cost file to start from.

    \b
    Example:
      bayescost init scores.csv --label outcome -o costs.yaml
      bayescost init --classes ok,fraud -o costs.yaml
    """
    if output is not None and replaces_a_file(output) and Path(output).exists():
        raise UsageError(f"{output} already exists", hint="choose another file, or remove it first")
    names = _checked(split_lists(classes)) if classes else []
    has_input = not names or files.names != [STDIN]
    found = survey(files, label, names) if has_input else Survey(names, ScoreOptions())
    inputs = ["scores.csv" if name == STDIN else name for name in files.names]
    with Outputs(files.names if has_input else []) as outputs:
        outputs.open(output).write_text(starter(found.classes, list(_next_steps(found, inputs, flags))))


def _checked(classes: list[str]) -> list[str]:
    if len(classes) < 2 or not all(classes):
        raise UsageError(
            "--classes must name two classes or more, and no empty one", hint="as in --classes ok,fraud"
        )
    if twice := [name for name, count in Counter(classes).items() if count > 1]:
        raise UsageError(f"--classes lists {quoted(twice[0])} twice")
    return classes


def _next_steps(found: Survey, inputs: list[str], flags: Mapping[str, Any]) -> Iterator[str]:
    """The commands to run next, with the flags that this data needs."""
    data = [*inputs]
    for name in (field.name.replace("_", "-") for field in fields(ReadOptions)):
        data += [f"--{name}", flags[name]] if name in flags else []
    costs = ["-c", flags["output"] if replaces_a_file(flags.get("output", STDOUT)) else "costs.yaml"]
    label = ["--label", flags["label"]] if "label" in flags else []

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
    needed = [word for pair in scores.prob.items() for word in ("--prob", "=".join(pair))]
    needed += ["--prob-pattern", scores.prob_pattern] if scores.prob_pattern else []
    needed += ["--scores", scores.scores] if scores.scores else []
    yield decide(*needed, *(["--normalize"] if scores.normalize else []))
    if scores.scores or scores.normalize:
        yield "The scores are not plain probabilities. Check that the flag above says what they are."


def _command(*words: str) -> str:
    return "  " + printable(shlex.join(["bayescost", *words]))
