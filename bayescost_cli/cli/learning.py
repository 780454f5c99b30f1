"""What `fit` and `calibrate` share: their outputs."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from bayescost_cli.cli.console import Console, appearance
from bayescost_cli.commands.fit.examples import Learnt, SideOutputs
from bayescost_cli.commands.fit.job import LearningJob
from bayescost_cli.core.listener import Listener
from bayescost_cli.models.file import dump_model
from bayescost_cli.report.formats.terminal import render_terminal
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs
from bayescost_cli.tables.io.table import TableSource

HELD_OUT_HELP = {
    "keep": "Keep only these input columns in --held-out.",
    "prefix": "Goes before the name of every column that --held-out adds.",
}
HELD_OUT_HEADING = "Judging on held-out rows"
HELD_OUT_FLAGS = ("held-out", "group", "time", "keep", "prefix")


def learn_and_write(
    job: LearningJob,
    learn: Callable[[TableSource, SideOutputs, Listener], Learnt],
    also_read: Sequence[str] = (),
) -> None:
    with Outputs([*job.files_read(), *also_read]) as outputs:
        sink = outputs.open(job.output)
        held_out, rejects = (
            open_table(outputs, path) if path else None for path in (job.held_out, job.bad_rows.rejects)
        )
        with Console(show_progress=not job.quiet) as console:
            learnt = learn(job.table, SideOutputs(held_out, job.columns, rejects), console)
        sink.write(dump_model(learnt.model))
    if not job.quiet:
        with suppress(OSError, AttributeError):  # the model is out; a closed stderr must not undo that
            sys.stderr.write(render_terminal(learnt.summary, *appearance(2)))
