"""Each challenger's own sums, as `versus/SUM/NAME`, and what each of two sides saves against the other."""

from itertools import combinations

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.inputs.cases import Decisions, written
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Tally, declare
from bayescost_cli.report.topics.calibration import counting as calibration
from bayescost_cli.report.topics.costs import counting as costs
from bayescost_cli.report.topics.costs import savings
from bayescost_cli.report.topics.outcomes import counting as outcomes
from bayescost_cli.report.topics.versus.names import pair_key

declare(Over.ALL_ROWS, "versus")
declare(Over.LABELLED_ROWS, "versus_labelled", "saving_versus")


def count(tally: Tally, decisions: Decisions, ours: Block, add: Adder, with_priors: bool) -> None:
    blocks = {}
    for scenario, decided in decisions.items():
        if (name := scenario.challenger) is None or scenario.step is not None:
            continue
        # One that cannot keep the constraints gets stand-ins, so that sums merge. NaN marks them.
        blocks[name], own = ours.decided_by(decided) if decided else ours, Tally()
        costs.count_own_expected(own, blocks[name], add)
        changed = blocks[name].actions != ours.actions
        own.by_group["changed"] = add.unweighted().total(changed.astype(np.float64)) * (
            1 if decided else np.nan
        )
        _adopt(tally, own, "versus", name)
    if blocks and (labels := written(decisions).cases.labels) is not None:
        if not (labelled := labels >= 0).all():
            blocks = {name: block.select(labelled) for name, block in blocks.items()}
            ours, add, labels = ours.select(labelled), add.select(labelled), labels[labelled]
        _count_realized(tally, ours, blocks, labels, add, with_priors)


def _count_realized(
    tally: Tally, ours: Block, blocks: dict[str, Block], labels: Indices, add: Adder, with_priors: bool
) -> None:
    cells = ours.costs.given(labels)
    paid: dict[str | None, Floats] = {None: pick(cells, ours.actions)}
    for name, block in blocks.items():
        own, paid[name] = Tally(), pick(cells, block.actions)
        costs.count_own_realized(own, block, labels, add, paid[name])
        outcomes.count_outcomes(own, block, labels, add)
        calibration.count(own, block, labels, add)
        _adopt(tally, own, "versus_labelled", name)

    def count_pair(tally: Tally, first: str | None, second: str, add: Adder) -> None:
        key, block = pair_key(first, second), ours if first is None else blocks[first]
        savings.count(tally, key, paid[second] - paid[first], block, labels, add, with_priors)
        savings.count_stakes(tally, key, block, blocks[second].actions, add)

    for name in blocks:
        count_pair(tally, None, name, add)
    among_themselves = Tally()
    for first, second in combinations(sorted(blocks), 2):
        count_pair(among_themselves, first, second, add.overall())
    tally.overall |= among_themselves.whole()


def _adopt(tally: Tally, own: Tally, family: str, name: str) -> None:
    for ours, theirs in ((tally.by_group, own.by_group), (tally.overall, own.overall)):
        ours |= {f"{family}/{key}/{name}": sums for key, sums in theirs.items()}
