"""Reading a table of features and labels, and fitting the model."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from bayescost_cli.commands.fit.examples import Examples, Fitted, SideOutputs, read_examples
from bayescost_cli.commands.fit.feature_choice import choose_features
from bayescost_cli.commands.fit.feature_types import profile_columns
from bayescost_cli.commands.fit.fold_keys import FoldKeyReader
from bayescost_cli.commands.fit.held_out import HeldOutWriter
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.labels import label_vocabulary, settle_labels
from bayescost_cli.commands.fit.leaks import GroupFinder, count_copies, warn_of_leaks
from bayescost_cli.commands.fit.summary import summarize
from bayescost_cli.commands.fit.training_table import TrainingReader
from bayescost_cli.commands.fit.treatment import balance_actions, settle_treatments
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import UsageError, Warn, choices, quoted
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.amount_labels import AmountVocabulary
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.truth import Truth, TruthReader
from bayescost_cli.inputs.vocabulary import OpenVocabulary
from bayescost_cli.models.features import Feature, names_periods
from bayescost_cli.models.fitting.folds import FoldKeys
from bayescost_cli.models.fitting.options import TruthKind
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
                raise UsageError("--treatment can name neither the label nor a feature")
        reader = TruthReader(header, truth)
        self._fold_keys, roles = FoldKeyReader(header, job.group, job.time), dict(reader.columns)
        for column in reader.roles.get("propensity", []):
            if column in header.positions(job.truth.propensity or ""):  # and not a formula over features
                roles["propensity"] = column
        if roles.get("label") in self._fold_keys.columns:
            raise UsageError("--group and --time cannot name the label")
        if self._fold_keys.group_column is not None:
            roles["group"] = self._fold_keys.group_column
        self._choice = choose_features(header, job.features, roles, label)
        self._finder = GroupFinder(header.columns, self._choice) if job.group is None else None

    def read(self, table: Table, side: SideOutputs, listener: Listener) -> tuple[Examples, TrainingReader]:
        job, choice, fold_keys = self._job, self._choice, self._fold_keys
        undeclared = {c for c in (*({*choice.columns} - choice.categorical), fold_keys.time) if c is not None}
        profiles = profile_columns(table, sorted(undeclared), job.on_bad, listener)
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
        keys, finder = examples.training_keys, self._finder
        if self._job.fitting.truth is TruthKind.NUMBER and any(f.span or names_periods(f) for f in features):
            finder = None  # over time, the same shops and products come again, and each is to be learnt
        groups = finder and finder.find(features, matrix, labels, examples.is_training, warn)
        warn_of_leaks(features, matrix, labels, groups.numbers if groups else keys.groups, warn)
        if not groups or not groups.are_sure or keys.times is not None:
            return keys
        warn(f"{groups.reason}, so they are held out together; if the same ones come again, pass --time")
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
        classes, outcomes = settle_labels(labels, examples, job, warn)
        read = reader.assemble(examples.is_training, outcomes.labels, warn)
        features = read.features
        matrix = read.matrix if examples.is_training.all() else read.matrix[examples.is_training]
        keys, treatment = binding.fold_keys(features, matrix, outcomes.labels, examples, warn), None
        if job.treatment is not None:
            treatment = settle_treatments(actions, examples, outcomes, job.treatment, warn)
            outcomes = balance_actions(treatment[1], features, matrix, outcomes, keys.groups, listener)
        names = treatment[0] if treatment else ()
        writer = side.held_out and HeldOutWriter(table, side.held_out, job, classes, names)

        from bayescost_cli.models.fitting.learning import learn  # it loads scipy

        found = learn(features, matrix, outcomes, keys, job.fitting, listener, treatment)
        sketch = Sketch.of(features, matrix, count_copies(matrix, outcomes.labels) > 0)
        model = replace(found.model, classes=classes or found.model.classes, sketch=sketch)
        if writer:
            writer.write(model, read.matrix.__getitem__, examples, found.held_out, found.judged)
    summary = summarize(job, replace(found, model=model), read, examples, outcomes, warn)
    return Fitted(model, summary, read.left_out)


def _check_observed(observed: Sequence[str], actions: OpenVocabulary) -> None:
    """An action may be absent from one table, but a misspelt one would hide the outcomes after it."""
    named = {actions.code(name) for name in observed}
    others = [name for code, name in enumerate(actions.names) if code not in named]
    for name in observed:
        if not actions.was_read(name) and get_close_matches(name, others):
            message = f"--observed names {quoted(name)}, which no row took"
            raise UsageError(message, hint=choices(name, others, "other actions"))
