"""Reading a table of features and labels, and fitting the model."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from bayescost_cli.commands.fit.examples import Examples, Fitted, SideOutputs, read_examples
from bayescost_cli.commands.fit.feature_choice import choose_features
from bayescost_cli.commands.fit.feature_types import profile_columns
from bayescost_cli.commands.fit.fold_keys import FoldKeyReader
from bayescost_cli.commands.fit.held_out import HeldOutWriter, added_columns
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.labels import label_vocabulary, settle_amounts, settle_classes
from bayescost_cli.commands.fit.leaks import GroupFinder, count_copies, warn_of_leaks
from bayescost_cli.commands.fit.summary import summarize_effects, summarize_fit
from bayescost_cli.commands.fit.training_table import TrainingReader
from bayescost_cli.commands.fit.treatment import balance_actions, settle_treatments
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import UsageError, Warn, choices, quoted
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.amount_labels import AmountVocabulary
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.truth import Truth, TruthReader
from bayescost_cli.inputs.vocabulary import MISSING, OpenVocabulary
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fitting.folds import FoldKeys
from bayescost_cli.models.fitting.options import TruthKind
from bayescost_cli.models.fitting.sample import Amounts
from bayescost_cli.models.sketch import Sketch
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import Table, TableSource


class _Binding:
    """Finds the job's columns in a header, or refuses it."""

    def __init__(self, job: FitJob, truth: Truth, columns: list[str]) -> None:
        self._job, self._truth = job, truth
        self._header = header = Header(columns)
        label = job.truth.label or ""
        kept_columns(header, job.columns)
        if job.treatment is not None:
            column = header.find(job.treatment, "--treatment")
            if any(column in header.positions(name) for name in (label, *job.features.features)):
                message = "--treatment names the actions, which can be neither the label nor a feature"
                raise UsageError(message)
        reader = TruthReader(header, truth)
        self._fold_keys, roles = FoldKeyReader(header, job.group, job.time), dict(reader.columns)
        for column in reader.roles.get("propensity", []):
            if column in header.positions(job.truth.propensity or ""):  # and not a formula over features
                roles["propensity"] = column
        if roles.get("label") in self._fold_keys.columns:
            hint = "name what rows share, or their time"
            raise UsageError("--group and --time cannot name the label", hint=hint)
        if self._fold_keys.group_column is not None:
            roles["group"] = self._fold_keys.group_column
        self._choice = choose_features(header, job.features, roles, label)
        self._finder = GroupFinder(header.columns, self._choice) if job.group is None else None

    def read(self, table: Table, side: SideOutputs, listener: Listener) -> tuple[Examples, TrainingReader]:
        job, choice, fold_keys = self._job, self._choice, self._fold_keys
        undeclared = {c for c in (*({*choice.columns} - choice.categorical), fold_keys.time) if c is not None}
        profiles = profile_columns(table, sorted(undeclared), job.on_bad, job.fitting.check_size, listener)
        fold_keys.is_time_a_number = fold_keys.time is not None and profiles[fold_keys.time].is_mostly_numbers
        features = TrainingReader(self._header, choice, profiles, job.fitting.truth is TruthKind.NUMBER)

        def read(rows: Rows) -> None:
            features.read(rows)
            if self._finder:
                self._finder.read(rows)

        needed = [*choice.columns, *(self._finder.columns if self._finder else ())]
        return read_examples(table, self._truth, fold_keys, read, needed, job, side, listener), features

    def fold_keys(
        self, features: Sequence[Feature], matrix: Floats, labels: Indices, examples: Examples, warn: Warn
    ) -> FoldKeys:
        """Gives those of the flags, or else any plain groups. It also warns of leaks."""
        keys = examples.training_keys
        groups = self._finder and self._finder.find(features, matrix, labels, examples.is_training, warn)
        warn_of_leaks(features, matrix, labels, groups.numbers if groups else keys.groups, warn)
        if not groups or not groups.are_sure or keys.times is not None:
            return keys
        warn(
            f"{groups.reason}, so each such group stays in one fold, as for a model that is to decide "
            "for others; to judge it on later rows of the same ones, pass --time"
        )
        return FoldKeys(groups.numbers)


def fit(job: FitJob, source: TableSource, side: SideOutputs, listener: Listener) -> Fitted:
    warn, actions = listener.warn, OpenVocabulary("actions")
    labels = AmountVocabulary() if job.fitting.truth is TruthKind.NUMBER else label_vocabulary()
    observed = [actions.code(name) for name in job.observed] or None
    truth = Truth(replace(job.truth, decided=job.taken), labels, actions, observed, job.table.options)
    with source.open(lambda columns: _Binding(job, truth, columns)) as table:
        binding = _Binding(job, truth, table.layouts[0].columns)
        examples, reader = binding.read(table, side, listener)
        _check_observed(job.observed, actions)
        classes, outcomes = (
            (None, settle_amounts(labels, examples))
            if isinstance(labels, AmountVocabulary)
            else settle_classes(labels, examples, job, warn)
        )
        labelled = np.full(len(examples.labels), MISSING)
        labelled[examples.is_training] = outcomes.labels
        read = reader.assemble(labelled, warn)
        features, matrix = read.features, read.matrix
        if not examples.is_training.all():
            matrix = matrix[examples.is_training]
        fold_keys = binding.fold_keys(features, matrix, outcomes.labels, examples, warn)
        names: tuple[str, ...] = ()
        if job.treatment is not None:
            names, taken = settle_treatments(actions, examples, outcomes, job.treatment, warn)
            outcomes = balance_actions(taken, features, matrix, outcomes, fold_keys.groups, warn)
        writer = side.held_out and HeldOutWriter(
            table, side.held_out, job, added_columns(classes, names), outcomes
        )

        from bayescost_cli.models.fitting.amounts import fit_amounts  # these load scipy
        from bayescost_cli.models.fitting.effects import fit_effects
        from bayescost_cli.models.fitting.methods import fit_model

        seed, progress = job.fitting.seed, listener.progress
        if isinstance(outcomes, Amounts):
            result = fit_amounts(
                features, matrix, outcomes, seed, progress, fold_keys, means_only=bool(names)
            )
        else:
            result = fit_model(
                classes or (), features, matrix, outcomes, job.fitting, warn, progress, fold_keys
            )
        model, held_out, more = result.model, result.held_out, []
        if names:
            found = fit_effects(result, matrix, outcomes, names, taken, fold_keys, seed, progress)
            model, held_out = replace(model, effects=found.effects), found.held_out
            more = [summarize_effects(found, classes)]
        model = replace(model, sketch=Sketch.of(features, matrix, count_copies(matrix, outcomes.labels) > 0))
        if writer and held_out is not None:
            writer.write(model, read.matrix.__getitem__, examples, held_out, listener, result.judged)
    return Fitted(model, [summarize_fit(job, result, read, examples, outcomes, warn), *more], read.left_out)


def _check_observed(observed: Sequence[str], actions: OpenVocabulary) -> None:
    """An action may be absent from one table, but a misspelt one would hide the outcomes after it."""
    named = {actions.code(name) for name in observed}
    others = [name for code, name in enumerate(actions.names) if code not in named]
    for name in observed:
        if not actions.was_read(name) and get_close_matches(name, others):
            message = f"--observed names {quoted(name)}, which no row took"
            raise UsageError(message, hint=choices(name, others, "other actions"))
