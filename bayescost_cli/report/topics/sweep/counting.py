"""The sums of a sweep. The first axis of each is the step, which is NaN where nothing can be decided."""

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.inputs.cases import Cases, Decided, Decisions, Scenario, unexplored, written
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import constant_costs
from bayescost_cli.report.regret import regret
from bayescost_cli.report.tally import Over, Tally, declare

declare(Over.ALL_ROWS, "regrets")  # the rows that a step would change, and the loss if they stay
declare(Over.ALL_ROWS, "sweep_expected", "sweep_recosted")  # the second counts rows whose costs it changes
declare(Over.LABELLED_ROWS, "sweep_realized", "sweep_always", "sweep_versus")


def count(tally: Tally, decisions: Decisions) -> None:
    steps = [best for name, best in decisions.items() if name.step is not None and not name.challenger]
    if not steps:
        return
    cases = written(decisions).cases
    add = Adder(len(cases), cases.weights)
    tally.overall |= {
        "regrets": np.array([regret(unexplored(decisions).actions, best) for best in steps]),
        "sweep_expected": np.array([_expected(best, add) for best in steps]),
        "sweep_recosted": np.array([_recosted(best, cases) for best in steps]),
    }
    if cases.labels is not None:
        _count_realized(tally, decisions, len(steps))


def _expected(best: Decided | None, add: Adder) -> float:
    return float(add.total(pick(best.cases.expected.values, best.actions))[0]) if best else np.nan


def _recosted(best: Decided | None, own: Cases) -> float:
    if best is None:
        return np.nan
    return float(np.count_nonzero((best.cases.expected.values != own.expected.values).any(axis=0)))


def _count_realized(tally: Tally, decisions: Decisions, steps: int) -> None:
    own = written(decisions).cases
    assert own.labels is not None
    labelled = own.labels >= 0
    add, labels = Adder(len(own), own.weights).select(labelled), own.labels[labelled]
    names = dict.fromkeys(scenario.challenger for scenario in decisions)
    totals: dict[str | None, Floats] = {name: np.full(steps, np.nan) for name in names}
    always = np.full((steps, len(own.expected.values)), np.nan)
    for step in range(steps):
        each = {name: decided for name in names if (decided := decisions[Scenario("rule", name, step)])}
        if not each:
            continue
        costs = next(iter(each.values())).cases.costs.select(labelled)
        cells = costs.given(labels)
        always[step] = add.total(constant_costs(costs, cells))[0]
        for name, decided in each.items():
            totals[name][step] = add.total(pick(cells, decided.actions[labelled]))[0]
    tally.overall |= {"sweep_realized": totals.pop(None), "sweep_always": always}
    tally.overall |= {f"sweep_versus/{name}": sums for name, sums in totals.items()}
