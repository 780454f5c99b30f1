"""What a topic of the report is, and what it is given at each stage."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple, TypeVar

from bayescost_cli.core.frozen import frozen
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.document import Block
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import Figures, Setting, Summary
from bayescost_cli.report.tally import Merging, Tally

Value = TypeVar("Value")
Keys = Mapping[str, object]  # some keys of the JSON report, typed by the topic's own TypedDict


class Report(NamedTuple):
    summary: Summary
    whole: Sample  # the facts that the figures rest on: words ask it, and do not guess them from a null

    @property
    def tally(self) -> Tally:
        return self.whole.context.tally

    @property
    def currency(self) -> str | None:
        return self.summary["currency"]

    @property
    def flags(self) -> Mapping[str, Any]:
        return self.summary["run"]["flags"] or {}

    @property
    def own_name(self) -> str:
        return "Decisions taken" if self.whole.context.were_taken else "These decisions"

    @property
    def own_cost(self) -> float | None:
        """Give it by the one measure that is fair to their rivals too."""
        if self.whole.measure == "expected" or not (realized := self.summary["realized"]):
            return self.summary["expected"]["total"]
        return realized["total"] if self.whole.measure == "realized" else realized["deploy_mean"]

    @property
    def sign(self) -> int:
        """It is -1 where the decisions make a gain. Tables and plots then show gains, not costs below 0."""
        cost, realized = self.own_cost, self.summary["realized"]
        if cost is None and realized:
            cost = realized["total"]
        return -1 if (cost or 0) < 0 else 1

    @property
    def noun(self) -> str:
        return "gain" if self.sign < 0 else "cost"

    def signed(self, costs: Iterable[float | None]) -> list[float | None]:
        sign = self.sign
        return [cost and sign * cost for cost in costs]


class Room(NamedTuple):
    """How much a format has room for."""

    most_rows: int
    is_stored: bool = False  # then it is read later, so it repeats the warnings and says what made it
    is_brief: bool = False  # then it leaves out `contents.DETAILS`


class Passage(NamedTuple):
    """A section, or part of one. Its blocks are not asked for unless it is shown."""

    place: str  # one of `contents.PLACES`
    blocks: Iterable[Block]
    title: str | None = None


class Part(NamedTuple):
    """What is kept of a report while several are added up."""

    name: str
    setting: Setting
    rows: float
    weight: float


class Merge(NamedTuple):
    parts: Sequence[Part]
    tally: Tally  # already added up; a topic drops the sums that no longer mean anything
    notes: list[str]  # a topic adds what the reader must know

    @property
    def settings(self) -> list[Setting]:
        return [part.setting for part in self.parts]


def all_agree(values: Iterable[Any]) -> bool:
    first, *others = values
    return all(value == first for value in others)


def common(values: Iterable[Value]) -> Value | None:
    """The value that all have, or None if they differ."""
    each = list(values)
    return each[0] if all_agree(each) else None


def _nothing(*_: object) -> Any:
    return {}


@frozen(kw_only=True)
class Topic:
    """One subject of the report, stage by stage. A topic gives only the stages that it has."""

    sums: Mapping[str, Merging] = field(default_factory=dict)
    """How each of its sums and tables merges. A name also stands for every `name/anything`."""
    count: Callable[[Tally, DecidedRows], None] = _nothing
    count_labelled: Callable[[Tally, LabelledRows], None] = _nothing
    figures: Callable[[Sample], Keys] = _nothing
    """The keys that the whole input and each group have."""
    whole_figures: Callable[[Sample, Figures], Keys] = _nothing
    """The keys that only the whole input has, or has more of, given every topic's `figures`."""
    words: Callable[[Report, Room], Iterable[Passage]] = _nothing
    table_warnings: Callable[[Tally, Setting], Iterable[str]] = _nothing
    """These see the tally's tables before those that are too long for a report are dropped."""
    warnings: Callable[[Report], Iterable[str]] = _nothing
    merge: Callable[[Merge], Keys] = _nothing
    """Its keys of a merged report's `Setting`."""
