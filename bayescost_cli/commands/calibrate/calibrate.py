"""Reading the scores and the labels, and fitting the correction."""

from itertools import compress

import numpy as np

from bayescost_cli.commands.calibrate.prevention import without_prevented
from bayescost_cli.commands.calibrate.summary import compare, summarize
from bayescost_cli.commands.fit.examples import Fitted, SideOutputs, read_examples
from bayescost_cli.commands.fit.fold_keys import FoldKeyReader
from bayescost_cli.commands.fit.held_out import HeldOutWriter
from bayescost_cli.commands.fit.job import LearningJob
from bayescost_cli.core import flags
from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError, UsageError, Warn, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.listener import Listener
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.costs import CostReader
from bayescost_cli.inputs.options import CostOptions
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.options import ScoreOptions, ScoreSearch
from bayescost_cli.inputs.scores.reader import ScoreReader
from bayescost_cli.inputs.truth import Truth, TruthReader
from bayescost_cli.models.estimator import Calibration, floored
from bayescost_cli.models.fitting.folds import TOO_FEW, FoldKeys, Folds, can_cross_validate
from bayescost_cli.models.fitting.options import SEED_HELP, check_seed
from bayescost_cli.models.fitting.sample import Outcomes, Pieces
from bayescost_cli.models.model import Calibrator
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.posteriors import bayes
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import TableSource

_STANDARD_ERRORS = 2.0
_LEAST_SHARE = 1e-12
_LEAST_GAIN_FROM_REVERSING = 7.0  # of total log loss: chance gives that once in 10,000 tables


