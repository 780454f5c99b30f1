"""All that `fit` reads of a table before any model is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bayescost_cli.commands.fit.examples import Examples, SideOutputs, read_examples
from bayescost_cli.commands.fit.feature_choice import FeatureChoice, choose_features
from bayescost_cli.commands.fit.feature_types import survey
from bayescost_cli.commands.fit.flattery import Flattery, UnusedColumns
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.labels import label_vocabulary, settle_classes
from bayescost_cli.commands.fit.ties import TieReader
from bayescost_cli.commands.fit.training_table import TrainingReader, TrainingTable
from bayescost_cli.commands.fit.treatment import Treatments, check_design, settle_treatments
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import UsageError, Warn, choices, quoted
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.output_columns import kept_columns
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.truth import Truth, TruthReader
from bayescost_cli.inputs.vocabulary import OpenVocabulary
from bayescost_cli.models.fitting.folds import Ties
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import Table


@dataclass(frozen=True, eq=False)
class Lesson:
    classes: tuple[str, ...]
    examples: Examples  # of every row
    table: TrainingTable  # the same
    outcomes: Outcomes  # of the rows that teach, as are the properties
    may_be_immature: bool
    treatments: Treatments | None = None

    @cached_property
    def matrix(self) -> Floats:
        teaches = self.examples.teaches
        return self.table.matrix if teaches.all() else self.table.matrix[teaches]

    @property
    def ties(self) -> Ties:
        return self.examples.ties.select(self.examples.teaches)


class LessonReader:
    def __init__(self, job: FitJob, side: SideOutputs) -> None:
        self._job, self._side = job, side
        self._labels, self._actions = label_vocabulary(), OpenVocabulary("actions")
        observed = [self._actions.code(name) for name in job.observed] or None
        self._truth = Truth(
            replace(job.truth, decided=job.taken), self._labels, self._actions, observed, job.reading
        )

    def bind(self, columns: list[str]) -> tuple[Header, FeatureChoice, TieReader]:
        """Refuses a header that lacks what the job needs."""
        job, header = self._job, Header(columns)
        kept_columns(header, self._side.columns)
        if job.treatment is not None:
            self._check_treatment(header, header.find(job.treatment, "--treatment"))
        truth = TruthReader(header, self._truth)
        ties, roles = TieReader(header, job.group, job.time), dict(truth.columns)
        for column in truth.roles.get("propensity", []):
            if column in header.matches(job.truth.propensity or ""):  # and not a formula over features
                roles["propensity"] = column
        if roles.get("label") in ties.columns:
            raise UsageError(
                "--group and --time cannot name the label", hint="name what rows share, or their time"
            )
        if ties.group_column is not None:
            roles["group"] = ties.group_column
        return header, choose_features(header, job.features, roles, job.truth.label or ""), ties

    def _check_treatment(self, header: Header, column: int) -> None:
        job = self._job
        if any(column in header.matches(name) for name in (job.truth.label or "", *job.features.features)):
            raise UsageError("--treatment names the actions, which can be neither the label nor a feature")

    def read(self, table: Table, listener: Listener) -> Lesson:
        job, warn = self._job, listener.warn
        header, choice, ties = self.bind(table.layouts[0].columns)
        undeclared = {c for c in (*({*choice.columns} - choice.categorical), ties.time) if c is not None}
        censuses = survey(table, sorted(undeclared), job.on_bad, job.recipe.check_size, listener)
        ties.is_time_a_number = ties.time is not None and censuses[ties.time].is_mostly_numbers
        features = TrainingReader(header, choice, censuses)
        unused = UnusedColumns(header.columns, choice.unused if job.group is None else [])

        def read(rows: Rows) -> dict[int, Floats]:
            unused.read(rows)
            return features.read(rows)

        needed = [*choice.columns, *unused.columns]
        examples, parts = read_examples(
            table,
            self._truth,
            ties,
            read,
            needed,
            job.on_bad,
            self._side,
            listener,
            job.treatment is not None,
        )
        _check_observed(job.observed, self._actions, warn)
        classes, outcomes = settle_classes(self._labels, examples, job.truth.label or "", warn)
        lesson = Lesson(
            classes, examples, features.assemble(parts, examples.labels, warn), outcomes, job.may_be_immature
        )
        flattery = Flattery(lesson.table.features, lesson.matrix, outcomes.labels, warn)
        groups = lesson.ties.groups
        flattery.find_leaks(
            flattery.find_groups(unused.codes(examples.teaches)) if groups is None else groups
        )
        if job.treatment is None:
            return lesson
        treatments = settle_treatments(self._actions, examples, outcomes, job.treatment, warn)
        check_design(treatments, lesson.table.features, lesson.matrix, outcomes, groups, warn)
        return replace(lesson, treatments=treatments)


def _check_observed(observed: Sequence[str], actions: OpenVocabulary, warn: Warn) -> None:
    taken = [name for name in actions.names if actions.was_read(name)]
    for name in observed:
        if not actions.was_read(name):
            warn(f"--observed names {quoted(name)}, which no row took; {choices(name, taken, 'actions')}")
