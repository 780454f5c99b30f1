"""`--add reasons`: the features that did most to take a row away from what an average row would get.

A row that gets that very action is measured against its runner-up.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.commands.decide.binding import Binding
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, Place, UsageError
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.inputs.features import FeatureReader
from bayescost_cli.inputs.model_scores import class_order
from bayescost_cli.inputs.posteriors import PosteriorReader, log_factors
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.models.model import FeatureModel
from bayescost_cli.rule.posteriors import bayes
from bayescost_cli.rule.rule import decide, expected_costs, runner_up
from bayescost_cli.tables import arrow

_CELLS_AT_ONCE = 1 << 21
_LEAST_PUSH = 1e-6  # in log odds; less is rounding


class Reasons:
    def __init__(self, binding: Binding, count: int) -> None:
        job, self._scorer = binding.job, binding.scorers[None]
        stored, self._count = job.model, count
        if stored is None or not isinstance(stored.model, FeatureModel):
            hint = "reasons are features, so they take a --model that bayescost fit made from features"
            raise UsageError("--add reasons cannot explain these scores", hint=hint)
        if job.options.exploring.explore is not None:
            raise UsageError("--add reasons cannot explain the random actions of --explore", hint="drop one")
        self._model = model = stored.model
        if model.effects:
            message = "--add reasons cannot explain a model from --treatment"
            raise UsageError(message, hint="--add posteriors shows what each action is expected to do")
        if not model.can_explain:
            message = "this model file does not record what an average training row is like, as reasons need"
            raise BayescostError(message, Place(stored.source), "make it again with bayescost fit")
        self._features = FeatureReader(binding.header, model.features)
        self._classes = np.array(job.costs.scored)[np.argsort(class_order(stored, job.costs))]
        names, self._columns = arrow.distinct(arrow.from_texts(feature.name for feature in model.features))
        self._names = arrow.from_texts(names)
        self._average = model.average_log_posteriors()

    def of(self, rows: Rows, decided: Decided) -> list[pa.Array]:
        """For each rank, a column's name for every good row, or null."""
        cases, actions = decided
        matrix = self._features.matrix(rows.trial())
        if (good := rows.good) is not None:
            matrix = matrix[good]
        second, margin = runner_up(cases.expected, actions)
        usual = self._usual_actions(cases)
        rival = np.where(usual == actions, second, usual)
        savings = (cases.costs.taking(rival) - cases.costs.taking(actions))[self._classes]
        leverage = _leverage(cases.posteriors[self._classes], np.where(np.isfinite(margin), savings, 0))
        reasons = np.full((self._count, len(matrix)), -1)
        step = max(1, _CELLS_AT_ONCE // (matrix.shape[1] * len(leverage)))
        for start in range(0, len(matrix), step):
            part = slice(start, start + step)
            by_feature = np.einsum("fcr,cr->fr", self._model.contributions(matrix[part]), leverage[:, part])
            pushes = np.zeros((len(self._names), by_feature.shape[1]))
            for column, push in zip(self._columns, by_feature, strict=True):
                pushes[column] += push  # the parts of a time are one reason
            best = np.argsort(-pushes, axis=0, kind="stable")[: self._count]
            reasons[: len(best), part] = np.where(np.take_along_axis(pushes, best, 0) > _LEAST_PUSH, best, -1)
        return [pc.take(self._names, arrow.from_numpy(ranked, ranked >= 0)) for ranked in reasons]

    def _usual_actions(self, cases: Cases) -> Indices:
        """Gives what an average training row would get at each row's costs, under the priors in force."""
        average = np.zeros((len(cases.posteriors), 1))
        assert isinstance(self._scorer, PosteriorReader)  # reasons are only for classes
        factors = log_factors(self._scorer.priors, self._classes.tolist())
        average[self._classes] = bayes(self._average, factors)[0]
        return decide(expected_costs(np.broadcast_to(average, cases.posteriors.shape), cases.costs))


def _leverage(posteriors: Floats, savings: Floats) -> Floats:
    """As (class, row), how a class's score moves the log of what the decision saves over what it risks.

    `savings` is what it saves over the rival action under each class. Of two classes, this is ±1.
    """
    least, most = savings.min(axis=0), savings.max(axis=0)
    # Where every class favours the same action, what matters is which favour it more.
    savings = np.where((least < 0) & (most > 0), savings, savings - (least + most) / 2)
    stakes = np.maximum(posteriors, 1e-200) * savings
    gains, losses = np.maximum(stakes, 0), np.maximum(-stakes, 0)
    saved, risked = (np.maximum(each.sum(axis=0), np.finfo(float).tiny) for each in (gains, losses))
    return np.asarray(gains / saved - losses / risked)
