"""From a batch to its posteriors: scores or features, then calibration, then priors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.amounts import Forecast
from bayescost_cli.costs.file import CostFile, Priors
from bayescost_cli.inputs.doubts import guarantee
from bayescost_cli.inputs.doubts.doubt import Trusted
from bayescost_cli.inputs.doubts.tails import Tails
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.options import ACTION, ScoreSearch
from bayescost_cli.inputs.scores.reader import ScoreReader
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.models.priors import Estimate
from bayescost_cli.rule.posteriors import ScoreKind, bayes, log, prior_shift
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.io.table import Table


@frozen
class RowPosteriors:
    posteriors: Floats  # (class, row), or (action, class, row) where the action changes them
    log_likelihoods: Floats | None = None  # of the scored classes; these two only for likelihoods
    log_evidence: Floats | None = None
    forecast: Forecast | None = None  # where the outcome is a number, what the posteriors are the chances of

    @staticmethod
    def of(forecast: Forecast) -> "RowPosteriors":
        chances = np.broadcast_to(forecast.chances, forecast.outcomes.shape)
        return RowPosteriors(chances if len(chances) > 1 else chances[0], forecast=forecast)

    @staticmethod
    def unknown(classes: int, rows: int, amounts: Floats | None) -> "RowPosteriors":
        """For an experiment, which needs no scores. Its labels are then the only amounts there are."""
        if amounts is None:
            return RowPosteriors(np.broadcast_to(np.nan, (classes, rows)))
        outcomes = np.nan_to_num(amounts, nan=1)[None, None]
        forecast = Forecast(outcomes, np.ones((1, 1)), has_spread=False).beside(amounts)
        return RowPosteriors(np.full(forecast.chances.shape, np.nan), forecast=forecast)


class Scorer(ABC):
    """Reads from each batch how likely each outcome is."""

    role: str  # of its columns
    positions: list[int]
    origin: list[str]  # as a guarantee records it
    other_way_round: str | None = None
    by_action: bool
    width: int  # how many posteriors a row has
    tails: Tails | None = None  # the check on decisions, where the scores are quantiles

    def inspect(self, table: Table, trusted: Trusted) -> set[int]:
        """Call this once the table is open. Gives the columns that must be read besides `positions`."""
        return set()

    @abstractmethod
    def read(self, rows: Rows, labels: Floats | None = None) -> RowPosteriors:
        """`labels` are given where they are amounts."""


def _score_readers(search: ScoreSearch) -> list[ScoreReader]:
    """Give one reader of the scored classes, or one for each action where the score flags hold `{action}`."""
    costs, options = search.costs, search.options
    if not options.by_action:
        return [ScoreReader(search, costs.scored_classes)]
    if options.kind.is_likelihood:
        message = f"scores with {ACTION} are posteriors, so they cannot be --scores {options.kind}"
        raise UsageError(message, hint="give probabilities or logits")
    if costs.priors.has_deploy:
        message = f"priors cannot shift scores with {ACTION}: each action has class shares of its own"
        raise BayescostError(message, costs.priors.place, "remove priors")
    readers = []
    for action in costs.actions:
        try:
            readers.append(ScoreReader(search, costs.scored_classes, action))
        except BayescostError as error:
            message = f"{error.message}, under the action {quoted(action)}"
            raise type(error)(message, error.place, error.hint) from None
    return readers


class PosteriorReader(Scorer):
    def __init__(self, search: ScoreSearch, stored: StoredModel | None) -> None:
        costs, options = search.costs, search.options
        self.role, self.width = "scores", len(costs.classes)
        self.converged: bool | None = None  # whether the estimate of the priors did
        self.has_likelihoods = stored is None and options.kind.is_likelihood
        self.by_action = options.by_action
        self.scored, self._class_count = costs.scored, len(costs.classes)
        self._ready: list[ScoreReader] = []  # where no prior or model comes between scores and posteriors
        self._log_scores: Callable[[Rows], Floats]
        if stored is None:
            self._ready = self.scores = _score_readers(search)
            self.positions = list(dict.fromkeys(c for each in self.scores for c in each.columns.positions))
            self._log_scores, self.other_way_round = self.scores[0].log_scores, self.scores[0].other_way_round
            self.origin, self.priors = [], _priors_in_force(costs, options.kind, search.warn)
        else:
            from bayescost_cli.inputs.model_scores import ModelScores

            model = ModelScores(search, stored)
            self.role, self.positions, self._log_scores = model.role, model.positions, model.log_scores
            self.scores, self.by_action = model.corrected, model.actions is not None
            self.origin = guarantee.of_model(stored.sha256)
            self.priors = replace(costs.priors, train=self._widened(model.priors))
        self.origin += [name for each in self.scores for name in each.origin]

    def inspect(self, table: Table, trusted: Trusted) -> set[int]:
        return {column for scores in self.scores for column in scores.inspect(table, trusted)}

    def adopt(self, estimate: Estimate) -> None:
        self.priors = replace(self.priors, deploy=estimate.shares)
        self.converged = estimate.converged

    def read(self, rows: Rows, labels: Floats | None = None) -> RowPosteriors:
        factors = log_factors(self.priors, self.scored)
        if self._ready and factors is None and not self.has_likelihoods:
            each = [self._widened(reader.probabilities(rows)) for reader in self._ready]
            return RowPosteriors(np.stack(each) if self.by_action else each[0])
        log_scores = self._log_scores(rows)
        if self.by_action:
            return RowPosteriors(np.stack([self._widened(bayes(each)[0]) for each in log_scores]))
        posteriors, log_evidence = bayes(log_scores, factors)
        rows.refuse(np.isnan(posteriors[0]), Fault("the row and the priors leave no class possible"))
        likelihoods = (log_scores, log_evidence) if self.has_likelihoods else ()
        return RowPosteriors(self._widened(posteriors), *likelihoods)

    def _widened(self, shares: Floats) -> Floats:
        """From the scored classes to all, with 0 for the others."""
        if len(shares) == self._class_count:
            return shares
        whole = np.zeros((self._class_count, *shares.shape[1:]))
        whole[self.scored] = shares
        return whole


def _priors_in_force(costs: CostFile, kind: ScoreKind, warn: Warn) -> Priors:
    """In the result, `train` is None for likelihoods."""
    priors = costs.priors
    if kind.is_likelihood:
        if not priors.has_deploy:
            hint = "add priors: {deploy: ...} with each class's share, or uniform, or estimate"
            raise BayescostError("likelihoods need priors.deploy", Place(costs.source), hint)
        return replace(priors, train=None)
    if priors.has_deploy and priors.train is None:
        hint = "add train: the class shares of the data that the scores were fitted on"
        raise BayescostError("priors.deploy needs priors.train", priors.place, hint)
    if priors.train is not None and not priors.has_deploy:
        warn(f"priors.train in {costs.source} has no effect without priors.deploy")
    return priors


def log_factors(priors: Priors, scored: list[int]) -> Floats | None:
    """What to add to each `scored` class's log score; None if the scores stand as they are."""
    if priors.deploy is None:
        return None
    deploy = priors.deploy[scored]
    return log(deploy) if priors.train is None else prior_shift(priors.train[scored], deploy)
