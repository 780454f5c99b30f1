"""Reading and checking the scores of a batch. Arrays are (class, row)."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, any_of, has_any, total
from bayescost_cli.core.errors import UsageError, listed, quoted_cell, shell_word
from bayescost_cli.inputs.doubts.doubt import Trusted
from bayescost_cli.inputs.doubts.scores import SharesAsLogarithms
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.columns import find_score_columns
from bayescost_cli.inputs.scores.cross_checks import CrossChecks
from bayescost_cli.inputs.scores.hints import scale_hint
from bayescost_cli.inputs.scores.options import ACTION, ScoreSearch
from bayescost_cli.inputs.scores.vectors import ScoreCells
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, ScoreKind, bayes, log
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.io.table import Table

_IMPOSSIBLE = Fault("the scores leave no class possible")

_Cure = Callable[[], str | None]
"""The hint for a batch's scores, worked out only if a row is refused."""


class ScoreReader:
    def __init__(self, search: ScoreSearch, classes: Sequence[str], action: str | None = None) -> None:
        header, options = search.header, search.options
        if options.forecast is not None or options.kind.is_forecast:
            flag = "--forecast" if options.forecast is not None else f"--scores {options.kind}"
            hint = "it needs a cost file with truth: number; the scores of classes go by --prob"
            raise UsageError(f"{flag} is for an outcome that is a number", hint=hint)
        options = options if action is None else options.for_action(action)
        if options.by_action:
            raise UsageError(f"a calibrator cannot correct scores with {ACTION}", hint="use them as they are")
        self.columns = find_score_columns(header, classes, options, search.taken)
        self.kind = options.kind
        self.options = options
        self._names = [header.columns[column] for column in self.columns.positions]
        self._classes = Vocabulary(classes, "classes")
        self._is_lone = len(self.columns.by_class) == 1
        self._cross_checks = CrossChecks(search, self._classes, self.columns)
        if self.columns.strays and not options.must_sum_to_one:
            strays = listed(self.columns.strays)
            search.warn(f"ignoring {strays}: named like the scores, but for no scored class")

    @property
    def origin(self) -> list[str]:
        """Say where the scores come from, as `--prob` or `--prob-vector` would."""
        named = zip(self.columns.by_class, self._names, strict=False)
        return [f"{self._classes.names[index]}={name}" for index, name in named] or self._names[:1]

    @property
    def other_way_round(self) -> str | None:
        """Give the flag that takes a lone score for the other class's."""
        if not self._is_lone:
            return None
        other = self._classes.names[1 - next(iter(self.columns.by_class))]
        return f"--prob {shell_word(f'{other}={self._names[0]}')}"

    def inspect(self, table: Table, trusted: Trusted) -> set[int]:
        """Check what each input says of itself, before any output. Gives the other columns to be read."""
        return self._cross_checks.inspect(table, trusted)

    def probabilities(self, rows: Rows) -> Floats:
        """Each row rescaled to sum to 1, with no prior applied."""
        if self.kind is not ScoreKind.PROBABILITY:
            return bayes(self.log_scores(rows))[0]
        scores, cure = self._read(rows)
        sums = total(scores)
        if self.options.must_sum_to_one:
            rows.refuse(np.abs(sums - 1) > SUM_TOLERANCE, lambda _, row: self._wrong_sum(sums[row], cure()))
        else:
            rows.refuse(sums == 0, _IMPOSSIBLE)
            rows.refuse(sums == np.inf, Fault("the scores are too large to add up"))
        return scores / sums

    def log_scores(self, rows: Rows) -> Floats:
        """Log-likelihoods, or log posteriors up to a constant per row."""
        if self.kind is ScoreKind.PROBABILITY:
            return log(self.probabilities(rows))
        scores = self._read(rows)[0]
        scores = scores if self.kind.is_log else log(scores)
        rows.refuse(scores.max(axis=0) == -np.inf, _IMPOSSIBLE)
        if self.kind.is_log and not self._is_lone:
            are_shares = (np.abs(total(scores) - 1) <= SUM_TOLERANCE) & ~any_of(scores < 0)
            rows.show(SharesAsLogarithms(tuple(self._names), self.kind), are_shares)
        return scores

    def log_posteriors(self, rows: Rows) -> Floats:
        """With no prior applied: what a calibrator corrects."""
        scores = self.log_scores(rows)
        return scores - bayes(scores)[1]

    def _read(self, rows: Rows) -> tuple[Floats, _Cure]:
        vector = self.columns.vector
        scores, cure = self._read_columns(rows) if vector is None else self._read_cells(rows, vector)
        self._cross_checks.show(rows, scores)
        return scores, cure

    def _read_columns(self, rows: Rows) -> tuple[Floats, _Cure]:
        scores = np.empty((len(self._classes.names), rows.size))
        by_class = self.columns.by_class
        for index, column in by_class.items():
            scores[index] = rows.numbers(column)
            if self._is_lone:
                scores[1 - index] = 0 if self.kind.is_log else self._rest(scores[index])
        cure = cache(lambda: scale_hint(scores[list(by_class)], self._names, self.kind))
        if has_any(~(valid := self._valid(scores))):
            for index, column in by_class.items():
                invalid = any_of(~valid) if self._is_lone else ~valid[index]
                rows.refuse(invalid, partial(self._not_a_score, column, cure))
        return scores, cure

    def _read_cells(self, rows: Rows, column: int) -> tuple[Floats, _Cure]:
        cells = ScoreCells(rows, self._classes, column, self.columns.classes)
        scores, count = cells.scores, len(cells.scores)
        unlisted = count - cells.listed.sum(axis=0)
        cure = cache(lambda: scale_hint(scores[:, unlisted == 0], self._names, self.kind))

        def unreadable(rows: Rows, row: int) -> Fault:
            text = quoted_cell(rows.cell(column, row))
            if unlisted[row] < count:
                hint = cure() if (scores[:, row] < 0).any() else None
            else:
                is_number = self.columns.classes is None and not np.isnan(rows.numbers(column)[row])
                hint = "name the column that holds its class with --prob-classes" if is_number else None
            return Fault(f"{text} does not give a {self.kind} for each of the {count} classes", hint, column)

        rows.refuse((unlisted == count) | any_of(~self._valid(scores)), unreadable)
        if unlisted.any():
            self._share_the_rest(rows, cells, unlisted, column)
        self._cross_checks.show_vectors(rows, cells)
        return scores, cure

    def _share_the_rest(self, rows: Rows, cells: ScoreCells, unlisted: Indices, column: int) -> None:
        """What is left of 1 goes evenly to the classes that a row does not list."""
        sums = total(cells.scores)
        if self.kind is not ScoreKind.PROBABILITY:
            message = f"only probabilities may leave out classes, and these are {self.kind}s"
            refused = unlisted > 0
        else:
            message = "the scores leave out a class, but are no probabilities: they sum to more than 1"
            refused = (unlisted > 0) & (sums > 1 + SUM_TOLERANCE)
        rows.refuse(refused, Fault(message, "give probabilities, or a score for every class", column))
        np.copyto(cells.scores, np.maximum(1 - sums, 0) / np.maximum(unlisted, 1), where=~cells.listed)

    def _rest(self, lone: Floats) -> Floats:
        """The other class's probability. A lone one may pass 1 by as much as a sum may."""
        rest = 1 - lone
        if self.options.must_sum_to_one and has_any(is_over := rest < 0):
            rest[is_over & (rest >= -SUM_TOLERANCE)] = 0
        return rest

    def _valid(self, scores: Floats) -> Mask:
        return scores < np.inf if self.kind.is_log else (scores >= 0) & (scores < np.inf)

    def _not_a_score(self, column: int, cure: _Cure, rows: Rows, row: int) -> Fault:
        fault = rows.unreadable(column, row, f"a {self.kind}")
        return fault._replace(hint=cure()) if np.isfinite(rows.numbers(column)[row]) else fault

    def _wrong_sum(self, found: float, cure: str | None) -> Fault:
        if cure is None:
            strays = self.columns.strays
            lacking = f"the class of {listed(strays)}, if it has one" if strays else "any class that it lacks"
            cure = f"add to the cost file {lacking}; pass --normalize if the scores are votes or weights"
        return Fault(f"the probabilities sum to {found:.6g}, not 1", cure)
