"""Learning classes by any method, or by a blend of those that earn their place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.listener import Listener
from bayescost_cli.models.estimator import Calibration, Estimator
from bayescost_cli.models.fitting.boosting import fit_boosting, validate_boosting
from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration, validate_calibration
from bayescost_cli.models.fitting.folds import TOO_FEW, FoldKeys, Folds, Validated, can_cross_validate
from bayescost_cli.models.fitting.generative import fit_gaussian, fit_naive_bayes
from bayescost_cli.models.fitting.landmarks import validate_kernel
from bayescost_cli.models.fitting.linear import fit_logistic, validate_linear
from bayescost_cli.models.fitting.options import FitOptions
from bayescost_cli.models.fitting.result import Fit
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.model import FeatureModel, Method
from bayescost_cli.models.trees import Trees

_ON_RANKS = "logistic on ranks"
_KERNEL = "kernel"

_MOST_FEATURES_FOR_BLENDED_QDA = 64
_FEWEST_FEATURES_FOR_KERNEL = 5
_MOST_COVARIANCES = 1_000_000
_MANY_CLASSES = 50
_FEW_ROWS_PER_CLASS = 25
_MOST_ROWS_TO_AVERAGE = 5000
_MOST_SCORES_TO_AVERAGE = 200_000  # rows times classes
_CELLS_AT_ONCE = 1 << 22

_WITHOUT_FOLDS: Mapping[Method, Callable[[Sample], Estimator]] = {
    Method.NAIVE_BAYES: fit_naive_bayes,
    Method.LDA: partial(fit_gaussian, is_shared=True),
    Method.QDA: partial(fit_gaussian, is_shared=False),
    Method.LOGISTIC: fit_logistic,
    Method.BOOSTING: fit_boosting,
}
_FLOOR_BELOW_RAREST_CLASS = 10.0
_STANDARD_ERRORS_TO_JOIN = 2.5  # more than 2, as the candidate's weight is fitted on the same rows
_LEAST_GAIN_TO_JOIN = 2.0  # of total log loss


def fit_classes(sample: Sample, keys: FoldKeys, options: FitOptions, listener: Listener) -> Fit:
    """Every class needs a row. The model's classes are numbered, for the caller to name."""
    method, outcomes = options.method, sample.outcomes
    if matrices := {Method.LDA: 1, Method.QDA: outcomes.classes}.get(method):
        numeric = sum(feature.categories is None for feature in sample.features)
        if numeric > (most := int((_MOST_COVARIANCES / matrices) ** 0.5)):
            message = f"{method} takes at most {most:,} numeric features here, not {numeric:,}"
            raise BayescostError(message, hint="use --method logistic, or choose fewer with --features")
    if can_cross_validate(outcomes):
        judged = (folds := Folds.deal(outcomes, options.seed, keys)).judged
        members, calibration, held_out = _fit_on_folds(sample, folds, options, listener)
    else:
        method = Method.NAIVE_BAYES if method is Method.AUTO else method
        if options.calibrate or options.method in (Method.AUTO, Method.LOGISTIC, Method.BOOSTING):
            listener.warn(f"{TOO_FEW}; so the model is plain {method}, and nothing has checked it")
        members = {str(method): _WITHOUT_FOLDS[method](sample)}
        calibration = Calibration.none(1, outcomes.classes)
        held_out, judged = np.zeros((outcomes.classes, len(sample))), np.zeros(len(sample), np.bool_)
    estimators = tuple(_with_averages(estimator, sample) for estimator in members.values())
    classes = tuple(map(str, range(outcomes.classes)))
    model = FeatureModel(estimators, calibration, classes, outcomes.priors, sample.features, method)
    return Fit(model, tuple(members), held_out, judged)


