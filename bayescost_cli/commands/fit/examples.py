"""Reading a whole table to learn from it: the part that `fit` and `calibrate` share."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from bayescost_cli.commands.fit.fold_keys import FoldKeyReader
from bayescost_cli.commands.fit.job import LearningJob
from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import BayescostError, Place, Warn, counted, listed, quoted, shell_word
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.bad_rows import BadRows
from bayescost_cli.inputs.output_columns import earlier_decisions
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.inputs.truth import Truth, TruthReader
from bayescost_cli.inputs.vocabulary import MISSING, OpenVocabulary
from bayescost_cli.models.fitting.folds import FoldKeys
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Predictor
from bayescost_cli.report.document import Section
from bayescost_cli.tables.cells.numbers import dots_among_numbers
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.table import Table

_NEVER_CAPPED = 20
_DEVIATIONS = 4
_NEGLIGIBLE_SHARE = 0.05


@frozen
class SideOutputs:
    """What is wanted besides the model."""

    held_out: Destination | None = None
    rejects: Destination | None = None


@frozen
class Fitted:
    model: Predictor
    summary: list[Section]
    left_out: Sequence[tuple[str, str]] = ()  # the columns that were not used as features, and why


@frozen(eq=False)
class Examples:
    """Each array has an entry for every row of the input."""

    labels: Indices  # MISSING where there is nothing to learn from the row
    weights: Floats
    is_good: Mask
    is_bad: Mask  # a row that was never decided is neither
    fold_keys: FoldKeys
    actions: Indices  # MISSING where none is known

    @property
    def is_training(self) -> Mask:
        return np.not_equal(self.labels, MISSING)

    @property
    def training_keys(self) -> FoldKeys:
        return self.fold_keys.select(self.is_training)

    def outcomes(self, classes: int, rows: Mask) -> Outcomes:
        return Outcomes(self.labels[rows], self.weights[rows], classes).counting_rows()

    def among(self, classes: Sequence[int]) -> "Examples":
        """Labels become positions among these classes, and a row of another is not learnt from."""
        is_kept = np.isin(self.labels, classes)
        return replace(self, labels=np.where(is_kept, np.searchsorted(classes, self.labels), MISSING))


def read_examples(
    table: Table,
    truth: Truth,
    fold_keys: FoldKeyReader,
    read: Callable[[Rows], None],
    needed: Collection[int],
    job: LearningJob,
    side: SideOutputs,
    listener: Listener,
) -> Examples:
    """`read` keeps what else the job wants of each batch, from the `needed` columns."""
    by_action = job.actions_change_outcome
    header = Header(table.layouts[0].columns)
    reader, bad_rows = TruthReader(header, truth), BadRows(job.on_bad, table, side.rejects)
    needed, facts = {*needed, *fold_keys.columns, *reader.positions}, []
    again, id = side.held_out is not None, reader.columns.get("id")
    for rows in Scan(table, listener, "Reading", needed, again, bad_rows, trusted=job.trust, id=id):
        with np.errstate(all="ignore"):  # a bad row is NaN until it has been screened out
            known = reader.read(rows)
            read(rows)
            fold_keys.read(rows)
        decided = known.recorded.get("decided")
        given = known.labels, known.weights, decided, known.propensities, rows.good, rows.bad
        pairs = zip(given, (MISSING, 1.0, MISSING, 1.0, True, False), strict=True)
        facts.append([np.full(rows.size, default) if each is None else each for each, default in pairs])
    place = Place(table.layouts[0].file)
    if not facts:
        raise BayescostError("there are no rows to learn from", place)
    labels, weights, decided, propensities, is_good, is_bad = map(np.concatenate, zip(*facts, strict=True))
    if isinstance(truth.classes, OpenVocabulary):  # only now is it known whether the labels are numbers
        gaps = [truth.classes.code(name) for name in dots_among_numbers(truth.classes.names)]
        labels[np.isin(labels, gaps)] = truth.default
    labels[~is_good] = MISSING
    _warn_of_hidden_outcomes(header, truth, decided[is_good], labels[is_good], by_action, listener.warn)
    labels[weights == 0] = MISSING
    if truth.file:
        truth.file.warn_of_unmatched(listener.warn)
    examples = Examples(labels, weights, is_good, is_bad, fold_keys.finish(), decided)
    _require_two_classes(examples, truth, place)
    if truth.options.propensity is not None:
        log = propensities[is_good], decided[is_good], examples.is_training[is_good]
        weights[is_good] *= _propensity_factors(*log, truth, by_action, listener.warn)
    return examples


def _require_two_classes(examples: Examples, truth: Truth, place: Place) -> None:
    present = np.unique(examples.labels[examples.is_training])
    if len(present) >= 2:
        return
    found, hint = "no row has a label", None
    if len(present):
        found = f"every label is {quoted(truth.classes.names[present[0]])}"
        if truth.default == MISSING and not examples.is_training.all():
            hint = "if only such cases are listed, give the others a label with --label-default"
    if (examples.weights == 0).any():
        found += " once those with a weight of 0 are set aside"
    raise BayescostError(f"a model needs two {truth.classes.plural} or more, but {found}", place, hint)


def _warn_of_hidden_outcomes(
    header: Header, truth: Truth, decided: Indices, labels: Indices, by_action: bool, warn: Warn
) -> None:
    has_default = truth.default != MISSING
    if truth.options.decided is None:
        if (has_default or truth.observed is not None) and (found := earlier_decisions(header)):
            cure = f"to leave those rows out, pass --decided {shell_word(header.columns[found[0]].strip())}"
            warn(f"every label is believed, also where an earlier decision hid the outcome; {cure}")
        return
    if truth.observed is None and has_default and not by_action:
        cure = "name the actions that hide nothing under observed (for fit, --observed)"
        warn(f"--label-default also labels any row whose action hid the outcome; {cure}")
    blind = np.setdiff1d(decided, decided[labels != MISSING])
    if blind.size and (by_action or truth.options.propensity is None):
        actions = listed(truth.actions.names[action] for action in blind)
        rows = counted(int(np.isin(decided, blind).sum()), "row")
        warn(f"the labels are biased: none is known after {actions} ({rows}), so the model guesses there")


def _propensity_factors(
    propensities: Floats, actions: Indices, is_training: Mask, truth: Truth, by_action: bool, warn: Warn
) -> Floats:
    """A row that was unlikely to get its action stands for those that did not. All rows here were decided.

    The factors average 1; `by_action`, within each action, so that a plain 90 to 10 split changes no weight.
    """
    factors = np.ones(len(is_training))
    if not by_action and is_training.all():  # nothing is hidden, so weights would only add noise
        return factors
    for action in np.unique(actions[is_training]).tolist():
        _check_count(1 / propensities[actions == action], len(actions), truth.actions.names[action], warn)
    kinds = np.unique(actions[is_training] * by_action, return_inverse=True)[1]
    factors[is_training] = inverse_weights(propensities[is_training], kinds, len(actions))
    return factors


def inverse_weights(chances: Floats, kinds: Indices, rows: int) -> Floats:
    """They average 1 in each kind of row. A cap trades a little bias for much less noise (Ionides, 2008)."""
    sizes = np.bincount(kinds)
    found = np.minimum(1 / chances, np.maximum(rows / np.sqrt(sizes), _NEVER_CAPPED)[kinds])
    return np.asarray(np.round(found / (np.bincount(kinds, found) / sizes)[kinds], 12))


def _check_count(found: Floats, rows: int, action: str, warn: Warn) -> None:
    share = found.sum() / rows
    chance = _DEVIATIONS * np.sqrt(found @ (found - 1) / share) / rows
    if abs(share - 1) > max(chance, _NEGLIGIBLE_SHARE):
        cause = "too small" if share > 1 else "too large, or some rows could never get it"
        stand = f"the rows that got {quoted(action)} stand for {percent(share)} of all"
        warn(f"by their propensities, {stand}: those are {cause}")
