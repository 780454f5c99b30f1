"""From a matrix of features and its labels to a model, by any method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

from threadpoolctl import threadpool_limits

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import Warn
from bayescost_cli.models.calibration import Calibration
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.blend import blend_floor, choose_members
from bayescost_cli.models.fitting.boosting import fit_boosting, validate_boosting
from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration, validate_calibration
from bayescost_cli.models.fitting.folds import TOO_FEW, Folds, Validated, can_cross_validate
from bayescost_cli.models.fitting.generative import fit_lda, fit_naive_bayes, fit_qda
from bayescost_cli.models.fitting.logistic import fit_logistic, validate_logistic
from bayescost_cli.models.fitting.recipe import Recipe
from bayescost_cli.models.fitting.repeats import Pieces
from bayescost_cli.models.fitting.sample import Outcomes, Sample, fit_scaling
from bayescost_cli.models.model import Feature, FeatureModel, Method

Progress = Callable[[str], None]
"""Is told what is being fitted."""

_MOST_FEATURES_FOR_BLENDED_QDA = 64

_WITHOUT_FOLDS: Mapping[Method, Callable[[Sample], Estimator]] = {
    Method.NAIVE_BAYES: fit_naive_bayes,
    Method.LDA: fit_lda,
    Method.QDA: fit_qda,
    Method.LOGISTIC: fit_logistic,
    Method.BOOSTING: fit_boosting,
}


@dataclass(frozen=True, eq=False)
class Fit:
    model: FeatureModel
    members: tuple[str, ...]  # what each of the model's estimators is
    held_out: Floats | None  # (class, row) scores; None with too few rows to cross-validate


def fit_model(
    classes: tuple[str, ...],
    features: tuple[Feature, ...],
    matrix: Floats,
    outcomes: Outcomes,
    recipe: Recipe,
    warn: Warn,
    progress: Progress = lambda task: None,
) -> Fit:
    """`matrix` is (row, feature), as for `FeatureModel.log_posteriors`. Every class needs a row."""
    pieces = Pieces.of(matrix.T, outcomes)
    scaling = fit_scaling(features, matrix[pieces.rows])
    sample = Sample(features, scaling.apply(matrix[pieces.rows]), pieces.outcomes)
    method, held_out = recipe.method, None
    # With one thread, sums keep their order, and so the model its bits, on any number of cores.
    with threadpool_limits(1):
        if can_cross_validate(sample.outcomes):
            members, calibration, scores = _fit_on_folds(sample, recipe, progress)
            held_out = scores[:, pieces.firsts]
        else:
            method = Method.NAIVE_BAYES if method is Method.AUTO else method
            if recipe.calibrate or recipe.method in (Method.AUTO, Method.LOGISTIC, Method.BOOSTING):
                warn(f"{TOO_FEW}, so the model is plain {method}, neither tuned nor calibrated")
            members = {str(method): _WITHOUT_FOLDS[method](sample)}
            calibration = Calibration.none(1, len(classes))
    model = FeatureModel(
        classes, sample.outcomes.priors, features, method, scaling, tuple(members.values()), calibration
    )
    return Fit(model, tuple(members), held_out)


def _fit_on_folds(
    sample: Sample, recipe: Recipe, progress: Progress
) -> tuple[dict[str, Estimator], Calibration, Floats]:
    outcomes, is_auto = sample.outcomes, recipe.method is Method.AUTO
    folds = Folds.deal(outcomes, recipe.seed)
    validate = partial(_validate, folds=folds, seed=recipe.seed, progress=progress)
    if is_auto:
        sample = replace(sample, outcomes=outcomes.with_mean_weight_one())
        progress("Fitting logistic on ranks")
        members = {"logistic on ranks": validate_logistic(sample, folds, ranked=True)}
        members[Method.BOOSTING] = validate(Method.BOOSTING, sample)
        if recipe.calibrate is not False:
            candidates = {str(method): validate(method, sample) for method in _candidates(sample)}
            members = choose_members(members, candidates, outcomes)
    else:
        members = {str(recipe.method): validate(recipe.method, sample)}
    estimators = {str(name): member.estimator for name, member in members.items()}
    scores = [member.held_out for member in members.values()]
    if not (is_auto if recipe.calibrate is None else recipe.calibrate):
        average = Calibration.none(len(scores), outcomes.classes)
        return estimators, average, average.apply(scores)
    progress("Calibrating")
    floor = blend_floor(outcomes) if is_auto else choose_floor(scores[0], outcomes)
    calibration = fit_calibration(scores, outcomes, floor)
    # A member without weight would only slow every later run down.
    is_used = calibration.scales > 0
    is_used[0] |= not is_used.any()
    return (
        dict(compress(estimators.items(), is_used)),
        replace(calibration, scales=calibration.scales[is_used]),
        validate_calibration(scores, outcomes, floor, folds),
    )


def _candidates(sample: Sample) -> list[Method]:
    """They differ from the regular members only in how they read numbers."""
    numeric = sum(feature.categories is None for feature in sample.features)
    suits = {Method.LOGISTIC: numeric > 0, Method.QDA: 1 < numeric <= _MOST_FEATURES_FOR_BLENDED_QDA}
    return [method for method, is_suited in suits.items() if is_suited]


def _validate(method: Method, sample: Sample, folds: Folds, seed: int, progress: Progress) -> Validated:
    progress(f"Fitting {method}")
    if method is Method.LOGISTIC:
        return validate_logistic(sample, folds)
    if method is Method.BOOSTING:
        return validate_boosting(sample, folds, seed, lambda: progress("Fitting boosting"))
    fit = _WITHOUT_FOLDS[method]
    return Validated(
        fit(sample), folds.cross(lambda held: fit(sample.select(~held)).scores(sample.columns[:, held]))
    )
