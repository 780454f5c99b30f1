"""The sums behind the counterfactual figures. Each has a series of them, named `figure/policy`."""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.inputs.cases import Cases, Decided, Decisions, Scenario, written
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.tally import Over, Sums, Tally, declare
from bayescost_cli.report.topics.counterfactual.control import control_sums
from bayescost_cli.report.topics.counterfactual.log import Estimate, Log
from bayescost_cli.report.topics.counterfactual.support import support_sums

TINY_PROPENSITY = 0.001

declare(Over.ALL_ROWS, "counterfactual", "counterfactual_support", "counterfactual_weight_powers")
declare(
    Over.ALL_ROWS, "counterfactual_rows", "counterfactual_due", "counterfactual_seen", "tiny_propensities"
)
declare(Over.RARE_ROWS, "counterfactual_control", "counterfactual_unmet")
declare(Over.RARE_ROWS, "experiment_rows", "scoreless_rows", "by_action_rows")


def count(tally: Tally, decisions: Decisions, add: Adder) -> None:
    cases = written(decisions).cases
    is_log = Scenario("decided") in decisions and cases.propensities is not None
    has_scores = not is_log or Scenario() in decisions
    by_action = any(each and each.cases.by_action is not None for each in decisions.values())
    kinds = {
        "experiment": is_log or by_action,
        "scoreless": not has_scores,
        "by_action": cases.by_action is not None,
    }
    tally.overall |= {f"{kind}_rows": np.array(float(len(cases))) for kind, holds in kinds.items() if holds}
    if is_log:
        log = Log(cases, written(decisions).actions, has_scores, by_action)
        tally.by_group.update(_of_labels(written(decisions), add.unweighted()))
        tally.by_group.update(_of_policies(log, decisions, has_scores, add.select(log.rows)))


def _of_labels(taken: Decided, add: Adder) -> Sums:
    """By action, the rows that should have a label, and those that have."""
    cases, actions = taken
    assert cases.labels is not None
    assert cases.propensities is not None
    is_seen, size = cases.labels >= 0, len(cases.expected.values)
    return {
        "counterfactual_due": add.by(actions, size, _is_due(cases)),
        "counterfactual_seen": add.by(actions, size, is_seen.astype(np.float64)),
        "tiny_propensities": add.total((is_seen & (cases.propensities < TINY_PROPENSITY)).astype(np.float64)),
    }


def _is_due(cases: Cases) -> Floats:
    is_due = np.ones(len(cases)) if cases.mature is None else cases.mature.astype(np.float64)
    return is_due if cases.hidden is None else is_due * ~cases.hidden


def _of_policies(log: Log, decisions: Decisions, has_scores: bool, add: Adder) -> Sums:
    taken, own = log.taken(), decisions.get(Scenario())
    rule = log.following(own.actions) if own else None
    sums = {
        "counterfactual_rows": add.unweighted().total(),
        "counterfactual_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "counterfactual/cost/taken": add.moments(taken.values),
        "counterfactual_support/cost/taken": support_sums(taken, add),
    }

    def judge(policy: str, estimate: Estimate) -> None:
        sums[f"counterfactual_support/cost/{policy}"] = support_sums(estimate, add)
        for figure, values in (("cost", estimate.values), ("taken_saves", estimate.values - taken.values)):
            sums[f"counterfactual/{figure}/{policy}"] = add.moments(values)
            if not has_scores:
                sums[f"counterfactual_control/{figure}/{policy}"] = control_sums(values, estimate, add)
        if rule is not None and estimate is not rule:
            sides = [support_sums(side, add, estimate.actions != rule.actions) for side in (estimate, rule)]
            sums[f"counterfactual/rule_saves/{policy}"] = add.moments(estimate.values - rule.values)
            sums[f"counterfactual_support/rule_saves/{policy}"] = np.stack(sides, axis=1)

    if rule is not None:
        judge("rule", rule)
    for action in range(len(written(decisions).cases.expected.values)):
        judge(f"always/{action}", log.always(action))
    for scenario, decided in decisions.items():
        policy = "rule" if scenario.challenger is None else f"versus/{scenario.challenger}"
        if decided is None:
            sums[f"counterfactual_unmet/{policy}"] = add.unweighted().total()
        elif scenario.challenger is not None:
            judge(policy, log.following(decided.actions))
    return sums
