"""Reading and checking the scores of a batch. Arrays are (class, row)."""

from collections.abc import Collection, Sequence

import numpy as np

from bayescost_cli.decision.arrays import Floats, Mask, any_of, total
from bayescost_cli.decision.posteriors import SUM_TOLERANCE, ScoreKind, bayes, log
from bayescost_cli.errors import UsageError, Warn, listed, quoted
from bayescost_cli.job.score_options import ACTION, ScoreOptions
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.score_columns import find_score_columns
from bayescost_cli.reading.watches import InMostRows
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.vectors import read_vectors


class ScoreReader:
    def __init__(
        self,
        header: Header,
        classes: Sequence[str],
        options: ScoreOptions,
        taken: Collection[int],
        warn: Warn,
    ) -> None:
        if options.by_action:  # a job that can use them has put each action in by now
            raise UsageError(f"a calibrator cannot correct scores with {ACTION}", hint="use them as they are")
        self.columns = find_score_columns(header, classes, options, taken)
        self.kind = options.kind
        self._classes = len(classes)
        self._is_lone = len(self.columns.by_class) == 1
        self._must_sum_to_one = self.kind is ScoreKind.PROBABILITY and not options.normalize
        if self.columns.strays and not self._must_sum_to_one:
            warn(f"ignoring {listed(self.columns.strays)}: named like the scores, but for no known class")

    def probabilities(self, rows: Rows) -> Floats:
        """Each row rescaled to sum to 1, with no prior applied."""
        if self.kind is not ScoreKind.PROBABILITY:
            return bayes(self.log_scores(rows))[0]
        scores = self._read(rows)
        sums = total(scores)
        if self._must_sum_to_one:
            rows.refuse(np.abs(sums - 1) > SUM_TOLERANCE, lambda _, row: self._wrong_sum(sums[row]))
        else:
            rows.refuse(sums == 0, lambda _, row: _IMPOSSIBLE)
            rows.refuse(sums == np.inf, lambda _, row: Fault("the scores are too large to add up"))
        scores /= sums
        return scores

    def log_scores(self, rows: Rows) -> Floats:
        """Log-likelihoods, or log posteriors up to a constant per row."""
        if self.kind is ScoreKind.PROBABILITY:
            return log(self.probabilities(rows))
        scores = self._read(rows) if self.kind.is_log else log(self._read(rows))
        rows.refuse(scores.max(axis=0) == -np.inf, lambda _, row: _IMPOSSIBLE)
        if self.kind.is_log and not self._is_lone:
            are_shares = (np.abs(total(scores) - 1) <= SUM_TOLERANCE) & ~any_of(scores < 0)
            watch = InMostRows(f"the {self.kind}s sum to 1, as if they were probabilities")
            rows.sightings[watch] = int(np.count_nonzero(are_shares))
        return scores

    def log_posteriors(self, rows: Rows) -> Floats:
        """With no prior applied: what a calibrator corrects."""
        scores = self.log_scores(rows)
        return scores - bayes(scores)[1]

    def _read(self, rows: Rows) -> Floats:
        if (vector := self.columns.vector) is not None:
            scores = read_vectors(rows.batch, vector, self._classes)
            problem = f"is not a list with a {self.kind} for each of the {self._classes} classes"
            rows.refuse(
                any_of(~self._valid(scores)),
                lambda rows, row: Fault(f"{quoted(rows.cell(vector, row))} {problem}", column=vector),
            )
            return scores
        scores = np.empty((self._classes, rows.size))
        for index, column in self.columns.by_class.items():
            scores[index] = rows.numbers(column)
            if self._is_lone:
                scores[1 - index] = 0 if self.kind.is_log else 1 - scores[index]
        if not (valid := self._valid(scores)).all():
            for index, column in self.columns.by_class.items():
                self._refuse_cells(rows, any_of(~valid) if self._is_lone else ~valid[index], column)
        return scores

    def _valid(self, scores: Floats) -> Mask:
        return scores < np.inf if self.kind.is_log else (scores >= 0) & (scores < np.inf)

    def _refuse_cells(self, rows: Rows, invalid: Mask, column: int) -> None:
        def why(rows: Rows, row: int) -> Fault:
            fault = rows.unreadable(column, row, f"a {self.kind}")
            if not np.isfinite(rows.numbers(column)[row]):
                return fault
            flag = "log-likelihood" if self.kind.is_likelihood else "logit"
            return fault._replace(hint=f"fix the cell, pass --scores {flag} if the scores are logarithms")

        rows.refuse(invalid, why)

    def _wrong_sum(self, found: float) -> Fault:
        hint = "pass --normalize to rescale every row, --scores if these are not probabilities"
        if self.columns.strays:
            hint = f"add the class of {listed(self.columns.strays)} to the cost file if it has one, {hint}"
        return Fault(f"the probabilities sum to {found:.6g}, not 1", hint)


_IMPOSSIBLE = Fault("the scores leave no class possible")
