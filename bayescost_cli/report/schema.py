"""The JSON report's keys. Every format renders this one result, and gates are checked against it."""

from typing import Annotated, Any, Literal, TypedDict

from bayescost_cli.report.topics.constraints.schema import (
    ConstraintFacts,
    ConstraintFigures,
    ConstraintsCost,
    Gap,
    Measured,
)

FORMAT = 1

ClassName = Annotated[str, "class"]
ActionName = Annotated[str, "action"]
GroupName = Annotated[str, "group"]
ConstraintName = Annotated[str, "constraint"]
ChallengerName = Annotated[str, "challenger"]
FeatureName = Annotated[str, "feature"]
ParamName = Annotated[str, "param"]
Interval = tuple[float, float]
Verdict = Literal["consistent", "understated", "overstated", "miscalibrated", "unknown"]


class Cell(TypedDict):
    truth: str
    action: str
    rows: float
    cost: float | None
    share: float | None


class Mean(TypedDict):
    mean: float | None
    interval: Interval | None


class Amount(Mean):
    total: float | None


class Rate(TypedDict):
    value: float | None
    interval: Interval | None


class Rates(TypedDict):
    of_class: Rate  # the share of the class that got the action
    of_action: Rate  # the share of the action's rows that were of the class


class Realized(Amount):
    rows: int
    rows_by_action: dict[ActionName, int]
    normalized: float | None
    deploy_mean: float | None
    rates: dict[ClassName, dict[ActionName, Rates]] | None


class Baseline(TypedDict):
    expected: float | None
    realized: float | None
    saving: Amount | None
    deploy_mean: float | None
    deploy_saving: Mean | None


class BestConstant(Baseline):
    action: ActionName | None


class Baselines(TypedDict):
    most_probable: Baseline
    best_constant: BestConstant
    current: Baseline | None
    perfect: Baseline


class ClassCounts(TypedDict):
    expected: float | None
    observed: float | None


class Misestimate(ClassCounts):
    truth: ClassName
    action: ActionName | None  # among the rows that got it, or else among all


class Calibration(TypedDict):
    ratio: float | None
    verdict: Verdict
    reason: str | None
    classes: dict[ClassName, ClassCounts] | None
    worst: Misestimate | None


class Alternative(Amount):
    """What a policy would have cost, and that less the cost of the rule or of the actions taken."""

    rule_saves: Amount | None
    taken_saves: Amount


class Counterfactual(TypedDict):
    rows: int  # those with a label, and those whose action hid it
    unlabelled_rows: int  # left out, though they should have a label
    tiny_propensities: int
    taken: Amount
    rule: Alternative | None
    always: dict[ActionName, Alternative]
    versus: dict[ChallengerName, Alternative] | None


class Challenger(TypedDict):
    decisions: dict[ActionName, int]
    shares: dict[ActionName, float | None]
    changed: int
    expected: Amount  # by its own scores
    realized: Realized | None
    calibration: Calibration | None
    saving: Amount | None  # its realized cost less the champion's
    deploy_saving: Mean | None


class Contest(TypedDict):
    verdict: Literal["champion", "challenger", "too close", "unknown"]
    cheapest: ChallengerName | None  # if a challenger is
    beat_champion: list[str]
    close: list[str]  # the challengers that the cheapest side does not surely beat
    reason: str | None


class Figures(TypedDict):
    """Of one group."""

    rows: int
    decisions: dict[ActionName, int]
    shares: dict[ActionName, float | None]
    expected: Amount
    realized: Realized | None
    baselines: Baselines
    calibration: Calibration | None
    counterfactual: Counterfactual | None
    versus: dict[ChallengerName, Challenger | None] | None
    constraints: dict[ConstraintName, Measured] | None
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
    expected: float | None  # this and the rest are totals, with every row decided anew
    saving: float | None  # against today's expected total, where the param is a bound
    realized: float | None
    always: dict[ActionName, float | None] | None
    versus: dict[ChallengerName, float | None] | None


class Exploring(TypedDict):
    share: float | None
    seed: int | None


class Explored(Exploring):
    changed: int
    total: float | None


class Shares(TypedDict):
    before: float | None
    now: float | None


class DriftBins(TypedDict):
    scores: dict[str, Shares] | None
    decisions: dict[str, Shares] | None
    features: dict[FeatureName, dict[str, Shares]]  # only those that moved


class Drift(TypedDict):
    """Population stability indices."""

    scores: float | None
    decisions: float | None
    features: dict[FeatureName, float | None] | None
    alarms: int  # how many are large, and beyond chance
    moved: list[str]  # a sentence for each of those
    bins: DriftBins


class ReferenceFacts(TypedDict):
    file: str
    checksum: str
    rows: int
    incomparable: dict[str, str]  # scores or decisions -> why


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
    versus_models: list[ModelStamp] | None


class Merged(TypedDict):
    reports: list[str]
    fingerprints: list[str] | None  # by which a later merge knows those reports again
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
    default_labels: list[str] | None  # the classes that --label-default gave
    reference: ReferenceFacts | None
    merged: Merged | None
    warnings: list[str]
    run: Run


class Setting(_Facts):
    """What a report says that is no sum over rows. A key that older reports lack must allow None."""

    constraints: dict[ConstraintName, ConstraintFacts] | None
    constraints_cost: Gap | None
    explore: Exploring | None
    sweep: list[SweptValue] | None


class Summary(_Facts):
    format: int
    rows: int
    bad_rows: int
    undecided_rows: int
    empty_rows: int | None
    decisions: dict[ActionName, int]
    shares: dict[ActionName, float | None]
    expected: WholeExpected
    realized: WholeRealized | None
    baselines: Baselines
    calibration: Calibration | None
    counterfactual: Counterfactual | None
    versus: dict[ChallengerName, Challenger | None] | None
    contest: Contest | None
    limits_cost: LimitsCost | None
    constraints: dict[ConstraintName, ConstraintFigures] | None
    constraints_cost: ConstraintsCost | None
    explore: Explored | None
    sweep: list[SweepStep] | None
    drift: Drift | None
    groups: dict[GroupName, Figures] | None
    undefined: dict[str, str]
