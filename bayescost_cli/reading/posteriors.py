"""From a batch to its posteriors: scores or features, then calibration, then priors."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from bayescost_cli.costs.file import CostFile
from bayescost_cli.decision.arrays import Floats
from bayescost_cli.decision.estimation import Estimate
from bayescost_cli.decision.posteriors import ScoreKind, bayes
from bayescost_cli.errors import Warn
from bayescost_cli.job.score_options import ScoreOptions
from bayescost_cli.reading.priors import log_factors, priors_in_force
from bayescost_cli.reading.rows import Rows
from bayescost_cli.reading.scores import ScoreReader
from bayescost_cli.reading.stored_model import StoredModel
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Header


@dataclass(frozen=True)
class Beliefs:
    posteriors: Floats  # (class, row)
    log_likelihoods: Floats | None = None  # these two only where the scores are likelihoods
    log_evidence: Floats | None = None


class PosteriorReader:
    def __init__(
        self,
        header: Header,
        costs: CostFile,
        options: ScoreOptions,
        stored: StoredModel | None,
        taken: Collection[int],
        warn: Warn,
    ) -> None:
        self.role = "scores"
        self.converged: bool | None = None  # whether the estimate of the priors did
        self.has_likelihoods = stored is None and options.kind.is_likelihood
        self._ready: ScoreReader | None = None  # of scores that are posteriors already
        self._log_scores: Callable[[Rows], Floats]
        if stored is None:
            scores = ScoreReader(header, costs.classes, options, taken, warn)
            self.positions, self._log_scores = scores.columns.positions, scores.log_scores
            self._ready = scores if scores.kind is ScoreKind.PROBABILITY else None
            self.priors = priors_in_force(costs, options.kind, warn)
        else:
            from bayescost_cli.reading.model_scores import ModelScores

            model = ModelScores(header, costs, options, stored, taken, warn)
            self.role, self.positions, self._log_scores = model.role, model.positions, model.log_scores
            self.priors = priors_in_force(costs, options.kind, warn, model.priors)

    def adopt(self, estimate: Estimate) -> None:
        self.priors = replace(self.priors, deploy=estimate.shares)
        self.converged = estimate.converged

    def read(self, rows: Rows) -> Beliefs:
        factors = log_factors(self.priors)
        if self._ready and factors is None:
            return Beliefs(self._ready.probabilities(rows))
        log_scores = self._log_scores(rows)
        posteriors, log_evidence = bayes(log_scores, factors)
        rows.refuse(
            np.isnan(posteriors[0]), lambda _, row: Fault("the row and the priors leave no class possible")
        )
        return Beliefs(posteriors, log_scores, log_evidence) if self.has_likelihoods else Beliefs(posteriors)
