"""`calibrate`: from somebody else's scores and their labels to a model that corrects them."""

from dataclasses import dataclass

import numpy as np

from bayescost_cli import flags
from bayescost_cli.costs.file import CostFile
from bayescost_cli.decision.arrays import Floats
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.errors import BayescostError, Place, UsageError, Warn, listed
from bayescost_cli.job.listener import Listener
from bayescost_cli.job.options import CostOptions
from bayescost_cli.job.output_columns import kept_columns
from bayescost_cli.job.score_options import ScoreOptions
from bayescost_cli.learning.calibration_summary import Comparison, summarize_calibration
from bayescost_cli.learning.examples import Learnt, SideOutputs, read_examples
from bayescost_cli.learning.held_out import HeldOutWriter
from bayescost_cli.learning.job import LearningJob
from bayescost_cli.models.calibration import Calibration
from bayescost_cli.models.fitting.folds import TOO_FEW, Folds, can_cross_validate
from bayescost_cli.models.fitting.recipe import SEED_HELP, check_seed
from bayescost_cli.models.fitting.repeats import Pieces
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Calibrator
from bayescost_cli.reading.row_costs import CostReader
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.scores import ScoreReader
from bayescost_cli.reading.truth import Truth, TruthReader
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.table import TableSource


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
        taken = {*self._costs.columns.values(), *TruthReader(header, truth).columns.values()}
        self.scores = ScoreReader(header, costs.classes, job.scores, taken, warn)
        self.needed = {*taken, *self.scores.columns.positions}

    def read(self, rows: Rows) -> tuple[Floats, CostMatrix]:
        return self.scores.log_posteriors(rows), self._costs.read(rows)


def calibrate(
    job: CalibrateJob, costs: CostFile, source: TableSource, side: SideOutputs, listener: Listener
) -> Learnt:
    classes, truth = costs.classes, Truth.of_cost_file(job.truth, costs, job.reading)

    def check(columns: list[str]) -> None:
        kept_columns(_Binding(job, costs, truth, columns, warn=lambda message: None).header, side.columns)

    with source.open(check) as table:
        binding = _Binding(job, costs, truth, table.layouts[0].columns, listener.warn)
        examples, parts = read_examples(
            table, truth, binding.read, binding.needed, job.on_bad, side, listener
        )
        teaches = examples.teaches
        outcomes = Outcomes(examples.labels[teaches], examples.weights[teaches], len(classes)).counting_rows()
        if absent := [
            name for name, weight in zip(classes, outcomes.class_weights, strict=True) if not weight
        ]:
            message = f"no row has the label {listed(absent)}, so its bias cannot be learnt"
            raise BayescostError(message, Place(table.layouts[0].file), "calibrate on rows of every class")
        writer = side.held_out and HeldOutWriter(table, side.held_out, side.columns, classes, outcomes)
        every_score = np.concatenate([scores for scores, _ in parts], axis=1)
        raw = every_score[:, teaches]
        listener.progress("Calibrating")
        calibration, held_out = _fit(raw, outcomes, job.seed, listener.warn)
        model = _calibrator(job, classes, binding, outcomes, calibration)
        if writer and held_out is not None:
            writer.write(
                examples,
                held_out,
                lambda rows: model.log_posteriors(every_score[:, rows]),
                job.on_bad,
                listener,
            )
    comparison = None
    if held_out is not None:
        matrix = _end_to_end([matrix for _, matrix in parts]).select(teaches)
        comparison = Comparison.of(raw, held_out, outcomes, matrix, costs.priors, job.scores.kind)
    return Learnt(model, summarize_calibration(model, len(outcomes), comparison, costs, listener.warn))


def _fit(raw: Floats, outcomes: Outcomes, seed: int, warn: Warn) -> tuple[Calibration, Floats | None]:
    """The calibration, and the held-out scores where there are enough rows for them."""
    from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration, validate_calibration

    pieces = Pieces.of(raw, outcomes)
    raw, outcomes = raw[:, pieces.rows], pieces.outcomes
    floor = choose_floor(raw, outcomes)
    calibration = fit_calibration([raw], outcomes, floor)
    if not calibration.scales.any():
        warn(
            "a higher score does not make its class more likely, so the model gives every row the class "
            "shares; are the score columns or the labels the wrong way round?"
        )
    if not can_cross_validate(outcomes):
        warn(f"{TOO_FEW}, so nothing shows whether this calibration helps")
        return calibration, None
    held_out = validate_calibration([raw], outcomes, floor, Folds.deal(outcomes, seed))
    return calibration, held_out[:, pieces.firsts]


def _end_to_end(parts: list[CostMatrix]) -> CostMatrix:
    varying = {cell: np.concatenate([part.varying[cell] for part in parts]) for cell in parts[0].varying}
    allowed = [part.allowed for part in parts if part.allowed is not None]
    return CostMatrix(parts[0].fixed, varying, np.concatenate(allowed, axis=1) if allowed else None)


def _calibrator(
    job: CalibrateJob,
    classes: tuple[str, ...],
    binding: _Binding,
    outcomes: Outcomes,
    calibration: Calibration,
) -> Calibrator:
    names, found = binding.header.columns, binding.scores.columns
    return Calibrator(
        classes,
        outcomes.priors,
        {classes[label]: names[column] for label, column in found.by_class.items()},
        None if found.vector is None else names[found.vector],
        job.scores.kind,
        job.scores.normalize,
        calibration,
    )