def _fit_on_folds(
    sample: Sample, folds: Folds, options: FitOptions, listener: Listener
) -> tuple[dict[str, Estimator], Calibration, Floats]:
    is_auto, outcomes = options.method is Method.AUTO, sample.outcomes.select(folds.fair)
    if is_auto:
        sample = replace(sample, outcomes=sample.outcomes.with_mean_weight_one())
    names, candidates = _auto_members(sample) if is_auto else ([str(options.method)], [])
    if options.calibrate is False:  # which leaves nothing to weigh them
        candidates = []
    members = {name: _validate(name, sample, folds, listener) for name in names + candidates}
    fair = {name: member.held_out.compress(folds.fair, axis=1) for name, member in members.items()}
    if candidates:
        names = _choose_members(names, candidates, fair, outcomes)
    estimators = {name: members[name].estimator for name in names}
    scores = [members[name].held_out for name in names]
    if not (is_auto if options.calibrate is None else options.calibrate):
        average = Calibration.none(len(scores), outcomes.classes)
        return estimators, average, average.apply(scores)
    listener.progress("Calibrating")
    floor = _blend_floor(outcomes) if is_auto else choose_floor(fair[names[0]], outcomes)
    calibration = fit_calibration([fair[name] for name in names], outcomes, floor)
    blended = validate_calibration(scores, sample.outcomes, floor, folds.training_only_on(folds.fair))
    # A member without weight would only slow every later run down.
    is_used = calibration.scales > 0
    is_used[0] |= not is_used.any()
    calibration = replace(calibration, scales=calibration.scales[is_used])
    return dict(compress(estimators.items(), is_used)), calibration, blended


def _auto_members(sample: Sample) -> tuple[list[str], list[str]]:
    """Give the regular members, and the candidates, which differ from them in how they read numbers."""
    numeric, classes = len(sample.numeric), sample.outcomes.classes
    # With many classes of few rows each, a slow member cannot earn its time.
    is_thin = classes > max(_MANY_CLASSES, len(sample) / _FEW_ROWS_PER_CLASS)
    suits = {
        _KERNEL: numeric >= _FEWEST_FEATURES_FOR_KERNEL and classes > 2,
        "logistic": numeric > 0 and not is_thin,
        "qda": 1 < numeric <= _MOST_FEATURES_FOR_BLENDED_QDA and classes * numeric**2 <= _MOST_COVARIANCES,
    }
    return [_ON_RANKS] if is_thin else [_ON_RANKS, "boosting"], list(compress(suits, suits.values()))


def _validate(name: str, sample: Sample, folds: Folds, listener: Listener) -> Validated:
    listener.progress(f"Fitting {name}")
    if name in (Method.LOGISTIC, _ON_RANKS):
        return validate_linear(sample, folds, ranked=name == _ON_RANKS)
    if name == Method.BOOSTING:
        return validate_boosting(sample, folds, listener)
    if name == _KERNEL:
        return validate_kernel(sample, folds)
    fit = _WITHOUT_FOLDS[Method(name)]
    held_out = folds.cross(lambda train, held: fit(sample.select(train)).scores(sample.columns[:, held]))
    return Validated(fit(sample), held_out)


def _with_averages(estimator: Estimator, sample: Sample) -> Estimator:
    """What reasons are measured against. Trees measure against the rows in their leaves."""
    weights = sample.outcomes.with_mean_weight_one().weights
    terms = tuple(t.counting(sample.columns, weights) if isinstance(t, Trees) else t for t in estimator.terms)
    others = replace(estimator, terms=tuple(term for term in terms if not isinstance(term, Trees)))
    most = min(_MOST_ROWS_TO_AVERAGE, _MOST_SCORES_TO_AVERAGE // sample.outcomes.classes)
    rows = np.random.default_rng(0).permutation(len(sample))[:most]
    parts = -(-len(rows) * len(sample.features) * sample.outcomes.classes // _CELLS_AT_ONCE)
    sums = [others.contributions(sample.columns[:, at]) @ weights[at] for at in np.array_split(rows, parts)]
    return replace(estimator, terms=terms, averages=np.sum(sums, axis=0) / weights[rows].sum())


def _blend_floor(outcomes: Outcomes) -> float:
    """No member can outvote the others by being absurdly sure."""
    return float(outcomes.baseline.min()) - _FLOOR_BELOW_RAREST_CLASS


def _choose_members(
    members: list[str], candidates: Sequence[str], held_out: Mapping[str, Floats], outcomes: Outcomes
) -> list[str]:
    """A candidate must gain beyond chance on held-out rows, since every fitted weight adds noise."""
    outcomes = outcomes.with_mean_weight_one()

    def losses_of(names: Sequence[str]) -> Floats:
        scores = [held_out[name] for name in names]
        return outcomes.log_losses(fit_calibration(scores, outcomes, _blend_floor(outcomes)).apply(scores))

    losses = losses_of(members)
    for name in candidates:
        gains = losses - losses_of([*members, name])
        standard_error = np.sqrt(len(gains)) * gains.std()
        if gains.sum() > max(_STANDARD_ERRORS_TO_JOIN * standard_error, _LEAST_GAIN_TO_JOIN):
            members, losses = [*members, name], losses - gains
    return members
