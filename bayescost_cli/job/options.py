"""What a job is told. Each field is named after its flag, and combinations are checked here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

from bayescost_cli.decision.posteriors import ScoreKind
from bayescost_cli.errors import UsageError, choices, quoted
from bayescost_cli.tables.numbers import MOST_DIGITS
from bayescost_cli.tables.table import TableSource
from bayescost_cli.tables.writer import DEFAULT_DIGITS

Choice = TypeVar("Choice", bound=StrEnum)


def member(kind: type[Choice], name: str, flag: str) -> Choice:
    try:
        return kind(name)
    except ValueError:
        hint = choices(name, list(kind), "choices")
        raise UsageError(f"{flag} does not know {quoted(name)}", hint=hint) from None


@dataclass(frozen=True)
class ScoreOptions:
    prob: Mapping[str, str] = field(default_factory=dict)  # class -> column
    prob_pattern: str | None = None
    prob_vector: str | None = None
    scores: ScoreKind | None = None
    normalize: bool = False

    def __post_init__(self) -> None:
        if bool(self.prob) + (self.prob_pattern is not None) + (self.prob_vector is not None) > 1:
            raise UsageError("--prob, --prob-pattern and --prob-vector rule each other out", hint="pass one")
        if self.prob_pattern is not None and self.prob_pattern.count("{}") != 1:
            message = f"--prob-pattern {quoted(self.prob_pattern)} must hold one {{}}, where the class goes"
            raise UsageError(message, hint="as in --prob-pattern 'p_{}'")

    @property
    def kind(self) -> ScoreKind:
        return self.scores or ScoreKind.PROBABILITY

    @property
    def names_columns(self) -> bool:
        return bool(self.prob) or self.prob_pattern is not None or self.prob_vector is not None


@dataclass(frozen=True)
class TruthOptions:
    label: str | None = None
    weight: str | None = None
    decided: str | None = None
    labels: TableSource | None = None
    id: str | None = None
    label_default: str | None = None

    def __post_init__(self) -> None:
        if (self.labels is None) != (self.id is None):
            raise UsageError("--labels and --id go together", hint="as in --labels outcomes.csv --id id")
        if self.label is None and (self.labels is not None or self.label_default is not None):
            flag = "--label-default" if self.labels is None else "--labels"
            raise UsageError(f"{flag} needs --label", hint="name the column that holds the true class")


@dataclass(frozen=True)
class ReportOptions:
    by: str | None = None
    compare: str | None = None
    weight_by_evidence: bool = False
    sweep: Mapping[str, Sequence[str]] = field(default_factory=dict)  # param -> values


class Extra(StrEnum):
    MARGIN = "margin"
    COSTS = "costs"
    POSTERIORS = "posteriors"
    MOST_PROBABLE = "most-probable"
    REALIZED = "realized"


@dataclass(frozen=True)
class ColumnOptions:
    keep: Sequence[str] | None = None
    add: Sequence[Extra] = ()
    prefix: str = ""
    precision: int = DEFAULT_DIGITS

    def __post_init__(self) -> None:
        if not 1 <= self.precision <= MOST_DIGITS:
            raise UsageError(f"--precision must be from 1 to {MOST_DIGITS} significant digits")


class OnBad(StrEnum):
    STOP = "stop"
    SKIP = "skip"
    BLANK = "blank"
