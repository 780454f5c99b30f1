"""Reading the scores and the labels, and fitting the correction."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from bayescost_cli.commands.calibrate.prevention import without_prevented
from bayescost_cli.commands.calibrate.summary import Comparison, summarize_calibration
from bayescost_cli.commands.fit.examples import Fitted, SideOutputs, read_examples
from bayescost_cli.commands.fit.fold_keys import FoldKeyReader
from bayescost_cli.commands.fit.held_out import HeldOutWriter, added_columns
from bayescost_cli.commands.fit.job import LearningJob
from bayescost_cli.core import flags
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, listed, quoted
from bayescost_cli.core.listener import Listener
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.costs import CostReader
from bayescost_cli.inputs.options import CostOptions
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.options import ScoreOptions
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


@dataclass(frozen=True, kw_only=True)
class CalibrateJob(LearningJob):
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    seed: int = flags.whole(SEED_HELP, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.truth.label is None:
            raise UsageError("calibrate needs --label", hint="name the column that holds the true class")
        check_seed(self.seed)


class _Binding:
    def __init__(
        self, job: CalibrateJob, costs: CostFile, truth: Truth, columns: list[str], warn: Warn
    ) -> None:
        self.header = header = Header(columns)
        self._costs = CostReader(header, costs)
        taken = {*self._costs.columns.values(), *TruthReader(header, truth).positions}
        self.fold_keys = FoldKeyReader(header, job.group)
        self.scored = costs.scored
        self.classes = tuple(costs.classes[label] for label in self.scored)
        self.scores = ScoreReader(header, self.classes, job.scores, taken, warn)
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
        raise UsageError(
            message, hint="fit --truth number learns the outcome, also from a forecast's columns"
        )
    truth = Truth.of_cost_file(job.truth, costs, job.table.options)

    def check(columns: list[str]) -> None:
        kept_columns(_Binding(job, costs, truth, columns, warn=lambda message: None).header, job.columns)

    with source.open(check) as table:
        binding = _Binding(job, costs, truth, table.layouts[0].columns, listener.warn)
        binding.needed |= binding.scores.inspect(table, listener.warn, job.trust)
        examples = read_examples(
            table, truth, binding.fold_keys, binding.read, binding.needed, job, side, listener
        )
        every_score = np.concatenate(binding.raw, axis=1)
        classes, labelled, examples = binding.classes, examples, examples.among(binding.scored)
        is_unscored = labelled.is_training & ~examples.is_training
        if truth.default in binding.scored:
            default = binding.scored.index(truth.default)
            examples = without_prevented(examples, every_score, default, truth, listener.warn)
        is_training = examples.is_training
        if len(np.unique(examples.labels[is_training])) < 2:
            message = "a model needs two classes or more, and unscored ones do not count"
            raise BayescostError(message, Place(table.layouts[0].file))
        outcomes = Outcomes(
            examples.labels[is_training], examples.weights[is_training], len(classes)
        ).counting_rows()
        writer = side.held_out and HeldOutWriter(table, side.held_out, job, added_columns(classes), outcomes)
        raw = every_score[:, is_training]
        is_in_doubt = truth.default in binding.scored and _warn_of_the_default(
            job, raw, outcomes, binding.scored.index(truth.default), listener.warn
        )
        if absent := list(compress(classes, outcomes.class_weights == 0)):
            listener.warn(
                f"no row has the label {listed(absent, 5)}, so its correction is little more than a guess"
            )
        listener.progress("Calibrating")
        calibration, held_out = _fit(raw, outcomes, examples.training_keys, job.seed, listener.warn)
        model = _calibrator(job, binding, _priors(raw, outcomes, calibration), calibration)
        if writer and held_out is not None:
            writer.write(model, lambda rows: every_score[:, rows], examples, held_out, listener)
    comparison = None
    if held_out is not None:
        # Rows of an unscored class teach nothing, but they are decided and paid for like any other.
        judged = is_training | is_unscored
        corrected = model.log_posteriors(every_score[:, judged])
        corrected[:, is_training[judged]] = held_out
        every = Outcomes(labelled.labels[judged], labelled.weights[judged], len(costs.classes))
        matrix = _end_to_end(binding.matrices).select(judged)
        comparison = Comparison.of(
            every_score[:, judged], corrected, every.counting_rows(), model, matrix, costs
        )
    return Fitted(
        model, summarize_calibration(model, len(outcomes), comparison, costs, is_in_doubt, listener.warn)
    )


def _warn_of_the_default(
    job: CalibrateJob, raw: Floats, outcomes: Outcomes, default: int, warn: Warn
) -> bool:
    """Whether more rows have the default label than the scores expect, as when outcomes are still to come."""
    chances, weights = np.exp(raw[default]), outcomes.with_mean_weight_one().weights
    excess = weights @ ((outcomes.labels == default) - chances)
    is_within_chance = excess <= _STANDARD_ERRORS * np.sqrt(weights**2 @ (chances * (1 - chances)))
    if is_within_chance and not job.scores.kind.is_likelihood:  # likelihoods expect no number of rows
        return False
    cure = "make sure that --mature is strict enough"
    if job.may_be_immature:
        cure = "leave such rows out with --mature"
    warn(
        f"--label-default may explain this result: a row whose outcome is still to come counts as "
        f"{quoted(job.truth.label_default or '')}, and then calibration makes the scores worse; {cure}"
    )
    return True


def _fit(
    raw: Floats, outcomes: Outcomes, fold_keys: FoldKeys, seed: int, warn: Warn
) -> tuple[Calibration, Floats | None]:
    """The calibration, and the held-out scores where there are enough rows for them."""
    from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration, validate_calibration

    pieces = Pieces.of(raw, outcomes)
    raw, outcomes = raw[:, pieces.rows], pieces.outcomes
    floor = choose_floor(raw, outcomes)
    calibration = fit_calibration([raw], outcomes, floor)
    if not calibration.scales.any():
        _refuse_reversed_scores(raw, outcomes, floor)
        warn("a higher score does not make its class more likely, so every row gets the class shares")
    if not can_cross_validate(outcomes):
        warn(f"{TOO_FEW}, so nothing shows whether this calibration helps")
        return calibration, None
    held_out = validate_calibration(
        [raw], outcomes, floor, Folds.deal(outcomes, seed, fold_keys.select(pieces.rows))
    )
    return calibration, held_out[:, pieces.firsts]


def _refuse_reversed_scores(raw: Floats, outcomes: Outcomes, floor: float) -> None:
    from bayescost_cli.models.fitting.calibrating import fit_calibration

    outcomes, turned = outcomes.with_mean_weight_one(), -floored(raw, floor)
    losses = outcomes.log_losses(fit_calibration([turned], outcomes, floor).apply([turned]))
    gains = -outcomes.weights * outcomes.log_priors[outcomes.labels] - losses
    if gains.sum() / np.mean(outcomes.weights**2) > _LEAST_GAIN_FROM_REVERSING:
        raise BayescostError(
            "a higher score makes its class less likely, far beyond chance",
            hint="the score columns or the labels are the wrong way round: name the columns with --prob",
        )


def _priors(raw: Floats, outcomes: Outcomes, calibration: Calibration) -> Floats:
    """The classes' shares. One that no row has gets the share that the calibrated scores give it."""
    if outcomes.priors.all():
        return outcomes.priors
    implied = np.average(bayes(calibration.apply([raw]))[0], axis=1, weights=outcomes.weights)
    shares: Floats = np.where(outcomes.priors > 0, outcomes.priors, np.maximum(implied, _LEAST_SHARE))
    return shares / float(shares.sum())


def _end_to_end(parts: list[CostMatrix]) -> CostMatrix:
    varying = {cell: np.concatenate([part.varying[cell] for part in parts]) for cell in parts[0].varying}
    allowed = [part.allowed for part in parts if part.allowed is not None]
    return CostMatrix(parts[0].fixed, varying, np.concatenate(allowed, axis=1) if allowed else None)


def _calibrator(job: CalibrateJob, binding: _Binding, priors: Floats, calibration: Calibration) -> Calibrator:
    classes, names, found = binding.classes, binding.header.columns, binding.scores.columns
    return Calibrator(
        classes,
        priors,
        {classes[label]: names[column] for label, column in found.by_class.items()},
        None if found.vector is None else names[found.vector],
        job.scores.kind,
        job.scores.normalize,
        calibration,
        None if found.classes is None else names[found.classes],
    )
