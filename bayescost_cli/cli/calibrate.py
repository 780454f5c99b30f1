"""`bayescost calibrate`."""

from functools import partial

from bayescost_cli.cli.learning import LessonOptions, Seed
from bayescost_cli.cli.options import Costs, PastTruth, Scores, WhenBad
from bayescost_cli.job.options import OnBad
from bayescost_cli.learning import calibrate as pipeline


def calibrate(
    cost_file: Costs,
    truth: PastTruth,
    score_options: Scores,
    lesson: LessonOptions,
    seed: Seed = 0,
    on_bad: WhenBad = OnBad.STOP,
) -> None:
    """Learn to correct scores from labels, as a file for --model.

    \b
    Example:
      bayescost calibrate validation.csv -c costs.yaml --label outcome -o calibrator.json
      bayescost decide scores.csv -c costs.yaml --model calibrator.json
    """
    job = pipeline.CalibrateJob(cost_file, truth, score_options, seed, on_bad)
    lesson.run(partial(pipeline.calibrate, job))
