"""The sums behind the expected and realized costs, and their baselines."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Tally, declare
from bayescost_cli.report.topics.costs import savings

_BASELINES = ("most_probable", "current", "constant", "perfect")

declare(Over.ALL_ROWS, "decisions", "weight", "expected", "expected_variance", "gains", "weight_squares")
declare(Over.ALL_ROWS, *(f"expected_{name}" for name in _BASELINES))
declare(Over.LABELLED_ROWS, "labelled_by_action", "labelled_by_class", "labelled_weight_powers")
declare(Over.LABELLED_ROWS, "class_weight", "class_cost", "realized")
declare(Over.LABELLED_ROWS, *(f"{kind}_{name}" for kind in ("realized", "saving") for name in _BASELINES))
declare(Over.ALL_ROWS, "current_decisions")
declare(Over.LABELLED_ROWS, "labelled_by_current", "class_weight_squares")


def count_own_expected(tally: Tally, block: Block, add: Adder) -> None:
    """The sums that depend on the decisions, and not on the baselines."""
    outcomes = block.costs.taking(block.actions)
    chosen = pick(block.expected, block.actions)
    tally.grouped.sums |= {
        "decisions": add.unweighted().by(block.actions, len(block.expected)),
        "expected": add.total(chosen),
        "expected_variance": add.total(block.mean(np.square(outcomes - chosen)), power=2),
    }


def count_expected(tally: Tally, block: Block, add: Adder) -> None:
    count_own_expected(tally, block, add)
    tally.grouped.sums |= {
        "weight": add.total(),
        "expected_constant": add.total(block.always(block.expected)),
        "expected_perfect": add.total(block.mean(block.least)),
        **{
            f"expected_{name}": add.total(pick(block.expected, rival)) for name, rival in block.rivals.items()
        },
    }
    if (current := block.rivals.get("current")) is not None:
        tally.by_group["current_decisions"] = add.unweighted().by(current, len(block.expected))
    tally.overall["weight_squares"] = add.overall().total(power=2)[0]
    tally.overall["gains"] = np.array(float(block.costs.has_gains))


def count_own_realized(tally: Tally, block: Block, labels: Indices, add: Adder, cost: Floats) -> None:
    classes, actions = block.costs.fixed.shape
    tally.grouped.sums |= {
        "labelled_by_action": add.unweighted().by(block.actions, actions),
        "class_cost": add.by(labels, classes, cost),
        "realized": add.moments(cost),
    }


def count_realized(tally: Tally, block: Block, labels: Indices, add: Adder, with_priors: bool) -> Floats:
    """Returns what each row cost."""
    classes, actions = block.costs.fixed.shape
    cells = block.costs.given(labels)
    cost = pick(cells, block.actions)
    count_own_realized(tally, block, labels, add, cost)
    by_class = add.unweighted().by(labels, classes)
    tally.grouped.sums |= {
        "labelled_by_class": by_class,
        "labelled_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "class_weight": add.by(labels, classes) if add.is_weighted else by_class,
    }
    baselines = {name: pick(cells, rival) for name, rival in block.rivals.items()}
    baselines |= {"constant": block.always(cells), "perfect": block.costs.bar(cells).min(axis=0)}
    for name, values in baselines.items():
        tally.by_group[f"realized_{name}"] = add.total(values)
        savings.count(tally, name, values - cost, block, labels, add, with_priors)
    if (current := block.rivals.get("current")) is not None:
        tally.by_group["labelled_by_current"] = add.unweighted().by(current, actions)
        savings.count_stakes(tally, "current", block, current, add)
    if with_priors:
        tally.by_group["class_weight_squares"] = add.by(labels, classes, power=2)
    return cost
