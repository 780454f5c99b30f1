"""The JSON report's keys. Every format renders this one result, and gates are checked against it."""

from typing import Annotated, Any, Literal, TypedDict

FORMAT = 1

ClassName = Annotated[str, "class"]
ActionName = Annotated[str, "action"]
GroupName = Annotated[str, "group"]
ParamName = Annotated[str, "param"]
Interval = tuple[float, float]
Verdict = Literal["consistent", "understated", "overstated", "unknown"]


class Cell(TypedDict):
    truth: str
    action: str
    rows: float
    cost: float | None
    share: float | None


class Amount(TypedDict):
    total: float | None
    mean: float | None
    interval: Interval | None


class Realized(Amount):
    rows: int
    rows_by_action: dict[ActionName, int]
    normalized: float | None
    deploy_mean: float | None


class Baseline(TypedDict):
    expected: float | None
    realized: float | None
    saving: Amount | None


class BestConstant(Baseline):
    action: ActionName | None


class Baselines(TypedDict):
    most_probable: Baseline
    best_constant: BestConstant
    current: Baseline | None
    perfect: Baseline


class Calibration(TypedDict):
    ratio: float | None
    verdict: Verdict
    reason: str | None


class Figures(TypedDict):
    """Of one group."""

    rows: int
    decisions: dict[ActionName, int]
    expected: Amount
    realized: Realized | None
    baselines: Baselines
    calibration: Calibration | None
    undefined: dict[str, str]  # the path of a null figure -> why


class WholeExpected(Amount):
    cells: list[Cell] | None


class WholeRealized(Realized):
    resampled: bool  # whether the labels' class shares are plainly unlike the deploy priors
    confusion: dict[ClassName, dict[ActionName, float]]
    cells: list[Cell]


class WorstCell(TypedDict):
    truth: ClassName
    action: ActionName
    cost: float | None  # the mean, where it is a formula over columns
    formula: str | None


class Priors(TypedDict):
    train: dict[ClassName, float] | None
    deploy: dict[ClassName, float]
    estimated: bool
    converged: bool | None


class Limit(TypedDict):
    limit: int
    used: int
    price: float | None


class LimitsCost(TypedDict):
    changed: int
    total: float | None


class SweptValue(TypedDict):
    param: str
    value: float


class SweepStep(SweptValue):
    changed: int | None
    regret: float | None


class LabelCounts(TypedDict):
    matched: int
    unmatched: int


class ModelStamp(TypedDict):
    file: str
    sha256: str


class Run(TypedDict):
    version: str | None
    inputs: list[str]
    flags: dict[str, Any] | None
    costs: dict[str, Any] | None
    params: dict[ParamName, Any] | None
    model: ModelStamp | None


class Merged(TypedDict):
    reports: list[str]
    notes: list[str]


class _Facts(TypedDict):
    classes: list[str]
    actions: list[str]
    currency: str | None
    columns: dict[str, list[str]]  # what they were read as -> their names
    worst_cell: WorstCell
    priors: Priors | None
    limits: dict[ActionName, Limit] | None
    labels: LabelCounts | None
    merged: Merged | None
    warnings: list[str]
    run: Run


class Setting(_Facts):
    """What a report says that is no sum over rows. A key that older reports lack must allow None."""

    sweep: list[SweptValue] | None


class Summary(_Facts):
    format: int
    rows: int
    bad_rows: int
    undecided_rows: int
    decisions: dict[ActionName, int]
    expected: WholeExpected
    realized: WholeRealized | None
    baselines: Baselines
    calibration: Calibration | None
    limits_cost: LimitsCost | None
    sweep: list[SweepStep] | None
    groups: dict[GroupName, Figures] | None
    undefined: dict[str, str]
