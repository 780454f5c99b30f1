"""The sums behind the expected and realized costs, and their baselines."""

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, pick
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.tally import Over, Tally, declare

_BASELINES = ("most_probable", "current", "constant", "perfect")

declare(Over.ALL_ROWS, "decisions", "weight", "expected", "expected_variance", "gains")
declare(Over.ALL_ROWS, *(f"expected_{name}" for name in _BASELINES))
declare(Over.LABELLED_ROWS, "labelled_by_action", "labelled_by_class", "labelled_weight_powers")
declare(Over.LABELLED_ROWS, "class_weight", "class_cost", "realized")
declare(Over.LABELLED_ROWS, *(f"{kind}_{name}" for kind in ("realized", "saving") for name in _BASELINES))


def count_expected(tally: Tally, block: Block, add: Adder) -> None:
    actions = len(block.expected)
    outcomes = block.costs.taking(block.actions)
    chosen = pick(block.expected, block.actions)
    tally.grouped.sums |= {
        "decisions": add.unweighted().by(block.actions, actions),
        "weight": add.total(),
        "expected": add.total(chosen),
        "expected_variance": add.total(block.mean(np.square(outcomes - chosen)), power=2),
        "expected_constant": add.total(block.always(block.expected)),
        "expected_perfect": add.total(block.mean(block.least)),
        **{
            f"expected_{name}": add.total(pick(block.expected, rival)) for name, rival in block.rivals.items()
        },
    }
    tally.overall["gains"] = np.array(float(block.costs.has_gains))


def count_realized(tally: Tally, block: Block, labels: Indices, add: Adder) -> Floats:
    """Returns what each row cost."""
    classes, actions = block.costs.fixed.shape
    cells = block.costs.given(labels)
    cost = pick(cells, block.actions)
    baselines = {name: pick(cells, rival) for name, rival in block.rivals.items()}
    baselines |= {"constant": block.always(cells), "perfect": block.costs.bar(cells).min(axis=0)}
    tally.grouped.sums |= {
        "labelled_by_action": add.unweighted().by(block.actions, actions),
        "labelled_by_class": add.unweighted().by(labels, classes),
        "labelled_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "class_weight": add.by(labels, classes),
        "class_cost": add.by(labels, classes, cost),
        "realized": add.moments(cost),
        **{f"realized_{name}": add.total(values) for name, values in baselines.items()},
        **{f"saving_{name}": add.moments(values - cost) for name, values in baselines.items()},
    }
    return cost
