"""What is known of each row besides its scores: its label, its weight and the action that was taken."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.costs.file import CostFile
from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.errors import UsageError, Warn, choices, quoted
from bayescost_cli.job.options import TruthOptions
from bayescost_cli.reading.label_file import LabelFile
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.options import ReadOptions
from bayescost_cli.tables.table import Files


@dataclass(frozen=True)
class RowFacts:
    labels: Indices | None  # MISSING for an unlabelled row
    weights: Floats | None
    recorded: dict[str, Indices]  # the actions in a column, by its flag
    hidden: Mask | None  # rows whose action hid the outcome


class Truth:
    """The part that needs no header, so that a labels file is read only once."""

    def __init__(
        self,
        options: TruthOptions,
        classes: Vocabulary,
        actions: Vocabulary,
        observed: Collection[int] | None,
        reading: ReadOptions,
    ) -> None:
        self.options = options
        self.classes = classes
        self.actions = actions
        self.observed = observed
        self.default = MISSING
        if options.label_default is not None:
            self.default = classes.code(options.label_default)
            if self.default < 0:
                message = f"--label-default {quoted(options.label_default)} is not a class"
                raise UsageError(message, hint=choices(options.label_default, classes.names, "classes"))
        self.file: LabelFile | None = None
        if options.labels is not None and options.id is not None and options.label is not None:
            source = Files([options.labels], ReadOptions(encoding=reading.encoding))
            self.file = LabelFile(source, options.id, options.label, classes)

    @staticmethod
    def of_cost_file(options: TruthOptions, costs: CostFile, reading: ReadOptions) -> "Truth":
        classes, actions = Vocabulary(costs.classes, "classes"), Vocabulary(costs.actions, "actions")
        return Truth(options, classes, actions, costs.observed, reading)

    def warn_of_gaps(self, warn: Warn, labelled: Sequence[float], rows: int) -> None:
        """`labelled` counts the rows of each class, out of all `rows`."""
        if self.file:
            self.file.warn_of_unmatched(warn)
        present = [name for name, count in zip(self.classes.names, labelled, strict=True) if count]
        if len(present) == 1:
            is_partial = sum(labelled) < rows and self.default == MISSING
            cure = "; if only such cases are listed, give the others a class with --label-default"
            warn(f"every label is {quoted(present[0])}" + (cure if is_partial else ""))
        elif rows and not present and self.options.label is not None:
            warn("no row has a label")


class TruthReader:
    def __init__(self, header: Header, truth: Truth, compare: str | None = None) -> None:
        self._truth = truth
        options = truth.options
        wanted = {
            "label": None if truth.file else options.label,
            "id": options.id,
            "weight": options.weight,
            "decided": options.decided,
            "compare": compare,
        }
        self.columns = {
            role: header.find(name, f"--{role}") for role, name in wanted.items() if name is not None
        }

    def read(self, rows: Rows) -> RowFacts:
        """Call this first: it leaves out the rows that were never decided."""
        truth, recorded, hidden = self._truth, {}, None
        if "decided" in self.columns:
            recorded["decided"] = truth.actions.read(rows, self.columns["decided"])
            rows.leave_out(recorded["decided"] == MISSING)
        labels = self._labels(rows)
        if labels is not None and "decided" in recorded and truth.observed is not None:
            hidden = ~np.isin(recorded["decided"], list(truth.observed))
            labels[hidden] = MISSING
        weights = self._weights(rows)
        if "compare" in self.columns:
            recorded["compare"] = truth.actions.read(rows, self.columns["compare"], may_be_missing=False)
        return RowFacts(labels, weights, recorded, hidden)

    def _labels(self, rows: Rows) -> Indices | None:
        truth = self._truth
        if truth.file:
            labels = truth.file.labels(rows, self.columns["id"])
        elif "label" in self.columns:
            labels = truth.classes.read(rows, self.columns["label"])
        else:
            return None
        if truth.default != MISSING:
            labels[labels == MISSING] = truth.default
        return labels

    def _weights(self, rows: Rows) -> Floats | None:
        if "weight" not in self.columns:
            return None
        weights = rows.numbers(self.columns["weight"])
        rows.require((weights >= 0) & (weights < np.inf), self.columns["weight"], "a weight of 0 or more")
        return weights
