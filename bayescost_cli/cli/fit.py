"""`bayescost fit`."""

from functools import partial
from typing import Annotated

from typer import Option

from bayescost_cli.cli.groups import Group
from bayescost_cli.cli.learning import LessonOptions, Seed
from bayescost_cli.cli.options import PastTruth, WhenBad
from bayescost_cli.cli.values import split_lists
from bayescost_cli.job.options import OnBad
from bayescost_cli.learning import fit as pipeline
from bayescost_cli.learning.feature_choice import FeatureOptions
from bayescost_cli.models.fitting.recipe import Recipe
from bayescost_cli.models.model import Method


def _features(
    features: Annotated[
        list[str] | None, Option(metavar="A,B", help="Use only these columns; by default all but the label.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="A,B", help="Do not use these columns.")] = None,
    categorical: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Read these columns as names, even if they hold numbers."),
    ] = None,
) -> FeatureOptions:
    return FeatureOptions(split_lists(features), split_lists(exclude), split_lists(categorical))


def _recipe(
    method: Annotated[
        Method, Option("--method", metavar="NAME", help="One of " + ", ".join(Method) + ".")
    ] = Method.AUTO,
    calibrate: Annotated[
        bool | None,
        Option(
            "--calibrate/--no-calibrate", help="Calibrate on out-of-fold posteriors; by default only auto is."
        ),
    ] = None,
    seed: Seed = 0,
) -> Recipe:
    return Recipe(method, calibrate, seed)


def fit(
    truth: PastTruth,
    features: Annotated[FeatureOptions, Group(_features)],
    recipe: Annotated[Recipe, Group(_recipe)],
    lesson: LessonOptions,
    observed: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The --decided actions after which a label is the truth."),
    ] = None,
    on_bad: WhenBad = OnBad.STOP,
) -> None:
    """Learn posteriors from labelled features, as a file for --model.

    \b
    Example:
      bayescost fit history.csv --label outcome -o model.json
      bayescost decide today.csv -c costs.yaml --model model.json
    """
    job = pipeline.FitJob(truth, features, recipe, split_lists(observed) if observed else None, on_bad)
    lesson.run(partial(pipeline.fit, job))
