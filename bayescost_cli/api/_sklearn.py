"""The rule as a scikit-learn classifier, and its cost as a score. Only this module imports scikit-learn."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from bayescost_cli.api._calls import CallError, calling, kind_of
from bayescost_cli.api._estimator import EstimatorScores
from bayescost_cli.api._files import Costs, CostSource, load_costs
from bayescost_cli.api._frames import column_for
from bayescost_cli.api._jobs import Call
from bayescost_cli.api._names import values_of
from bayescost_cli.core.errors import BayescostError, UsageError, listed
from bayescost_cli.inputs.doubts.scores import DOUBT as SCORES
from bayescost_cli.inputs.output_columns import DECISION, REALIZED_COST
from bayescost_cli.rule.rule import most_probable

_PREFIX = "bayescost_"  # X may have a column named decision


def _added(estimator: Any, features: Any, costs: Costs, column: str, *trust: str, **keywords: Any) -> Any:
    """Decide, and give one of the added columns."""
    # Without its features' names it gets X as it is, and makes its own checks.
    model = SimpleNamespace(classes_=estimator.classes_, predict_proba=estimator.predict_proba)
    # An estimator names its classes, so no score is misread. A poor one is to be scored, not refused.
    call = Call(features, costs, model=model, prefix=_PREFIX, trust=[SCORES.name, *trust], **keywords)
    with calling() as listener:
        return np.asarray(call.decide(listener, is_whole="label" in keywords)[_PREFIX + column])


class MinimumCostClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits `estimator`, and predicts the action with the least expected cost under its `predict_proba`.

    `costs` is whatever `load_costs` takes, and its formulas read the columns of X. By default every mistake
    costs 1. After `fit`, `estimator_` is the fitted clone, and `actions_` holds what `predict` can give.
    """

    def __init__(self, estimator: Any, costs: CostSource | None = None) -> None:
        self.estimator = estimator
        self.costs = costs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> Self:  # noqa: N803
        """The weights and any other keywords go to the estimator's `fit`."""
        if not hasattr(self.estimator, "predict_proba"):
            hint = "wrap it in CalibratedClassifierCV"
            raise CallError(f"this {kind_of(self.estimator)} has no predict_proba", hint=hint)
        costs = None if self.costs is None else load_costs(self.costs)
        if sample_weight is not None:
            fit_params["sample_weight"] = sample_weight
        fitted = clone(self.estimator).fit(X, y, **fit_params)
        if any(np.ndim(each) for each in fitted.classes_):
            raise UsageError("y has several columns", hint="fit one classifier for each")
        self.actions_ = self.classes_ = np.asarray(fitted.classes_)
        if costs is not None:
            EstimatorScores(fitted, costs._file, {})  # refuses other classes now, and not in predict
            for hard in (each for each in costs._file.constraints.values() if each.hard):
                raise hard.error("hard needs a count that outlasts predict", "drop it, or use api.decide")
            self.actions_ = pd.Series(_actions(costs, self.classes_)).to_numpy()
        self.estimator_, self.costs_ = fitted, costs
        return self

    def predict(self, X: Any) -> Any:  # noqa: N803
        check_is_fitted(self)
        if self.costs_ is None:
            return self.classes_[most_probable(np.asarray(self.predict_proba(X), np.float64).T)]
        as_text = Costs(self.costs_._text, (list(self.costs_.classes), list(self.costs_.actions)))
        decisions = _added(self.estimator_, X, as_text, DECISION)
        return self.actions_[pd.Index(self.costs_.actions).get_indexer(decisions)]

    def predict_proba(self, X: Any) -> Any:  # noqa: N803
        """The estimator's own, in the order of `classes_`."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """The accuracy, as for any classifier. To choose by money, use `cost_scorer`."""
        check_is_fitted(self)
        if others := [str(action) for action in self.actions_ if action not in self.classes_.tolist()]:
            message = f"accuracy means nothing where actions are not classes, as with {listed(others, 3)}"
            raise UsageError(message, hint="pass scoring=cost_scorer(costs)")
        return float(super().score(X, y, sample_weight))

    @property
    def n_features_in_(self) -> Any:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _actions(costs: Costs, classes: Any) -> list[Any]:
    """Actions that are all classes are spelled as `y` spells them, so that metrics can compare the two."""
    are_classes = set(costs.actions) <= set(costs.classes)
    values = values_of(costs.actions, [classes if are_classes else (), costs._keys[1]])
    return list(values.values() if values else costs.actions)


class _CostScorer(BaseEstimator):  # type: ignore[misc]
    """Its base gives it `set_score_request`, by which scikit-learn routes weights."""

    def __init__(self, costs: Costs, trust: Sequence[str]) -> None:
        self.costs = costs
        self.trust = trust

    def score(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        keywords = {"label": np.asarray(y), "add": "realized"}
        realized = _added(estimator, X, self.costs, REALIZED_COST, *self.trust, **keywords)
        if np.isnan(realized).any():
            raise BayescostError("y has gaps, and a row without a label has no cost", hint="drop those rows")
        if sample_weight is not None:
            sample_weight = column_for(realized, "sample_weight", np.asarray(sample_weight, np.float64))
        return -float(np.average(realized, weights=sample_weight))

    __call__ = score

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks this of each."""
        return True


def cost_scorer(costs: CostSource, *, trust: str | Sequence[str] = ()) -> Any:
    """For `scoring=`: minus the mean realized cost of the rule on an estimator's `predict_proba`."""
    return _CostScorer(load_costs(costs), np.ravel(trust).tolist())
