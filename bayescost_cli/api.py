"""The Python interface: the commands' own pipeline, on pandas frames.

The names in `__all__` are public. Everything else in this package is private, and may change.
"""

import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd

from bayescost_cli import flags
from bayescost_cli.costs.document import MOST_BYTES
from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.deciding.job import DecidingJob, LoadedJob
from bayescost_cli.deciding.passes import Wanted
from bayescost_cli.deciding.run import run
from bayescost_cli.errors import BayescostError, Place
from bayescost_cli.flags.forms import Data, Form, Listed, Pairs, Repeated, Switch
from bayescost_cli.job.listener import Listener
from bayescost_cli.learning import fit as fitting
from bayescost_cli.learning.examples import SideOutputs
from bayescost_cli.models.file import dump_model
from bayescost_cli.pricing.cost_text import CostText
from bayescost_cli.pricing.job import PricingJob
from bayescost_cli.reading.estimator_scores import Classifier, with_scores
from bayescost_cli.reading.stored_model import StoredModel
from bayescost_cli.report.formats import to_json
from bayescost_cli.report.merging.stored import parse_report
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
    "price",
    "report",
]

_FLAG_OF_KEYWORD = {"params": "set", "limits": "limit"}


class BayescostWarning(UserWarning):
    """What the command line would print as a warning."""


class Costs:
    """A checked cost file, from `load_costs` or `price`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, text: CostText) -> None:
        self._text = text
        self._file = text.file

    @property
    def classes(self) -> tuple[str, ...]:
        return self._file.classes

    @property
    def actions(self) -> tuple[str, ...]:
        return self._file.actions

    @property
    def prices(self) -> dict[str, float | dict[str, float]]:
        """Of the constraints that have one."""
        given = {name: each.price for name, each in self._file.constraints.items() if each.price is not None}
        return {name: dict(price) if isinstance(price, Mapping) else price for name, price in given.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the cost file, whole or not at all."""
        with _warning_the_caller() as listener, Outputs(self._file.files) as outputs:
            outputs.open(os.fspath(path)).write(self._text.written(Path(path).parent, listener.warn)[0])

    def __repr__(self) -> str:
        priced = f", priced on {self._text.origin[-1]}" if self._text.origin else ""
        return f"Costs(classes={self.classes}, actions={self.actions}{priced})"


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
ReportSource = str | os.PathLike[str] | Mapping[str, Any]
ModelSource = Model | str | os.PathLike[str]


class _RuleOptions(TypedDict, total=False):
    """The keywords of both `decide` and `report`. Each means what its flag does; `params` is `--set`."""

    model: ModelSource | Classifier | None
    params: Mapping[str, float | str] | None
    limits: Mapping[Any, int | str] | None
    prob: Mapping[Any, Any] | None
    prob_pattern: str | None
    prob_vector: str | None
    prob_classes: str | None
    scores: Literal["probability", "logit", "likelihood", "log-likelihood"] | None
    normalize: bool
    dates: Literal["dmy", "mdy"] | None
    missing: str | Sequence[str] | None
    on_bad: Literal["stop", "skip", "blank"]


def load_costs(source: str | os.PathLike[str] | Mapping[str, Any]) -> Costs:
    """From a cost file's path, or from a mapping with the same keys."""
    if isinstance(source, Mapping):
        text = json.dumps(_as_text(source), ensure_ascii=False)  # JSON is YAML
        try:
            return Costs(CostText(parse_cost_file(text.encode(), "the costs", Path()), None))
        except BayescostError as error:
            raise BayescostError(error.message, Place("the costs"), error.hint) from None  # there is no line
    data, name = read_whole(os.fspath(source), MOST_BYTES + 1)
    return Costs(CostText(parse_cost_file(data, name, Path(source).parent), data))


def load_model(path: str | os.PathLike[str]) -> Model:
    """From a file that `fit` or `calibrate` wrote. No code in it is run."""
    return Model(*read_whole(os.fspath(path)))


class _HistoryOptions(_RuleOptions, total=False):
    weight: str | None
    decided: str | None
    label_default: Any
    mature: str | None


class _ReportOptions(_HistoryOptions, total=False):
    reference: ReportSource | None
    propensity: str | float | None
    by: str | Sequence[str] | None
    compare: str | None
    versus: str | Sequence[str] | None
    versus_model: ModelSource | Sequence[ModelSource] | Mapping[str, ModelSource] | None
    weight_by_evidence: bool
    sweep: Mapping[str, Sequence[float] | str] | None


def decide(
    frame: pd.DataFrame,
    costs: CostSource,
    *,
    label: str | None = None,
    add: Sequence[str] = (),
    prefix: str = "",
    explore: float | str | None = None,
    seed: int | None = None,
    whole: bool = False,
    reference: ReportSource | None = None,
    **options: Unpack[_RuleOptions],
) -> pd.DataFrame:
    """A new frame with the same index, and `decision` and `expected_cost` appended.

    `whole` says that the frame holds every row of the run, as a hard constraint needs.
    """
    _check_keywords(options, _RuleOptions)
    job, table = _deciding_job(
        frame,
        costs,
        label=label,
        add=add,
        prefix=prefix,
        explore=explore,
        seed=seed,
        reference=reference,
        **options,
    )
    for hard in (each for each in job.costs.constraints.values() if each.hard and not whole):
        problem = "hard needs one call that sees every row, since each call starts with the whole bound"
        raise hard.error(problem, "pass whole=True if this frame is the whole run, or else remove hard")
    writer = FrameWriter()
    with _warning_the_caller() as listener:
        run(job, table, Wanted(writer.open), listener)
    return writer.beside(frame)


