"""`bayescost fit`, and the writing of outputs that `calibrate` shares."""

from collections.abc import Callable, Sequence
from functools import partial

from bayescost_cli.commands import command
from bayescost_cli.commands.fit import fit as fitting
from bayescost_cli.commands.fit.examples import Fitted, SideOutputs
from bayescost_cli.commands.fit.job import FitJob, LearningJob
from bayescost_cli.core.listener import Console, Listener, appearance, write_to_stderr
from bayescost_cli.models.file import dump_model
from bayescost_cli.report.formats.terminal import render_terminal
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs
from bayescost_cli.tables.io.table import TableSource

HELD_OUT_HELP = {
    "keep": "Keep only these input columns in --held-out.",
    "prefix": "Goes before the name of every column that --held-out adds.",
}
HELD_OUT_HEADING = {"Judging on held-out rows": "held-out group time keep prefix seed"}
_HEADINGS = {"Features": "features exclude categorical", "Fitting": "method calibrate seed"}


@command("fit", FitJob, help=HELD_OUT_HELP, headings=_HEADINGS | HELD_OUT_HEADING)
def main(job: FitJob) -> None:
    """Learn from labelled features, as a file for --model.

    \b
    Example:
      bayescost fit history.csv --label outcome -o model.json
      bayescost decide today.csv -c costs.yaml --model model.json
    """
    learn_and_write(job, partial(fitting.fit, job))


def learn_and_write(
    job: LearningJob,
    learn: Callable[[TableSource, SideOutputs, Listener], Fitted],
    also_read: Sequence[str] = (),
) -> None:
    with Outputs([*job.files_read(), *also_read]) as outputs:
        sink = outputs.open(job.output)
        held_out, rejects = (
            open_table(outputs, path) if path else None for path in (job.held_out, job.bad_rows.rejects)
        )
        with Console(show_progress=not job.quiet) as console:
            fitted = learn(job.table, SideOutputs(held_out, rejects), console)
        sink.write(dump_model(fitted.model))
    if not job.quiet:
        write_to_stderr(render_terminal(fitted.summary, *appearance(2)))