@frozen(kw_only=True)
class CalibrateJob(LearningJob):
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    seed: int = flags.whole(SEED_HELP, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_seed(self.seed)


class _Binding:
    def __init__(
        self, job: CalibrateJob, costs: CostFile, truth: Truth, names: list[str], warn: Warn
    ) -> None:
        self.header = header = Header(names)
        self._costs = CostReader(header, costs)
        taken = {*self._costs.columns.values(), *TruthReader(header, truth).positions}
        self.fold_keys = FoldKeyReader(header, job.group)
        self.classes = tuple(costs.scored_classes)
        self.scores = ScoreReader(ScoreSearch(header, costs, job.scores, taken, warn), self.classes)
        self.needed = {*taken, *self.scores.columns.positions}
        self.raw: list[Floats] = []
        self.matrices: list[CostMatrix] = []

    def read(self, rows: Rows) -> None:
        self.raw.append(self.scores.log_posteriors(rows))
        self.matrices.append(self._costs.read(rows))


def calibrate(
    job: CalibrateJob, costs: CostFile, source: TableSource, side: SideOutputs, listener: Listener
) -> Fitted:
    if costs.is_number:
        message = f"calibrate corrects the scores of classes, but {costs.source} has truth: number"
        raise UsageError(message, hint="to correct a forecast, give its columns to fit --truth number")
    truth, warn = Truth.of_cost_file(job.truth, costs, job.table.options), listener.warn
    classes, default = costs.scored_classes, None

    def check(columns: list[str]) -> None:
        kept_columns(_Binding(job, costs, truth, columns, warn=lambda message: None).header, job.columns)

    with source.open(check) as table:
        binding = _Binding(job, costs, truth, table.layouts[0].columns, warn)
        needed = binding.needed | binding.scores.inspect(table, job.trust)
        labelled = read_examples(table, truth, binding.fold_keys, binding.read, needed, job, side, listener)
        scores, examples = np.concatenate(binding.raw, axis=1), labelled.among(costs.scored)
        is_unscored = labelled.is_training & ~examples.is_training
        if truth.default in costs.scored:
            default = costs.scored.index(truth.default)
            examples = without_prevented(examples, scores, default, truth, warn)
        is_training = examples.is_training
        if len(np.unique(examples.labels[is_training])) < 2:
            raise BayescostError("a model needs two classes or more, and unscored ones do not count")
        outcomes = examples.outcomes(len(classes), is_training)
        writer = side.held_out and HeldOutWriter(table, side.held_out, job, classes, actions=())
        raw = scores[:, is_training]
        is_in_doubt = default is not None and _warn_of_the_default(job, raw, outcomes, default, warn)
        if absent := list(compress(classes, outcomes.class_weights == 0)):
            warn(f"no row has the label {listed(absent, 5)}, so its correction is little more than a guess")
        listener.progress("Calibrating")
        calibration, held_out, judged = _fit(raw, outcomes, examples.training_keys, job.seed, warn)
        model = _calibrator(job, binding, _priors(raw, outcomes, calibration), calibration)
        if writer:
            writer.write(model, lambda rows: scores[:, rows], examples, held_out, judged)
    changes = None
    if judged.any():
        # Rows of an unscored class teach nothing, but they are decided and paid for like any other.
        paid = is_training | is_unscored
        corrected, matrix = model.log_posteriors(scores[:, paid]), _joined(binding.matrices).select(paid)
        corrected[:, is_training[paid]] = held_out
        every = labelled.outcomes(len(costs.classes), paid)
        changes = compare(scores[:, paid], corrected, every, model, matrix, costs)
    return Fitted(model, summarize(model, len(outcomes), changes, costs, is_in_doubt, warn))


def _warn_of_the_default(
    job: CalibrateJob, raw: Floats, outcomes: Outcomes, default: int, warn: Warn
) -> bool:
    """Whether more rows have the default label than the scores expect, as when outcomes are still to come."""
    chances, weights = np.exp(raw[default]), outcomes.with_mean_weight_one().weights
    excess = weights @ ((outcomes.labels == default) - chances)
    is_within_chance = excess <= _STANDARD_ERRORS * np.sqrt(weights**2 @ (chances * (1 - chances)))
    if is_within_chance and not job.scores.kind.is_likelihood:  # likelihoods expect no number of rows
        return False
    cure = "leave such rows out with --mature" if job.may_be_immature else "check that --mature is strict"
    label = quoted(job.truth.label_default or "")
    warn(f"a row whose outcome is still to come counts as {label}, which makes the scores worse; {cure}")
    return True


def _fit(
    raw: Floats, outcomes: Outcomes, fold_keys: FoldKeys, seed: int, warn: Warn
) -> tuple[Calibration, Floats, Mask]:
    """Give the calibration, the held-out scores, and the rows that have them: all, or of too few, none."""
    from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration, validate_calibration

    pieces, everyone = Pieces.of(raw, outcomes), np.ones(len(outcomes), np.bool_)
    raw, outcomes = raw[:, pieces.rows], pieces.outcomes
    floor = choose_floor(raw, outcomes)
    calibration = fit_calibration([raw], outcomes, floor)
    if not calibration.scales.any():
        even, turned = outcomes.with_mean_weight_one(), -floored(raw, floor)
        gain = -even.weights @ even.baseline[even.labels]
        gain -= even.log_loss(fit_calibration([turned], even, floor).apply([turned]))
        if gain / np.mean(even.weights**2) > _LEAST_GAIN_FROM_REVERSING:
            hint = "the scores or the labels are the wrong way round: name each class's column with --prob"
            raise BayescostError("a higher score makes its class less likely, far beyond chance", hint=hint)
        warn("a higher score does not make its class more likely, so every row gets the class shares")
    if not can_cross_validate(outcomes):
        warn(f"{TOO_FEW}; so nothing shows whether this calibration helps")
        return calibration, raw[:, pieces.firsts], ~everyone
    folds = Folds.deal(outcomes, seed, fold_keys.select(pieces.rows))
    return calibration, validate_calibration([raw], outcomes, floor, folds)[:, pieces.firsts], everyone


def _priors(raw: Floats, outcomes: Outcomes, calibration: Calibration) -> Floats:
    """The classes' shares. One that no row has gets the share that the calibrated scores give it."""
    if outcomes.priors.all():
        return outcomes.priors
    implied = np.average(bayes(calibration.apply([raw]))[0], axis=1, weights=outcomes.weights)
    shares: Floats = np.where(outcomes.priors > 0, outcomes.priors, np.maximum(implied, _LEAST_SHARE))
    return shares / float(shares.sum())


def _joined(parts: list[CostMatrix]) -> CostMatrix:
    varying = {cell: np.concatenate([part.varying[cell] for part in parts]) for cell in parts[0].varying}
    allowed = [part.allowed for part in parts if part.allowed is not None]
    return CostMatrix(parts[0].fixed, varying, np.concatenate(allowed, axis=1) if allowed else None)


def _calibrator(job: CalibrateJob, binding: _Binding, priors: Floats, calibration: Calibration) -> Calibrator:
    classes, names, found = binding.classes, binding.header.columns, binding.scores.columns
    columns = {classes[label]: names[column] for label, column in found.by_class.items()}
    vector, named_by = (None if column is None else names[column] for column in (found.vector, found.classes))
    kind, normalize = job.scores.kind, job.scores.normalize
    return Calibrator(classes, priors, columns, vector, kind, normalize, calibration, named_by)
