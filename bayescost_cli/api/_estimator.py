"""Another library's fitted classifier as the source of the scores."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Protocol

import numpy as np
import pandas as pd

from bayescost_cli.api._calls import CallError, kind_of
from bayescost_cli.api._frames import as_pandas, is_frame
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, UsageError, choices, listed, quoted
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.vocabulary import Vocabulary

_NAMES = "feature_names_in_"


class Classifier(Protocol):
    """As in scikit-learn."""

    @property
    def classes_(self) -> Any: ...

    def predict_proba(self, features: Any, /) -> Any: ...


class EstimatorScores:
    """Makes a column for each class, to be checked like any scores. `columns` names them by class."""

    def __init__(self, estimator: Classifier, costs: CostFile, keywords: Mapping[str, Any]) -> None:
        if costs.is_number:
            message = f"an estimator gives the scores of classes, but {costs.source} has truth: number"
            raise UsageError(message, hint="put its forecasts in columns, and name them with forecast=")
        if given := [field.name for field in fields(ScoreOptions) if keywords.get(field.name)]:
            raise UsageError(f"an estimator gives the scores, so {given[0]} does not apply", hint="drop it")
        for name in ("predict_proba", "classes_"):
            if not hasattr(estimator, name):
                lack = f"this {kind_of(estimator)} has no {name}"
                raise CallError(f"model must be a model file or a fitted classifier, and {lack}")
        classes, scored = [str(name) for name in estimator.classes_], costs.scored_classes
        if (order := Vocabulary(classes, "classes").order_of(scored)) is None:
            theirs = listed(scored) or "none"
            message = (
                f"the estimator's classes are {listed(classes)}, but those in {costs.source} are {theirs}"
            )
            hint = "use the same classes in both, and list under unscored those that it lacks"
            raise BayescostError(message, hint=hint)
        self._estimator = estimator
        self._order = order
        self.goes_by_position = hasattr(estimator, "n_features_in_") and not hasattr(estimator, _NAMES)
        self.columns = {name: f"predict_proba[{name}]" for name in scored}

    def of(self, data: Any, rows: int) -> dict[str, Floats]:
        """The estimator gets the kind of table that the caller gave, as it may have been fitted on one."""
        features, shape = self._features(data), (rows, len(self._order))
        # They keep their type, so that 32-bit scores tie as the same scores in a frame do.
        scores = np.asarray(self._estimator.predict_proba(features)) if rows else np.empty(shape)
        if scores.shape != shape:
            raise BayescostError(f"predict_proba gave the shape {scores.shape}, not rows by classes, {shape}")
        return {column: scores[:, at] for column, at in zip(self.columns.values(), self._order, strict=True)}

    def _features(self, data: Any) -> Any:
        if (names := getattr(self._estimator, _NAMES, None)) is None or not is_frame(data):
            return data
        columns = {str(column): column for column in as_pandas(data).columns}
        columns = {name.replace(" ", "_"): each for name, each in columns.items()} | columns  # as in LightGBM
        for name in map(str, names):
            if name not in columns:
                message = f"there is no column {quoted(name)} for the estimator"
                raise BayescostError(message, hint=choices(name, columns, "columns"))
        chosen = [columns[str(name)] for name in names]
        return data[chosen] if isinstance(data, pd.DataFrame) else data.select(chosen)
