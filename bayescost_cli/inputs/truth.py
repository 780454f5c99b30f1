"""What is known of each row besides its scores: its label, its weight and the action that was taken."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import UsageError, Warn, choices, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.amounts import LABEL
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.amount_labels import AmountVocabulary, read_amounts
from bayescost_cli.inputs.formulas import FormulaReader
from bayescost_cli.inputs.label_file import LabelFile
from bayescost_cli.inputs.options import TruthOptions
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import Files


@frozen
class RowTruth:
    labels: Indices | None  # MISSING for an unlabelled row
    weights: Floats | None
    recorded: dict[str, Indices]  # the actions in a column, by its flag
    hidden: Mask | None  # rows whose action hid the outcome
    mature: Mask | None  # rows that are old enough to have a label
    propensities: Floats | None
    amounts: Floats | None  # where the outcome is a number; then a label says only whether there is one


@dataclass(eq=False)
class Truth:
    """The part that needs no header, so that a labels file is read only once."""

    options: TruthOptions
    classes: Vocabulary
    actions: Vocabulary
    observed: Collection[int] | None
    reading: ReadOptions
    costs: CostFile | None = None  # whose params the flags' formulas may use

    def __post_init__(self) -> None:
        options, classes = self.options, self.classes
        self.default = MISSING
        if options.label_default is not None:
            self.default = classes.code(options.label_default)
            if self.default < 0:
                message = f"--label-default {quoted(options.label_default)} is not a class"
                raise UsageError(message, hint=choices(options.label_default, classes.names, "classes"))
        self.file: LabelFile | None = None
        if options.labels and options.id is not None and options.label is not None:
            sources = [Files([path], self.reading.for_side_file()) for path in dict.fromkeys(options.labels)]
            self.file = LabelFile(sources, options.id, options.label, classes)

    @staticmethod
    def of_cost_file(options: TruthOptions, costs: CostFile, reading: ReadOptions) -> "Truth":
        classes = AmountVocabulary() if costs.is_number else Vocabulary(costs.classes, "classes")
        return Truth(options, classes, Vocabulary(costs.actions, "actions"), costs.observed, reading, costs)

    def warn_of_gaps(self, warn: Warn, labelled: Sequence[float], rows: int) -> None:
        """`labelled` counts the rows of each class, out of all `rows`."""
        if self.file:
            self.file.warn_of_unmatched(warn)
        present = [name for name, count in zip(self.classes.names, labelled, strict=False) if count]
        if len(present) == 1 and len(labelled) > 1:
            is_partial = sum(labelled) < rows and self.default == MISSING
            cure = "; if only such cases are listed, give the others a class with --label-default"
            warn(f"every label is {quoted(present[0])}" + (cure if is_partial else ""))
        elif rows and not any(labelled) and self.options.label is not None:
            warn("no row has a label")


class TruthReader:
    def __init__(self, header: Header, truth: Truth, compare: str | None = None) -> None:
        self._truth = truth
        options = truth.options
        # By their codes, the amounts of --labels and --label-default, if costs are to be put on them.
        self._coded = np.empty(0)
        if truth.costs and isinstance(truth.classes, AmountVocabulary):
            self._coded = truth.classes.amounts()
        truth.reading.refuse_unknown_columns(header, [options.label] if truth.file and options.label else [])
        label = None if truth.file else options.label
        names = {"label": label, "id": options.id, "weight": options.weight, "decided": options.decided}
        self.columns: dict[str, int] = {}
        for role, name in (*names.items(), ("compare", compare)):
            if name is not None:
                self.columns[role] = header.find(name, f"--{role}")
        self._formulas: dict[str, FormulaReader] = {}
        for role, text in (("mature", options.mature), ("propensity", options.propensity)):
            if text is not None:
                self._formulas[role] = FormulaReader(header, text, f"--{role}", truth.costs)
        self.roles = {role: [column] for role, column in self.columns.items()}
        self.roles |= {role: list(dict.fromkeys(f.columns.values())) for role, f in self._formulas.items()}

    @property
    def positions(self) -> set[int]:
        return {column for columns in self.roles.values() for column in columns}

    def read(self, rows: Rows) -> RowTruth:
        """Call this first: it leaves out the rows that were never decided."""
        truth, recorded = self._truth, {}
        if "decided" in self.columns:
            recorded["decided"] = truth.actions.read(rows, self.columns["decided"])
            rows.leave_out(recorded["decided"] == MISSING)
        amounts = self._amounts(rows)
        labels = self._labels(rows) if amounts is None else np.where(np.isnan(amounts), MISSING, LABEL)
        weights = self._weights(rows)
        if "compare" in self.columns:
            recorded["compare"] = truth.actions.read(rows, self.columns["compare"], may_be_missing=False)
        hidden = mature = None
        if labels is not None:
            hidden = self._hidden(labels, recorded)
            if truth.default != MISSING:
                labels[labels == MISSING] = truth.default
            if hidden is not None:
                labels[hidden] = MISSING
            if "mature" in self._formulas:
                mature = self._formulas["mature"].read(rows) != 0
                labels[~mature] = MISSING
            if amounts is not None:
                amounts = np.where(np.isnan(amounts), self._coded[truth.default], amounts)
                amounts, labels = np.where(labels < 0, np.nan, amounts), labels.clip(max=LABEL)
        return RowTruth(labels, weights, recorded, hidden, mature, self._propensities(rows), amounts)

    def _hidden(self, labels: Indices, recorded: Mapping[str, Indices]) -> Mask | None:
        """The decisions to compare with may be those that were taken, so a gap after them gets no default."""
        if self._truth.observed is None or not recorded:
            return None
        if "decided" in recorded:
            return ~np.isin(recorded["decided"], list(self._truth.observed))
        return ~np.isin(recorded["compare"], list(self._truth.observed)) & np.equal(labels, MISSING)

    def _propensities(self, rows: Rows) -> Floats | None:
        if "propensity" not in self._formulas:
            return None
        chances = self._formulas["propensity"].read(rows)
        hint = "a propensity is the chance of the action that the row got"
        rows.refuse(
            (chances <= 0) | (chances > 1),
            lambda _, row: Fault(f"the propensity is {chances[row]:g}, not above 0 and at most 1", hint),
        )
        return chances

    def _amounts(self, rows: Rows) -> Floats | None:
        """A column's amounts are given no codes, so that memory stays flat."""
        if not len(self._coded) or self._truth.options.label is None:
            return None
        if self._truth.file:
            return self._coded[self._labels(rows)]
        return read_amounts(rows, self.columns["label"])

    def _labels(self, rows: Rows) -> Indices | None:
        if self._truth.file:
            return self._truth.file.labels(rows, self.columns["id"])
        return self._truth.classes.read(rows, self.columns["label"]) if "label" in self.columns else None

    def _weights(self, rows: Rows) -> Floats | None:
        if "weight" not in self.columns:
            return None
        weights = rows.numbers(self.columns["weight"])
        rows.require((weights >= 0) & (weights < np.inf), self.columns["weight"], "a weight of 0 or more")
        return weights
