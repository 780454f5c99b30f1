"""From a block of decided rows to its tally. In the topics, `w` is a row's weight, and 1 without weights."""

from collections.abc import Mapping

import numpy as np

from bayescost_cli.inputs.cases import Decisions, Scenario, written
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Keyed, Over, Tally, declare
from bayescost_cli.report.topics import bins, exploring, limits, sweep, versus
from bayescost_cli.report.topics.calibration import counting as calibration
from bayescost_cli.report.topics.constraints import counting as constraints
from bayescost_cli.report.topics.costs import counting as costs
from bayescost_cli.report.topics.counterfactual import figures as counterfactual
from bayescost_cli.report.topics.outcomes import counting as outcomes

declare(Over.RARE_ROWS, "bad_rows", "undecided_rows", "hidden_rows")
declare(Over.ALL_ROWS, "empty_rows")


def count(
    decisions: Decisions, uncounted: Mapping[str, int], with_bins: bool, with_priors: bool = True
) -> Tally:
    """`uncounted` says how many rows of the block are not among the decisions, by the reason.

    Only the plots and drift need the bins, and only a run with deploy priors can reweight its baselines.
    """
    cases = written(decisions).cases
    tally = Tally(
        Keyed.of(cases.group_names, {}), {name: np.array(float(n)) for name, n in uncounted.items()}
    )
    add = Adder(len(cases), cases.weights, cases.groups, len(cases.group_names))
    block = Block.of(written(decisions), decisions.get(Scenario("compare")))

    costs.count_expected(tally, block, add)
    outcomes.count_expected(tally, block, add)
    limits.count(tally, decisions)
    constraints.count(tally, decisions, add)
    counterfactual.count(tally, decisions, add)
    exploring.count(tally, decisions)
    sweep.count(tally, decisions)
    versus.count(tally, decisions, block, add, with_priors)
    if with_bins:
        bins.count_expected(tally, block, add)
    if cases.hidden is not None:
        tally.by_group["hidden_rows"] = add.unweighted().total(cases.hidden.astype(np.float64))

    if (labels := cases.labels) is not None:
        if not (labelled := labels >= 0).all():
            block, add, labels = block.select(labelled), add.select(labelled), labels[labelled]
        cost = costs.count_realized(tally, block, labels, add, with_priors)
        outcomes.count_realized(tally, block, labels, add, cost)
        calibration.count(tally, block, labels, add)
        if with_bins:
            bins.count_realized(tally, block, labels, add)
    return tally
