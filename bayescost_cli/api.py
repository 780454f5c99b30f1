"""The Python interface: the commands' own pipeline, on pandas frames.

The names in `__all__` are public. Everything else in this package is private, and may change.
"""

import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd

from bayescost_cli.costs.file import CostFile, load_cost_file, parse_cost_file
from bayescost_cli.deciding.binding import Job
from bayescost_cli.deciding.run import Decisions, Products, run
from bayescost_cli.decision.posteriors import ScoreKind
from bayescost_cli.errors import BayescostError, Place
from bayescost_cli.job.listener import Listener
from bayescost_cli.job.options import (
    ColumnOptions,
    Extra,
    OnBad,
    ReportOptions,
    ScoreOptions,
    TruthOptions,
    member,
)
from bayescost_cli.learning import fit as fitting
from bayescost_cli.learning.examples import SideOutputs
from bayescost_cli.learning.feature_choice import FeatureOptions
from bayescost_cli.models.file import dump_model
from bayescost_cli.models.fitting.recipe import Recipe
from bayescost_cli.models.model import Method
from bayescost_cli.reading.stored_model import StoredModel
from bayescost_cli.report.formats import to_json
from bayescost_cli.tables.frame import Frame, FrameWriter
from bayescost_cli.tables.sink import Outputs
from bayescost_cli.tables.source import read_whole

__all__ = [
    "BayescostError",
    "BayescostWarning",
    "Costs",
    "Model",
    "decide",
    "fit",
    "load_costs",
    "load_model",
    "report",
]


class BayescostWarning(UserWarning):
    """What the command line would print as a warning."""


class Costs:
    """A checked cost file, from `load_costs`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, file: CostFile) -> None:
        self._file = file

    @property
    def classes(self) -> tuple[str, ...]:
        return self._file.classes

    @property
    def actions(self) -> tuple[str, ...]:
        return self._file.actions

    def __repr__(self) -> str:
        return f"Costs(classes={self.classes}, actions={self.actions})"


class Model:
    """A checked model file, from `fit` or `load_model`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, data: bytes, source: str) -> None:
        self._data = data
        self._stored = StoredModel.parse(data, source)

    @property
    def classes(self) -> tuple[str, ...]:
        return self._stored.model.classes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        with Outputs() as outputs:
            outputs.open(os.fspath(path)).write(self._data)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, str]]:
        return Model, (self._data, self._stored.source)

    def __repr__(self) -> str:
        return f"Model(classes={self.classes})"


CostSource = Costs | str | os.PathLike[str] | Mapping[str, Any]


class _RuleOptions(TypedDict, total=False):
    """The keywords of both `decide` and `report`. Each means what its flag does; `params` is `--set`."""

    model: Model | str | os.PathLike[str] | None
    params: Mapping[str, float | str] | None
    limits: Mapping[Any, int | str] | None
    prob: Mapping[Any, Any] | None
    prob_pattern: str | None
    prob_vector: str | None
    scores: Literal["probability", "logit", "likelihood", "log-likelihood"] | None
    normalize: bool
    on_bad: Literal["stop", "skip", "blank"]


def load_costs(source: str | os.PathLike[str] | Mapping[str, Any]) -> Costs:
    """From a cost file's path, or from a mapping with the same keys."""
    if isinstance(source, Mapping):
        text = json.dumps(_as_text(source), ensure_ascii=False)  # JSON is YAML
        try:
            return Costs(parse_cost_file(text.encode(), "the costs"))
        except BayescostError as error:
            raise BayescostError(error.message, Place("the costs"), error.hint) from None  # there is no line
    return Costs(load_cost_file(os.fspath(source)))


def load_model(path: str | os.PathLike[str]) -> Model:
    """From a file that `fit` or `calibrate` wrote. No code in it is run."""
    return Model(*read_whole(os.fspath(path)))


def decide(
    frame: pd.DataFrame,
    costs: CostSource,
    *,
    label: str | None = None,
    add: Sequence[str] = (),
    prefix: str = "",
    **options: Unpack[_RuleOptions],
) -> pd.DataFrame:
    """A new frame with the same index, and `decision` and `expected_cost` appended."""
    columns = ColumnOptions(add=[member(Extra, name, "add") for name in _texts(add)], prefix=prefix)
    job, writer = _job(costs, options, TruthOptions(_text(label)), ReportOptions()), FrameWriter()
    with _warning_the_caller() as listener:
        run(job, Frame(frame), Products(Decisions(writer.open, columns)), listener)
    return writer.beside(frame)