def report(
    frame: pd.DataFrame, costs: CostSource, *, label: str | None = None, **options: Unpack[_ReportOptions]
) -> dict[str, Any]:
    """The JSON report. Saved with `json.dump`, it can be given to `bayescost merge`."""
    _check_keywords(options, _ReportOptions)
    job, table = _deciding_job(frame, costs, label=label, **options)
    with _warning_the_caller() as listener:
        result = run(job, table, Wanted(bins=True), listener)
    parsed: dict[str, Any] = json.loads(to_json(result))
    return parsed


def price(
    frame: pd.DataFrame,
    costs: CostSource,
    *,
    runs: float = 1,
    label: str | None = None,
    **options: Unpack[_HistoryOptions],
) -> Costs:
    """The costs with a price on each limit and constraint. The frame holds `runs` runs' worth of rows."""
    from bayescost_cli.pricing import price as pricing

    _check_keywords(options, _HistoryOptions)
    costs = costs if isinstance(costs, Costs) else load_costs(costs)
    job, table = _deciding_job(frame, costs, label=label, **options)
    asked = PricingJob.of(job.options, _job(PricingJob, runs=runs).runs)
    with _warning_the_caller() as listener:
        found = pricing.price(asked, job, costs._text.original, table, listener)
    return Costs(replace(found.text, file=found.settled.file))


def fit(
    frame: pd.DataFrame,
    label: str,
    *,
    method: Literal["auto", "naive-bayes", "lda", "qda", "logistic", "boosting"] = "auto",
    features: Sequence[str] = (),
    exclude: Sequence[str] = (),
    categorical: Sequence[str] = (),
    weight: str | None = None,
    treatment: str | None = None,
    propensity: str | float | None = None,
    group: str | None = None,
    time: str | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    missing: str | Sequence[str] | None = None,
    calibrate: bool | None = None,
    seed: int = 0,
) -> Model:
    """Learn posteriors from the frame's other columns."""
    job = _job(
        fitting.FitJob,
        label=label,
        method=method,
        features=features,
        exclude=exclude,
        categorical=categorical,
        weight=weight,
        treatment=treatment,
        propensity=propensity,
        group=group,
        time=time,
        dates=dates,
        missing=missing,
        calibrate=calibrate,
        seed=seed,
    )
    with _warning_the_caller() as listener:
        learnt = fitting.fit(job, Frame(frame, job.reading), SideOutputs(), listener)
        if left_out := [
            f"{name} ({why})"
            for name, why in learnt.left_out
            if name not in (weight, group, treatment, propensity)
        ]:
            listener.warn(f"left out of the features: {', '.join(left_out)}")
    return Model(dump_model(learnt.model), "the fitted model")


@contextmanager
def _warning_the_caller() -> Iterator[Listener]:
    listener = Listener()
    yield listener
    for message in listener.warnings:
        warnings.warn(message, BayescostWarning, stacklevel=4)


def _check_keywords(options: Mapping[str, Any], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def _deciding_job(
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
    if not (reference is None or isinstance(reference, Mapping | str | os.PathLike)):
        raise TypeError(f"reference must be a report or its path, not {type(reference).__name__}")
    job = _job(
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
        parse_report(json.dumps(reference).encode(), "the reference")
        if isinstance(reference, Mapping)
        else None,
    )
    return loaded, Frame(frame, job.reading)


def _by_name(models: Any) -> dict[str, ModelSource]:
    """A path is its own name."""
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    listed = [] if models is None else models if isinstance(models, list | tuple) else [models]
    return {_path(model) or f"challenger {number}": model for number, model in enumerate(listed, 1)}


def _stored(model: ModelSource) -> StoredModel:
    return (model if isinstance(model, Model) else load_model(model))._stored


def _path(source: object) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _job(kind: type[flags.Options], **keywords: Any) -> flags.Options:
    """The job that the same flags would make on the command line."""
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
            if not isinstance(named := _as_text(value), dict):
                raise TypeError(f"{keyword} must be a mapping, not {type(value).__name__}")
            return named
        case Listed() | Repeated():  # one item is a list of one, not of its letters or its parts
            return [str(item) for item in value] if pd.api.types.is_list_like(value) else [str(value)]
    return str(value)  # a frame's columns may be named by numbers or tuples


def _as_text(value: Any) -> Any:
    """Python's values as a cost file or a flag would spell them."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, Mapping | pd.Series):  # by its labels, never by position
        return {str(key): _as_text(item) for key, item in value.items() if item is not None}
    return [_as_text(item) for item in value] if pd.api.types.is_list_like(value) else str(value)
