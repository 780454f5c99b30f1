"""From a matrix of features and its labels to a model, by any method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import Warn
from bayescost_cli.models.estimator import Calibration, Estimator
from bayescost_cli.models.features import Feature, Scaling, describe
from bayescost_cli.models.fitting.boosting import fit_boosting, validate_boosting
from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration, validate_calibration
from bayescost_cli.models.fitting.folds import (
    NO_KEYS,
    TOO_FEW,
    FoldKeys,
    Folds,
    Validated,
    can_cross_validate,
)
from bayescost_cli.models.fitting.generative import fit_lda, fit_naive_bayes, fit_qda
from bayescost_cli.models.fitting.landmarks import numeric_features, validate_kernel
from bayescost_cli.models.fitting.linear import fit_logistic, validate_linear
from bayescost_cli.models.fitting.options import MOST_COVARIANCES, FitOptions
from bayescost_cli.models.fitting.sample import Outcomes, Pieces, Sample
from bayescost_cli.models.model import FeatureModel, Method
from bayescost_cli.models.trees import Trees

Progress = Callable[[str], None]
"""Is told what is being fitted."""

_ON_RANKS = "logistic on ranks"
_KERNEL = "kernel"

_MOST_FEATURES_FOR_BLENDED_QDA = 64
_FEWEST_FEATURES_FOR_KERNEL = 5
_MANY_CLASSES = 50
_FEW_ROWS_PER_CLASS = 25
_MOST_ROWS_TO_AVERAGE = 5000
_MOST_SCORES_TO_AVERAGE = 200_000  # rows times classes
_CELLS_AT_ONCE = 1 << 22

_WITHOUT_FOLDS: Mapping[Method, Callable[[Sample], Estimator]] = {
    Method.NAIVE_BAYES: fit_naive_bayes,
    Method.LDA: fit_lda,
    Method.QDA: fit_qda,
    Method.LOGISTIC: fit_logistic,
    Method.BOOSTING: fit_boosting,
}
_FLOOR_BELOW_RAREST_CLASS = 10.0
_STANDARD_ERRORS_TO_JOIN = 2.5  # more than 2, as the candidate's weight is fitted on the same rows
_LEAST_GAIN_TO_JOIN = 2.0  # of total log loss


@dataclass(frozen=True, eq=False)
class Fit:
    model: FeatureModel
    members: tuple[str, ...]  # what each of the model's estimators is
    held_out: Floats | None  # (class, row) scores, or (outcome, row) amounts; None with too few rows
    judged: Mask  # the rows whose held-out scores mean something: in time, not the earliest


def fit_model(
    classes: tuple[str, ...],
    features: tuple[Feature, ...],
    matrix: Floats,
    outcomes: Outcomes,
    options: FitOptions,
    warn: Warn,
    progress: Progress = lambda task: None,
    fold_keys: FoldKeys = NO_KEYS,
) -> Fit:
    """`matrix` is (row, feature), as for `FeatureModel.log_posteriors`. Every class needs a row."""
    options.check_size(sum(feature.categories is None for feature in features), len(classes))
    pieces = Pieces.of(matrix.T, outcomes)
    scaling = Scaling.of(features, matrix[pieces.rows])
    sample = Sample(features, scaling.apply(matrix[pieces.rows]), pieces.outcomes)
    method, held_out, judged = options.method, None, np.zeros(len(outcomes), np.bool_)
    # With one thread, sums keep their order, and so the model its bits, on any number of cores.
    with threadpool_limits(1):
        if can_cross_validate(sample.outcomes):
            folds = Folds.deal(sample.outcomes, options.seed, fold_keys.select(pieces.rows))
            members, calibration, scores = _fit_on_folds(sample, folds, options, progress)
            held_out, judged = scores[:, pieces.firsts], folds.judged[pieces.firsts]
        else:
            method = Method.NAIVE_BAYES if method is Method.AUTO else method
            if options.calibrate or options.method in (Method.AUTO, Method.LOGISTIC, Method.BOOSTING):
                warn(f"{TOO_FEW}, so the model is plain {method}, neither tuned nor calibrated")
            members = {str(method): _WITHOUT_FOLDS[method](sample)}
            calibration = Calibration.none(1, len(classes))
        estimators = tuple(_with_averages(estimator, sample) for estimator in members.values())
    features = described(features, matrix[pieces.rows], sample.outcomes.weights)
    model = FeatureModel(classes, sample.outcomes.priors, features, method, scaling, estimators, calibration)
    return Fit(model, tuple(members), held_out, judged)


def described(features: tuple[Feature, ...], matrix: Floats, weights: Floats) -> tuple[Feature, ...]:
    return tuple(
        replace(feature, training=describe(feature, values, weights))
        for feature, values in zip(features, matrix.T, strict=True)
    )


def _fit_on_folds(
    sample: Sample, folds: Folds, options: FitOptions, progress: Progress
) -> tuple[dict[str, Estimator], Calibration, Floats]:
    is_auto, outcomes = options.method is Method.AUTO, sample.outcomes.select(folds.fair)
    if is_auto:
        sample = replace(sample, outcomes=sample.outcomes.with_mean_weight_one())
    names = _regulars(sample) if is_auto else [str(options.method)]
    candidates = _candidates(sample) if is_auto and options.calibrate is not False else []
    members = {name: _validate(name, sample, folds, options.seed, progress) for name in names + candidates}
    fair = {name: member.held_out.compress(folds.fair, axis=1) for name, member in members.items()}
    if candidates:
        names = _choose_members(
            {name: fair[name] for name in names}, {name: fair[name] for name in candidates}, outcomes
        )
    estimators = {name: members[name].estimator for name in names}
    scores = [members[name].held_out for name in names]
    if not (is_auto if options.calibrate is None else options.calibrate):
        average = Calibration.none(len(scores), outcomes.classes)
        return estimators, average, average.apply(scores)
    progress("Calibrating")
    floor = _blend_floor(outcomes) if is_auto else choose_floor(fair[names[0]], outcomes)
    calibration = fit_calibration([fair[name] for name in names], outcomes, floor)
    blended = validate_calibration(scores, sample.outcomes, floor, folds.training_only_on(folds.fair))
    # A member without weight would only slow every later run down.
    is_used = calibration.scales > 0
    is_used[0] |= not is_used.any()
    calibration = replace(calibration, scales=calibration.scales[is_used])
    return dict(compress(estimators.items(), is_used)), calibration, blended


def _is_thinly_spread(sample: Sample) -> bool:
    """Whether there are so many classes, with so few rows each, that a slow member cannot earn its time."""
    return sample.outcomes.classes > max(_MANY_CLASSES, len(sample) / _FEW_ROWS_PER_CLASS)


def _regulars(sample: Sample) -> list[str]:
    return [_ON_RANKS] if _is_thinly_spread(sample) else [_ON_RANKS, str(Method.BOOSTING)]


def _candidates(sample: Sample) -> list[str]:
    """They differ from the regular members only in how they read numbers."""
    numeric, classes = len(numeric_features(sample)), sample.outcomes.classes
    suits = {
        _KERNEL: numeric >= _FEWEST_FEATURES_FOR_KERNEL and classes > 2,
        Method.LOGISTIC: numeric > 0 and not _is_thinly_spread(sample),
        Method.QDA: 1 < numeric <= _MOST_FEATURES_FOR_BLENDED_QDA
        and classes * numeric**2 <= MOST_COVARIANCES,
    }
    return [str(name) for name, is_suited in suits.items() if is_suited]


def _validate(name: str, sample: Sample, folds: Folds, seed: int, progress: Progress) -> Validated:
    progress(f"Fitting {name}")
    if name in (Method.LOGISTIC, _ON_RANKS):
        return validate_linear(sample, folds, ranked=name == _ON_RANKS)
    if name == Method.BOOSTING:
        return validate_boosting(sample, folds, seed, lambda: progress("Fitting boosting"))
    if name == _KERNEL:
        return validate_kernel(sample, folds, seed)
    fit = _WITHOUT_FOLDS[Method(name)]
    held_out = folds.cross(lambda train, held: fit(sample.select(train)).scores(sample.columns[:, held]))
    return Validated(fit(sample), held_out)


def _with_averages(estimator: Estimator, sample: Sample) -> Estimator:
    """What reasons are measured against. Trees measure against the rows in their leaves."""
    weights = sample.outcomes.with_mean_weight_one().weights
    terms = tuple(
        term.counting(sample.columns, weights) if isinstance(term, Trees) else term
        for term in estimator.terms
    )
    others = replace(estimator, terms=tuple(term for term in terms if not isinstance(term, Trees)))
    most = min(_MOST_ROWS_TO_AVERAGE, _MOST_SCORES_TO_AVERAGE // sample.outcomes.classes)
    rows = np.random.default_rng(0).permutation(len(sample))[:most]
    parts = -(-len(rows) * len(sample.features) * sample.outcomes.classes // _CELLS_AT_ONCE)
    sums = [
        others.contributions(sample.columns[:, part]) @ weights[part] for part in np.array_split(rows, parts)
    ]
    return replace(estimator, terms=terms, averages=np.sum(sums, axis=0) / weights[rows].sum())


def _blend_floor(outcomes: Outcomes) -> float:
    """No member can outvote the others by being absurdly sure."""
    return float(outcomes.log_priors.min()) - _FLOOR_BELOW_RAREST_CLASS


def _choose_members(
    regulars: Mapping[str, Floats], candidates: Mapping[str, Floats], outcomes: Outcomes
) -> list[str]:
    """A candidate must gain beyond chance on held-out rows, since every fitted weight adds noise."""
    outcomes = outcomes.with_mean_weight_one()

    def losses_of(scores: Sequence[Floats]) -> Floats:
        return outcomes.log_losses(fit_calibration(scores, outcomes, _blend_floor(outcomes)).apply(scores))

    members = dict(regulars)
    losses = losses_of(list(members.values()))
    for name, candidate in candidates.items():
        gains = losses - losses_of([*members.values(), candidate])
        standard_error = np.sqrt(len(gains)) * gains.std()
        if gains.sum() > max(_STANDARD_ERRORS_TO_JOIN * standard_error, _LEAST_GAIN_TO_JOIN):
            members[name] = candidate
            losses -= gains
    return list(members)
