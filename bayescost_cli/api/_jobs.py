"""From a call's keywords to the job that the same flags would make."""

import json
import os
from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayescost_cli.api._calls import as_text
from bayescost_cli.api._estimator import with_scores
from bayescost_cli.api._files import Costs, CostSource, Model, ModelSource, load_costs, load_model
from bayescost_cli.commands.decide.job import DecidingJob, LoadedJob
from bayescost_cli.core import flags
from bayescost_cli.core.flags.forms import Data, Form, Listed, Pairs, Repeated, Switch
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.report.merging.stored import StoredReport, parse_report
from bayescost_cli.tables.io.frame import Frame

_FLAG_OF_KEYWORD = {"params": "set", "limits": "limit"}


def check_keywords(options: Mapping[str, Any], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def deciding_job(
    frame: pd.DataFrame,
    costs: CostSource,
    model: Any = None,
    versus_model: Any = None,
    reference: Any = None,
    **keywords: Any,
) -> tuple[LoadedJob, Frame]:
    file = (costs if isinstance(costs, Costs) else load_costs(costs))._file
    if not (model is None or isinstance(model, Model) or _path(model) is not None):
        (frame, keywords["prob"]), model = with_scores(frame, model, file, keywords), None
    challengers = _by_name(versus_model)
    job = job_of(
        DecidingJob,
        costs=_path(costs),
        model=_path(model),
        versus_model=list(challengers),
        reference=_path(reference),
        **keywords,
    )
    loaded = job.load(
        file,
        None if model is None else _stored(model),
        {name: _stored(source) for name, source in challengers.items()},
        _earlier_report(reference),
    )
    return loaded, Frame(frame, job.reading)


def _earlier_report(reference: Any) -> StoredReport | None:
    """None for a path, which the job loads itself."""
    if isinstance(reference, Mapping):
        return parse_report(json.dumps(reference).encode(), "the reference")
    if reference is not None and _path(reference) is None:
        raise TypeError(f"reference must be a report or its path, not {type(reference).__name__}")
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
        case Switch():
            return str(bool(value))
        case Pairs():
            if not isinstance(named := as_text(value), dict):
                raise TypeError(f"{keyword} must be a mapping, not {type(value).__name__}")
            return named
        case Listed() | Repeated():  # one item is a list of one, not of its letters or its parts
            return [str(item) for item in value] if pd.api.types.is_list_like(value) else [str(value)]
    return str(value)  # a frame's columns may be named by numbers or tuples
