"""From a call's keywords to the job that the same flags would make."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayescost_cli.api import _frames
from bayescost_cli.api._calls import CallError, as_text, kind_of, path_of
from bayescost_cli.api._estimator import EstimatorScores
from bayescost_cli.api._files import CostSource, Model, ModelSource, load_costs, load_model
from bayescost_cli.api._frames import AnyFrame, as_pandas, column_for, with_columns
from bayescost_cli.api._names import Values, label_values, names_by_column
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.commands.decide.passes import RunOutputs
from bayescost_cli.commands.decide.run import decide_table, open_state
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, choices
from bayescost_cli.core.flags.forms import Data, Form, Listed, Pairs, Repeated
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.doubts import periods
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.report.merging.stored import StoredReport, parse_report
from bayescost_cli.tables.io.frame import Frame, FrameWriter

_FLAG_OF_KEYWORD = {"params": "set", "limits": "limit"}
_LABELS = "the labels"  # the column for those that come as values


def check_keywords(options: Mapping[str, Any], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        hint = choices(min(unknown), sorted(known.__annotations__), "keywords")
        raise CallError(f"unexpected keyword argument {min(unknown)!r}", hint=hint)


class Request:
    """The costs and the keywords of a call, loaded."""

    def __init__(self, costs: CostSource, model: Any = None, reference: Any = None, **keywords: Any) -> None:
        self.costs, self.estimator, stored = load_costs(costs), None, None
        self._classes: Sequence[Any] = ()
        if isinstance(model, Model) or _path(model) is not None:
            stored, self._classes = _stored(model), getattr(model, "_labels", ())
        elif model is not None:
            self.estimator = EstimatorScores(model, self.costs._file, keywords)
            keywords["prob"], self._classes = self.estimator.columns, model.classes_
        if keywords.get("state") is not None:
            path_of(keywords["state"], "state")
        challengers = _by_name(keywords.get("versus_model"))
        paths = {"costs": _path(costs), "model": _path(model), "reference": _path(reference)}
        options = job_of(DecidingJob, **keywords | paths | {"versus_model": list(challengers)})
        rivals = {name: _stored(source) for name, source in challengers.items()}
        self.job = options.load(self.costs._file, stored, rivals, _earlier_report(reference))

    def names(self, *class_lists: Iterable[Any]) -> dict[str, Values]:
        """For the added columns that hold classes or actions, the caller's own values."""
        lists, prefix = [self._classes, *class_lists], self.job.options.columns.prefix
        return names_by_column(self.job.costs, self.costs._keys, lists, prefix)


class Call(Request):
    """A request on a frame, or on an array of posteriors or of an estimator's features."""

    def __init__(self, data: Any, costs: CostSource, classes: Any = None, **keywords: Any) -> None:
        given, is_estimated = data, hasattr(keywords.get("model"), "predict_proba")
        if classes is not None or (isinstance(data, np.ndarray | list) and not is_estimated):
            data = _frames.of_posteriors(data, classes)
            if keywords.get("prob"):
                raise UsageError("classes names the array's columns, so prob does not apply", hint="drop it")
            keywords["prob"] = {name: name for name in data}
        elif is_estimated and not _frames.is_frame(data):
            data = _frames.of_features(data)
        self._data, frame = data, as_pandas(data)
        if isinstance(labels := keywords.get("label"), list | np.ndarray) or hasattr(labels, "to_numpy"):
            frame = with_columns(frame, {_LABELS: column_for(given, "label", labels)})
            keywords["label"] = _LABELS
        super().__init__(costs, **keywords)
        labels = label_values(frame, keywords.get("label"), self.job.costs.classes)
        self._class_lists = [() if classes is None else data.columns, labels]
        if self.estimator:
            frame = with_columns(frame, self.estimator.of(given, len(frame)))
        self.table = Frame(frame, self.job.options.reading)

    def decide(self, listener: Listener, is_whole: bool) -> AnyFrame:
        made = [_LABELS, *(self.estimator.columns.values() if self.estimator else ())]
        job, options = replace(self.job, made_columns=made), self.job.options
        if is_whole:
            job = replace(job, options=replace(options, trust=(*options.trust, periods.DOUBT.name)))
        starts_afresh = options.state is None and periods.DOUBT.name not in job.options.trust
        for hard in (each for each in job.costs.constraints.values() if each.hard and starts_afresh):
            problem = "hard needs one call that sees every row, since each call starts with the whole bound"
            hint = "pass state=FILE to keep the count, or whole=True if this frame is the whole run"
            raise hard.error(problem, hint)
        writer = FrameWriter()
        with open_state(options.state, listener) as state:
            decide_table(job, self.table, RunOutputs(writer.open, state=state, details=False), listener)
            decided = _frames.beside(self._data, *writer.gathered(), self.names(*self._class_lists))
            if state:
                state.commit()
        return decided


def _earlier_report(reference: Any) -> StoredReport | None:
    """None for a path, which the job loads itself."""
    if isinstance(reference, Mapping):
        text = json.dumps(dict(reference), skipkeys=True, default=str)
        return parse_report(text.encode(), "the reference")
    if reference is not None:
        path_of(reference, "reference", "a report or its path")
    return None


def _by_name(models: Any) -> dict[str, ModelSource]:
    """A path is its own name."""
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    if models is None:
        return {}
    listed = models if isinstance(models, list | tuple) else [models]
    return {_path(model) or f"challenger {number}": model for number, model in enumerate(listed, 1)}


def _stored(model: ModelSource) -> StoredModel:
    return (model if isinstance(model, Model) else load_model(model))._stored


def _path(source: object) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def job_of(kind: type[flags.Options], **keywords: Any) -> flags.Options:
    declared, values = flags.flags_of(kind), {}
    for keyword, value in keywords.items():
        if value is not None:
            flag = declared[_FLAG_OF_KEYWORD.get(keyword, keyword.replace("_", "-"))]
            values[flag.name] = flag.take(_as_data(keyword, value, flag.form))
    return flags.build(kind, values)


def _as_data(keyword: str, value: Any, form: Form) -> Data:
    match form:
        case Pairs():
            if not isinstance(named := as_text(value), dict):
                raise CallError(f"{keyword} must be a mapping, not {kind_of(value)}")
            return named
        case Listed() | Repeated():  # one item is a list of one, not of its letters or its parts
            return [str(item) for item in value] if pd.api.types.is_list_like(value) else [str(value)]
    if pd.api.types.is_list_like(value) and not isinstance(value, tuple):
        raise CallError(f"{keyword} takes one value, such as a column's name, not this {kind_of(value)}")
    return str(value)  # a frame's columns may be named by numbers or tuples
