"""`fit`: from a table of features and labels to a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli import flags
from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import BayescostError, UsageError, Warn, choices, listed, quoted
from bayescost_cli.job.listener import Listener
from bayescost_cli.job.output_columns import kept_columns
from bayescost_cli.learning.examples import Examples, Learnt, SideOutputs, read_examples
from bayescost_cli.learning.feature_choice import FeatureChoice, FeatureOptions, choose_features
from bayescost_cli.learning.feature_types import numeric_columns
from bayescost_cli.learning.fit_summary import summarize_fit
from bayescost_cli.learning.held_out import HeldOutWriter
from bayescost_cli.learning.job import LearningJob
from bayescost_cli.learning.training_table import TrainingReader
from bayescost_cli.models.fitting.leaks import gives_label_away
from bayescost_cli.models.fitting.recipe import Recipe
from bayescost_cli.models.fitting.repeats import count_copies
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Feature
from bayescost_cli.reading.open_vocabulary import OpenVocabulary
from bayescost_cli.reading.truth import Truth, TruthReader
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.table import TableSource

MOST_CLASSES = 1000

_FEW_CLASSES = 20


@dataclass(frozen=True, kw_only=True)
class FitJob(LearningJob):
    features: FeatureOptions = flags.group(FeatureOptions)
    recipe: Recipe = flags.group(Recipe)
    observed: Sequence[str] = flags.listed("A,B", "The --decided actions after which a label is the truth.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.truth.label is None:
            raise UsageError("fit needs --label", hint="name the column that holds the true class")
        if self.observed and self.truth.decided is None:
            raise UsageError("--observed needs --decided", hint="name the column of the actions taken")


def fit(job: FitJob, source: TableSource, side: SideOutputs, listener: Listener) -> Learnt:
    labels, actions = OpenVocabulary("classes"), OpenVocabulary("actions")
    observed = [actions.code(name) for name in job.observed] or None
    truth = Truth(job.truth, labels, actions, observed, job.reading)

    def choose(columns: list[str]) -> FeatureChoice:
        header = Header(columns)
        kept_columns(header, side.columns)
        return choose_features(
            header, job.features, TruthReader(header, truth).columns, job.truth.label or ""
        )

    with source.open(choose) as table:
        header, choice = Header(table.layouts[0].columns), choose(table.layouts[0].columns)
        undeclared = [column for column in choice.columns if column not in choice.categorical]
        reader = TrainingReader(header, choice, numeric_columns(table, undeclared, job.on_bad, listener))
        examples, parts = read_examples(table, truth, reader.read, choice.columns, job.on_bad, side, listener)
        _check_observed(job.observed, actions, listener.warn)
        classes, outcomes = _settle_classes(labels, examples, job.truth.label or "", listener.warn)
        training = reader.assemble(parts, examples.teaches, listener.warn)
        writer = side.held_out and HeldOutWriter(table, side.held_out, side.columns, classes, outcomes)
        matrix = training.matrix if examples.teaches.all() else training.matrix[examples.teaches]
        _warn_of_leaks(training.features, matrix, outcomes, listener.warn)

        from bayescost_cli.models.fitting.methods import fit_model  # loads scikit-learn

        result = fit_model(
            classes, training.features, matrix, outcomes, job.recipe, listener.warn, listener.progress
        )
        if writer and result.held_out is not None:
            writer.write(
                examples,
                result.held_out,
                lambda rows: result.model.log_posteriors(training.matrix[rows]),
                job.on_bad,
                listener,
            )
    unused = int(np.count_nonzero(examples.is_good & ~examples.teaches))
    summary = summarize_fit(result, outcomes, unused, training.left_out, listener.warn)
    return Learnt(result.model, summary, training.left_out)


def _check_observed(observed: Sequence[str], actions: OpenVocabulary, warn: Warn) -> None:
    taken = [name for name in actions.names if actions.was_read(name)]
    for name in observed:
        if not actions.was_read(name):
            warn(f"--observed names {quoted(name)}, which no row took; {choices(name, taken, 'actions')}")


def _settle_classes(
    labels: OpenVocabulary, examples: Examples, column: str, warn: Warn
) -> tuple[tuple[str, ...], Outcomes]:
    codes = examples.labels[examples.teaches]
    used, sizes = np.unique(codes, return_counts=True)
    if len(used) > min(MOST_CLASSES, max(_FEW_CLASSES, len(codes) / 2)):
        message = f"{quoted(column)} holds {len(used):,} different labels in {len(codes):,} rows"
        hint = (
            f"--label names a column of classes, at most {MOST_CLASSES:,}; sort a quantity into bands first"
        )
        raise BayescostError(message, hint=hint)
    spellings = labels.spellings()
    if merged := [spellings[code] for code in used if len(spellings[code]) > 1]:
        warn("; ".join(f"the labels {listed(texts, 5)} are read as one class" for texts in merged[:5]))
    if lone := [spellings[code][0] for code in used[sizes == 1]]:
        warn(f"only one row has the label {listed(lone)}, so little can be learnt of it; is it a typo?")
    classes, positions = labels.settle(used)
    return classes, Outcomes(positions[codes], examples.weights[examples.teaches], len(classes))


def _warn_of_leaks(features: Sequence[Feature], matrix: Floats, outcomes: Outcomes, warn: Warn) -> None:
    if copies := count_copies(matrix, outcomes.labels):
        warn(
            f"{copies:,} of {len(matrix):,} rows repeat another exactly; if they are copies, they "
            "flatter the held-out figures and make the model too sure: keep one of each, with a --weight"
        )
    leaks = [
        feature.name
        for feature, column in zip(features, matrix.T, strict=True)
        if gives_label_away(column, outcomes.labels, is_categorical=feature.categories is not None)
    ]
    if leaks:
        subject = listed(leaks) if len(leaks) == 1 else f"each of {listed(leaks)}"
        warn(
            f"{subject} gives the label away by itself; if it is known only after the outcome, "
            "it is a leak: pass it to --exclude"
        )
