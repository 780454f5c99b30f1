"""`bayescost calibrate`."""

from functools import partial

from bayescost_cli.commands import command
from bayescost_cli.commands.calibrate import calibrate as calibrating
from bayescost_cli.commands.fit import HELD_OUT_HEADING, HELD_OUT_HELP, learn_and_write


@command("calibrate", calibrating.CalibrateJob, help=HELD_OUT_HELP, headings=HELD_OUT_HEADING)
def main(job: calibrating.CalibrateJob) -> None:
    """Learn to correct scores from labels, as a file for --model.

    \b
    Example:
      bayescost calibrate validation.csv -c costs.yaml --label outcome -o calibrator.json
      bayescost decide scores.csv -c costs.yaml --model calibrator.json
    """
    costs = job.costs.apply()
    learn_and_write(job, partial(calibrating.calibrate, job, costs), costs.files)