def report(
    frame: pd.DataFrame,
    costs: CostSource,
    *,
    label: str | None = None,
    weight: str | None = None,
    decided: str | None = None,
    by: str | None = None,
    compare: str | None = None,
    weight_by_evidence: bool = False,
    sweep: Mapping[str, Sequence[float]] | None = None,
    **options: Unpack[_RuleOptions],
) -> dict[str, Any]:
    """The JSON report. Saved with `json.dump`, it can be given to `bayescost merge`."""
    truth = TruthOptions(_text(label), _text(weight), _text(decided))
    values = {param: _texts(value) for param, value in _named(sweep, "sweep").items()}
    reporting = ReportOptions(_text(by), _text(compare), weight_by_evidence, values)
    with _warning_the_caller() as listener:
        result = run(_job(costs, options, truth, reporting), Frame(frame), Products(bins=True), listener)
    parsed: dict[str, Any] = json.loads(to_json(result))
    return parsed


def fit(
    frame: pd.DataFrame,
    label: str,
    *,
    method: Literal["auto", "naive-bayes", "lda", "qda", "logistic", "boosting"] = "auto",
    features: Sequence[str] = (),
    exclude: Sequence[str] = (),
    categorical: Sequence[str] = (),
    weight: str | None = None,
    calibrate: bool | None = None,
    seed: int = 0,
) -> Model:
    """Learn posteriors from the frame's other columns."""
    job = fitting.FitJob(
        TruthOptions(str(label), _text(weight)),
        FeatureOptions(_texts(features), _texts(exclude), _texts(categorical)),
        Recipe(member(Method, method, "method"), calibrate, seed),
    )
    with _warning_the_caller() as listener:
        learnt = fitting.fit(job, Frame(frame), SideOutputs(), listener)
        if left_out := [f"{name} ({why})" for name, why in learnt.left_out if name != job.truth.weight]:
            listener.warn(f"left out of the features: {', '.join(left_out)}")
    return Model(dump_model(learnt.model), "the fitted model")


@contextmanager
def _warning_the_caller() -> Iterator[Listener]:
    listener = Listener()
    yield listener
    for message in listener.warnings:
        warnings.warn(message, BayescostWarning, stacklevel=4)


def _job(costs: CostSource, options: _RuleOptions, truth: TruthOptions, reporting: ReportOptions) -> Job:
    if unknown := options.keys() - _RuleOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    file = (costs if isinstance(costs, Costs) else load_costs(costs))._file
    file = file.with_params(_named(options.get("params"), "params")).with_limits(
        _named(options.get("limits"), "limits")
    )
    kind, model = options.get("scores"), options.get("model")
    scores = ScoreOptions(
        _named(options.get("prob"), "prob"),
        options.get("prob_pattern"),
        options.get("prob_vector"),
        None if kind is None else member(ScoreKind, kind, "scores"),
        options.get("normalize", False),
    )
    stored = None if model is None else (model if isinstance(model, Model) else load_model(model))._stored
    given = vars(scores) | vars(truth) | vars(reporting) | {"on_bad": options.get("on_bad")}
    flags = {name.replace("_", "-"): value for name, value in given.items() if value}
    return Job(
        file,
        scores,
        stored,
        truth,
        reporting,
        member(OnBad, options.get("on_bad") or "stop", "on_bad"),
        flags,
    )


def _text(name: object) -> str | None:
    """A frame's columns may be named by numbers."""
    return None if name is None else str(name)


def _texts(items: Any) -> list[str]:
    """One item is taken for a list of one, not of its letters."""
    return [str(item) for item in items] if pd.api.types.is_list_like(items) else [str(items)]


def _named(values: object, keyword: str) -> dict[str, Any]:
    named = {} if values is None else _as_text(values)
    if not isinstance(named, dict):
        raise TypeError(f"{keyword} must be a mapping, not {type(values).__name__}")
    return named


def _as_text(value: Any) -> Any:
    """Python's values as a cost file or a flag would spell them."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, Mapping | pd.Series):  # by its labels, never by position
        return {str(key): _as_text(item) for key, item in value.items() if item is not None}
    return [_as_text(item) for item in value] if pd.api.types.is_list_like(value) else str(value)
