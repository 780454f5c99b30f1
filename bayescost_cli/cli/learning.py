"""What `fit` and `calibrate` share: their outputs."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from bayescost_cli.cli.console import Console, appearance
from bayescost_cli.cli.groups import GivenFlags, Group
from bayescost_cli.cli.options import Inputs, Output, Prefix, Rejects
from bayescost_cli.cli.values import files_read, split_lists
from bayescost_cli.errors import UsageError
from bayescost_cli.job.listener import Listener
from bayescost_cli.job.options import ColumnOptions
from bayescost_cli.learning.examples import Learnt, SideOutputs
from bayescost_cli.models.file import dump_model
from bayescost_cli.report.terminal import render_terminal
from bayescost_cli.tables.destination import open_table
from bayescost_cli.tables.sink import Outputs
from bayescost_cli.tables.table import Files, TableSource

Seed = Annotated[int, Option(metavar="N", help="The same input and seed give the same model file.")]


@dataclass(frozen=True)
class Lesson:
    """The tables to learn from, and where the results go."""

    files: Files
    files_read: list[str]
    output: str | None
    held_out: str | None
    columns: ColumnOptions
    rejects: str | None
    quiet: bool

    def run(self, learn: Callable[[TableSource, SideOutputs, Listener], Learnt]) -> None:
        with Outputs(self.files_read) as outputs:
            sink = outputs.open(self.output)
            held_out, rejects = (
                open_table(outputs, path) if path else None for path in (self.held_out, self.rejects)
            )
            with Console(show_progress=not self.quiet) as console:
                learnt = learn(self.files, SideOutputs(held_out, self.columns, rejects), console)
            sink.write(dump_model(learnt.model))
        if not self.quiet:
            with suppress(OSError, AttributeError):  # the model is out; a closed stderr must not undo that
                sys.stderr.write(render_terminal(learnt.summary, *appearance(2)))


def _lesson(
    flags: GivenFlags,
    files: Inputs,
    output: Output = None,
    held_out: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Write the input here with out-of-fold posteriors, for an honest report."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="A,B", help="Keep only these input columns in --held-out.")
    ] = None,
    prefix: Prefix = "",
    rejects: Rejects = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="No summary or progress on stderr.")] = False,
) -> Lesson:
    if (keep or prefix) and not held_out:
        raise UsageError("--keep and --prefix are about the columns of --held-out, which is not given")
    columns = ColumnOptions(split_lists(keep) if keep else None, prefix=prefix)
    return Lesson(files, files_read(files.names, flags), output, held_out, columns, rejects, quiet)


LessonOptions = Annotated[Lesson, Group(_lesson)]
