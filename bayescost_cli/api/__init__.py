"""The Python interface: what the commands do, on frames, on one row, and inside scikit-learn.

The names in `__all__` are public, as are `MinimumCostClassifier` and `cost_scorer`, which need scikit-learn.
Everything else in this package is private, and may change.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from bayescost_cli.api._calls import BayescostWarning, calling
from bayescost_cli.api._estimator import Classifier
from bayescost_cli.api._files import Costs, CostSource, Model, ModelSource, load_costs, load_model
from bayescost_cli.api._frames import AnyFrame, as_pandas
from bayescost_cli.api._jobs import Call, Request, check_keywords, job_of
from bayescost_cli.api._names import label_values
from bayescost_cli.api._rule import RowDecider
from bayescost_cli.commands.decide.passes import RunOutputs
from bayescost_cli.commands.decide.run import decide_table
from bayescost_cli.commands.fit import fit as fitting
from bayescost_cli.commands.fit.examples import SideOutputs
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.price.job import PricingJob
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.flags.forms import Switch
from bayescost_cli.models.file import dump_model
from bayescost_cli.report.formats import to_json
from bayescost_cli.tables.io.frame import Frame

if TYPE_CHECKING:
    from bayescost_cli.api._sklearn import MinimumCostClassifier as MinimumCostClassifier
    from bayescost_cli.api._sklearn import cost_scorer as cost_scorer

__all__ = [
    "BayescostError",
    "BayescostWarning",
    "Costs",
    "Model",
    "Rule",
    "decide",
    "fit",
    "load_costs",
    "load_model",
    "price",
    "report",
]

ReportSource = str | os.PathLike[str] | Mapping[str, Any]
_ScoresOfClasses = Literal["probability", "logit", "likelihood", "log-likelihood"]


class _ReadOptions(TypedDict, total=False):
    decimal: Literal[".", ","] | None
    dates: Literal["dmy", "mdy"] | None
    missing: str | Sequence[str] | None
    trust: str | Sequence[str] | None


class _RowOptions(_ReadOptions, total=False):
    """What it takes to decide one row. Each keyword means what its flag does; `params` is `--set`."""

    model: ModelSource | Classifier | None
    params: Mapping[str, float | str] | None
    prob: Mapping[Any, Any] | None
    prob_pattern: str | None
    prob_vector: str | None
    prob_classes: str | None
    forecast: str | None
    scores: _ScoresOfClasses | Literal["mean", "samples", "quantiles", "uplift"] | None
    normalize: bool


class _RuleOptions(_RowOptions, total=False):
    classes: Iterable[Any] | None  # of an array's columns
    limits: Mapping[Any, int | str] | None
    group: str | None
    on_bad: Literal["stop", "skip", "blank"]
    label: Any  # a column, or a value for each row


class _DecideOptions(_RuleOptions, total=False):
    add: Sequence[str]
    prefix: str
    explore: float | str | None
    seed: int | None
    state: str | os.PathLike[str] | None
    id: str | None
    fallback: Any
    reference: ReportSource | None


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


class _FitOptions(_ReadOptions, total=False):
    truth: Literal["class", "number"] | None
    method: Literal["auto", "naive-bayes", "lda", "qda", "logistic", "boosting"]
    features: Sequence[str]
    exclude: Sequence[str]
    categorical: Sequence[str]
    weight: str | None
    treatment: str | None
    propensity: str | float | None
    group: str | None
    time: str | None
    calibrate: bool | None
    seed: int


def decide(
    frame: AnyFrame, costs: CostSource, *, whole: bool = False, **options: Unpack[_DecideOptions]
) -> AnyFrame:
    """A new frame of the same kind, with `decision` and `expected_cost` appended.

    `whole` says that the frame holds every row of the run, as a hard bound without a `state` needs.
    """
    check_keywords(options, _DecideOptions)
    call = Call(frame, costs, **options)
    with calling() as listener:
        return call.decide(listener, Switch().read(str(whole or False), "whole"))


class Rule(RowDecider):
    """Built once, and then called with each row as a mapping. Threads may share it, and it can be pickled.

    It answers and refuses as `decide` does for a frame of that one row.
    """

    def __init__(
        self, costs: CostSource, *, add: Sequence[str] = (), prefix: str = "", **options: Unpack[_RowOptions]
    ) -> None:
        check_keywords(options, _RowOptions)
        super().__init__(Request(costs, add=add, prefix=prefix, **options))


def report(frame: AnyFrame, costs: CostSource, **options: Unpack[_ReportOptions]) -> dict[str, Any]:
    """The JSON report. Saved with `json.dump`, it can be given to `bayescost merge`."""
    check_keywords(options, _ReportOptions)
    call = Call(frame, costs, **options)
    with calling() as listener:
        result = decide_table(call.job, call.table, RunOutputs(bins=True), listener)
    parsed: dict[str, Any] = json.loads(to_json(result))
    return parsed


def price(
    frame: AnyFrame, costs: CostSource, *, runs: float = 1, **options: Unpack[_HistoryOptions]
) -> Costs:
    """The costs with a price on each limit and constraint. The frame holds `runs` runs' worth of rows."""
    from bayescost_cli.commands.price import price as pricing

    check_keywords(options, _HistoryOptions)
    call = Call(frame, load_costs(costs), **options)
    asked = PricingJob.of(call.job.options, job_of(PricingJob, runs=runs).runs)
    with calling() as listener:
        found = pricing.price(asked, call.job, call.table, listener)
    return Costs(replace(found.text, file=found.file), call.costs._keys)


def fit(frame: AnyFrame, label: str, **options: Unpack[_FitOptions]) -> Model:
    """Learn posteriors from the frame's other columns."""
    check_keywords(options, _FitOptions)
    job, frame = job_of(FitJob, label=label, **options), as_pandas(frame)
    named = job.truth.weight, job.group, job.treatment, job.truth.propensity
    with calling() as listener:
        learnt = fitting.fit(job, Frame(frame, job.reading), SideOutputs(), listener)
        if left_out := [f"{name} ({why})" for name, why in learnt.left_out if name not in named]:
            listener.warn(f"left out of the features: {', '.join(left_out)}")
    labels = label_values(frame, label, learnt.model.classes)
    return Model(dump_model(learnt.model), "the fitted model", labels)


def __getattr__(name: str) -> Any:
    """Import scikit-learn only for the two names that need it."""
    if name not in ("MinimumCostClassifier", "cost_scorer"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from bayescost_cli.api import _sklearn
    except ImportError as error:
        raise ImportError(f"{name} needs scikit-learn 1.8 or later, as in the extra [sklearn]") from error
    return getattr(_sklearn, name)
