"""The other ways to decide that a report compares with, and whether each keeps the bounds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import listed
from bayescost_cli.report.sample import Measure, Sample
from bayescost_cli.report.schema import Mean
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.figures import Baseline, baseline, best_constant


class Rival(NamedTuple):
    name: str  # in a table
    phrase: str  # in a sentence
    baseline: Baseline
    keeps_bounds: bool  # for certain

    def saving(self, measure: Measure) -> Mean | None:
        if measure == "expected":
            return None
        return self.baseline["saving"] if measure == "realized" else self.baseline["deploy_saving"]


def rivals(report: Report) -> list[Rival]:
    perfect = Rival("Perfect foresight", "perfect foresight", report.summary["baselines"]["perfect"], False)
    return [*filter(None, [compared(report)]), *simple_rivals(report), perfect]


def compared(report: Report) -> Rival | None:
    summary, whole = report
    if not (figures := summary["baselines"]["current"]):
        return None
    phrase = f"the decisions in {listed(summary['columns']['compare'], 2)}"
    keeps_bounds = _keeps_bounds(whole.sums.get("current_decisions"), whole)
    return Rival(" / ".join(summary["columns"]["compare"]), phrase, figures, keeps_bounds)


def simple_rivals(report: Report) -> Iterator[Rival]:
    """Give the likeliest class, the best single action and, if it is another, the best within the bounds."""
    summary, whole = report
    names = "Likeliest class", "choosing the likeliest class"
    if not summary["classes"]:
        names = "The mean alone", "acting on the mean forecast alone"
    keeps_bounds = _keeps_bounds(whole.sums.get("most_probable_decisions"), whole)
    yield Rival(*names, summary["baselines"]["most_probable"], keeps_bounds)

    actions = summary["actions"]
    within = [action for action in range(len(actions)) if _keeps_bounds(_always(action, whole), whole)]
    for action in dict.fromkeys([best_constant(whole), best_constant(whole, within)]):
        name, figures = actions[action], baseline(whole.aside(), "constant", action)
        yield Rival(f"Always {name}", f"always choosing {name}", figures, action in within)


def _always(action: int, whole: Sample) -> Floats | None:
    """Count the decisions of one action for all. They are unknown where `allow` sends some rows elsewhere."""
    if whole.context.actions[action] in whole.cost_file.get("allow", ()):
        return None
    return np.where(np.arange(len(whole.context.actions)) == action, float(whole.rows), 0.0)


def _keeps_bounds(decisions: Floats | None, whole: Sample) -> bool:
    """It is sure of a constraint only where no row gets an action that counts, and using none will do."""
    setting = whole.setting
    # Decisions that were taken have no limits in the report, but may have been taken under the file's.
    limits = dict.fromkeys(whole.cost_file.get("limits", ()), 0)
    limits |= {action: each["limit"] for action, each in (setting["limits"] or {}).items()}
    if decisions is None:
        return not limits and not setting["constraints"]
    for name, facts in (setting["constraints"] or {}).items():
        table = whole.context.tally.tables.get(f"constraint/{name}")
        allows_none = facts["side"] == "at_most" and not (table and (table.sums["bound"] < 0).any())
        if not allows_none or (decisions * whole.sums.get(f"valued_actions/{name}", 1)).any():
            return False
    return all(decisions[setting["actions"].index(action)] <= limit for action, limit in limits.items())


def compared_costs(report: Report, others: Sequence[Rival]) -> dict[str, list[float | None]]:
    """Give each kind of figure that can be compared: for these decisions, and then for each rival."""
    summary, whole = report
    realized = summary["realized"]
    if whole.measure == "deploy_mean":
        return {"Per row at priors.deploy": [report.own_cost, *(r.baseline["deploy_mean"] for r in others)]}
    expected = [summary["expected"]["total"], *(rival.baseline["expected"] for rival in others)]
    if whole.goes_by_evidence:
        return {"Risk": [total and total / float(whole.sums["weight"]) for total in expected]}
    seen = [realized["total"] if realized else None, *(rival.baseline["realized"] for rival in others)]
    return {"Expected": expected, "Realized": seen}
