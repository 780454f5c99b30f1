"""For two classes: the total cost, were a threshold on the second class's posterior put elsewhere."""

import json
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.bins import BINS, EDGES
from bayescost_cli.rule.regions import Region, regions

_KEYS_OF_THE_MATRIX = ("classes", "actions", "costs", "abstain", "params", "lookups")


@frozen
class Curve:
    """One boundary moves between its neighbours, which stay where they are."""

    below: int  # the action under the threshold
    above: int
    threshold: float
    thresholds: Floats
    totals: Floats


@frozen
class Curves:
    curves: Sequence[Curve]
    is_realized: bool
    actual: float  # what the decisions cost
    marked: float  # the cost at the curves' own thresholds
    why_no_threshold: str | None  # if so, those are the best fixed thresholds and not the rule's
    weights: Floats  # by bin


def threshold_curves(report: Report) -> Curves | None:
    summary, sums = report.summary, report.tally.overall
    if "bins_expected" not in sums or not (found := _costs_by_bin(report)):
        return None
    (costs, actual), weights = found, sums["bins_weight"]
    if actual is None or np.count_nonzero(weights) < 2 or not np.isfinite(costs).all():
        return None
    below = np.c_[np.zeros(len(costs)), costs.cumsum(axis=1)]  # (action, edge)
    rule = _rule(summary)
    if isinstance(rule, str):
        ladder, edges = _best_edges(below, _ladder(sums["bins_expected"], weights, summary))
        thresholds = EDGES[edges].tolist()
    else:
        ladder, thresholds = [region.action for region in rule], [region.start for region in rule[1:]]
        edges = sorted(_edge_at(*pair, sums["bins_expected"]) for pair in pairwise(rule))
    if not edges:
        return None
    stops = [0, *edges, BINS]
    total = float((below[ladder, stops[1:]] - below[ladder, stops[:-1]]).sum())
    curves = []
    for index, (lower, upper) in enumerate(pairwise(ladder)):
        extra, reach = below[lower] - below[upper], slice(stops[index], stops[index + 2] + 1)
        totals = total + (extra[reach] - extra[edges[index]])
        curves.append(Curve(lower, upper, thresholds[index], EDGES[reach], totals))
    why = rule if isinstance(rule, str) else None
    return Curves(curves, report.whole.measure != "expected", actual, total if why else actual, why, weights)


def _costs_by_bin(report: Report) -> tuple[Floats, float | None] | None:
    """Give each action's total in each bin, and that of the decisions, by the report's one measure."""
    summary, whole = report
    sums, realized = whole.sums, summary["realized"]
    if not realized or whole.measure == "expected":
        return sums["bins_expected"], summary["expected"]["total"]
    if whole.measure == "realized":
        return None if whole.context.is_resampled else (sums["bins_realized"], realized["total"])
    if (of_second := sums.get("bins_second_realized")) is None:
        return None
    first, second = factors = whole.context.to_deploy
    costs = first * (sums["bins_realized"] - of_second) + second * of_second
    return costs, float(sums["class_cost"] @ factors)


def _rule(summary: Summary) -> list[Region] | str:
    """Give the ranges of the posterior that gave each action, or why there are none."""
    file = summary["run"]["costs"]
    if "decided" in summary["columns"]:
        return "the decisions were read from a column"
    if file is None:
        return "the merged runs had different costs"
    if any(each and each["changed"] for each in (summary["limits_cost"], summary["constraints_cost"])):
        return "the bounds move some rows"
    if summary["explore"]:
        return "some rows get a random action"
    if "allow" in file:
        return "not every action is open to every row"
    needed = {key: file[key] for key in _KEYS_OF_THE_MATRIX if key in file}
    if isinstance(file.get("costs"), list):
        # Positions stand in for the names, which may hold characters that JSON allows and YAML does not.
        needed |= {"classes": [0, 1], "actions": list(range(len(summary["actions"])))}
    text = json.dumps(needed, ensure_ascii=False)
    try:
        compiled = CompiledCosts(parse_cost_file(text.encode(), "run.costs"))
    except BayescostError:
        return "the cost file on record cannot be read"
    if compiled.cells.by_row:
        return "costs differ from row to row"
    return [region for region in regions(compiled.cells.fixed) if region.start < region.end]


def _edge_at(lower: Region, upper: Region, expected: Floats) -> int:
    """The bin that a threshold cuts through goes to the action that suits its rows better."""
    cut = min(int(np.searchsorted(EDGES, upper.start, side="right")) - 1, BINS - 1)
    first, second = sorted((lower.action, upper.action))
    winner = second if expected[second, cut] < expected[first, cut] else first
    return cut + (winner == lower.action)


def _ladder(expected: Floats, weights: Floats, summary: Summary) -> list[int]:
    """Give the actions in play, from the one that suits a low posterior to the one that suits a high one."""
    filled = weights > 0
    taken = np.flatnonzero(list(summary["decisions"].values()))
    in_play = np.union1d(taken, expected[:, filled].argmin(axis=0))
    middles = (EDGES[:-1] + EDGES[1:]) / 2
    slopes = expected[in_play] @ (middles - np.average(middles, weights=weights))
    ladder: list[int] = in_play[np.argsort(-slopes, kind="stable")].tolist()
    return ladder


def _best_edges(below: Floats, ladder: list[int]) -> tuple[list[int], list[int]]:
    """Find the cheapest rising edges by dynamic programming, and the rungs that they do not skip."""
    least, starts = below[ladder[0]], []  # least[edge]: of the bins below it, by the actions so far
    for action in ladder[1:]:
        starts.append(least - below[action])
        least = np.minimum.accumulate(starts[-1]) + below[action]
    edges = [BINS]
    for costs in reversed(starts):
        ties = np.flatnonzero(costs[: edges[0] + 1] == costs[: edges[0] + 1].min())
        edges.insert(0, int(ties[len(ties) // 2]))
    stops = [0, *edges]
    kept = [rung for rung in range(len(ladder)) if stops[rung] < stops[rung + 1]]
    if len(kept) == 1:  # one action is best throughout, and the curve is there to show it
        kept = sorted({0, *kept, len(ladder) - 1})
    return [ladder[rung] for rung in kept], [stops[rung] for rung in kept[1:]]
