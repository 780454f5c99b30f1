"""`bayescost fit`."""

from functools import partial

from bayescost_cli.cli.command import command
from bayescost_cli.cli.learning import HELD_OUT_FLAGS, HELD_OUT_HEADING, HELD_OUT_HELP, learn_and_write
from bayescost_cli.commands.fit import fit as fitting
from bayescost_cli.commands.fit.job import NOT_FOR_HELD_OUT


@command(
    fitting.FitJob,
    without=NOT_FOR_HELD_OUT,
    help=HELD_OUT_HELP,
    headings={
        "Features": ("features", "exclude", "categorical"),
        "Fitting": ("method", "calibrate", "seed"),
        HELD_OUT_HEADING: HELD_OUT_FLAGS,
        "Actions that were taken": ("decided", "observed", "treatment", "propensity"),
    },
)
def fit(job: fitting.FitJob) -> None:
    """Learn posteriors from labelled features, as a file for --model.

    \b
    Example:
      bayescost fit history.csv --label outcome -o model.json
      bayescost decide today.csv -c costs.yaml --model model.json
    """
    learn_and_write(job, partial(fitting.fit, job))
