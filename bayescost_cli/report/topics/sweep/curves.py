"""A param's steps as lines, for a table and for a plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bayescost_cli.report.schema import Summary, SweepStep
from bayescost_cli.report.topics.versus.names import champion_name

_MOST_CONSTANTS = 3


class Line(NamedTuple):
    name: str
    role: Literal["champion", "challenger", "constant"]
    values: Sequence[float | None]


@dataclass(frozen=True)
class Curves:
    param: str
    steps: Sequence[SweepStep]
    is_bound: bool
    is_benefit: bool  # then the lines are gains per labelled row, and otherwise total costs
    lines: Sequence[Line]  # of realized figures; none without fair labels


def curves_of(summary: Summary) -> Iterator[Curves]:
    for param in dict.fromkeys(step["param"] for step in summary["sweep"] or ()):
        steps = [step for step in summary["sweep"] or () if step["param"] == param]
        is_bound = any(step["saving"] is not None for step in steps)
        # One action for all would break the bound, and is the same at each of its values.
        lines = [line for line in _lines(summary, steps) if not (is_bound and line.role == "constant")]
        if is_benefit := _is_benefit(lines):
            weight = _labelled_weight(summary)
            lines = [line._replace(values=[v and -v / weight for v in line.values]) for line in lines]
        yield Curves(param, steps, is_bound, is_benefit, lines)


def shown_lines(curves: Curves) -> list[Line]:
    """Of many constant actions, those that do best."""
    sign = -1 if curves.is_benefit else 1
    constants = [line for line in curves.lines if line.role == "constant"]
    best = sorted(constants, key=lambda line: min(math.inf if v is None else sign * v for v in line.values))
    return [line for line in curves.lines if line not in best[_MOST_CONSTANTS:]]


def _lines(summary: Summary, steps: Sequence[SweepStep]) -> Iterator[Line]:
    if all(step["realized"] is None for step in steps):
        return
    yield Line(champion_name(summary), "champion", [step["realized"] for step in steps])
    for name in steps[0]["versus"] or ():
        yield Line(name, "challenger", [(step["versus"] or {}).get(name) for step in steps])
    for action in summary["actions"]:
        yield Line(f"Always {action}", "constant", [(step["always"] or {}).get(action) for step in steps])


def _is_benefit(lines: Sequence[Line]) -> bool:
    """Whether the costs are counted from an action that is always free, and some are gains."""
    has_free_action = any(line.role == "constant" and not any(line.values) for line in lines)
    return has_free_action and any((value or 0) < 0 for line in lines for value in line.values)


def _labelled_weight(summary: Summary) -> float:
    assert summary["realized"] is not None
    return sum(sum(cells.values()) for cells in summary["realized"]["confusion"].values())
