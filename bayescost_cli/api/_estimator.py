"""Another library's fitted classifier as the source of a frame's scores."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Protocol

import numpy as np
import pandas as pd

from bayescost_cli.core.errors import BayescostError, UsageError, choices, listed, quoted
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.vocabulary import Vocabulary


class Classifier(Protocol):
    """As in scikit-learn."""

    @property
    def classes_(self) -> Any: ...

    def predict_proba(self, features: Any, /) -> Any: ...


def with_scores(
    frame: pd.DataFrame, estimator: Classifier, costs: CostFile, keywords: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The frame with a column for each class, to be checked like any scores, and those columns by class."""
    if given := [field.name for field in fields(ScoreOptions) if keywords.get(field.name)]:
        raise UsageError(f"an estimator gives the scores, so {given[0]} does not apply", hint="drop it")
    for name in ("predict_proba", "classes_"):
        if not hasattr(estimator, name):
            kind = type(estimator).__name__
            raise TypeError(
                f"model must be a model file or a fitted classifier, and this {kind} has no {name}"
            )
    classes = [str(name) for name in estimator.classes_]
    scored = costs.scored_classes
    if (order := Vocabulary(classes, "classes").order_of(scored)) is None:
        message = f"the estimator's classes are {listed(classes)}, but {costs.source} has {listed(scored)}"
        raise BayescostError(
            message, hint="use the same classes in both, and list under unscored those that it lacks"
        )
    features, shape = _features(frame, estimator), (len(frame), len(classes))
    scores = np.asarray(estimator.predict_proba(features), np.float64) if len(frame) else np.empty(shape)
    if scores.shape != shape:
        raise BayescostError(f"predict_proba gave the shape {scores.shape}, not rows by classes, {shape}")
    columns = {name: f"predict_proba[{name}]" for name in scored}
    added = {column: scores[:, at] for column, at in zip(columns.values(), order, strict=True)}
    return frame.set_axis(frame.columns.to_flat_index(), axis=1).assign(**added), columns


def _features(frame: pd.DataFrame, estimator: Classifier) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"the frame must be a pandas DataFrame, not {type(frame)}")
    if (names := getattr(estimator, "feature_names_in_", None)) is None:
        return frame
    columns = {str(column): column for column in frame.columns}
    for name in map(str, names):
        if name not in columns:
            message = f"there is no column {quoted(name)} for the estimator"
            raise BayescostError(message, hint=choices(name, columns, "columns"))
    return frame[[columns[str(name)] for name in names]]
