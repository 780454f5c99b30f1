"""The sums behind the expected and realized costs, and their baselines."""

from functools import partial

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, pick
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.block import Block
from bayescost_cli.report.cells import MOST_DENSE_CELLS, count_cells
from bayescost_cli.report.tally import Over, Tally, declare

_BASELINES = ("most_probable", "current", "constant", "perfect")

declare(Over.ALL_ROWS, "decisions", "weight", "expected", "expected_variance", "gains")
declare(Over.ALL_ROWS, *(f"expected_{name}" for name in _BASELINES))
declare(Over.LABELLED_ROWS, "labelled_by_action", "labelled_by_class", "labelled_weight_powers")
declare(Over.LABELLED_ROWS, "class_weight", "class_cost", "realized")
declare(Over.LABELLED_ROWS, *(f"{kind}_{name}" for kind in ("realized", "saving") for name in _BASELINES))
declare(Over.ALL_ROWS, "current_decisions")
declare(Over.LABELLED_ROWS, "labelled_by_current", "class_weight_squares", "class_saving")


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
    if "current" in block.rivals:
        tally.by_group["current_decisions"] = add.unweighted().by(block.rivals["current"], actions)
    tally.overall["gains"] = np.array(float(block.costs.has_gains))


def count_realized(tally: Tally, block: Block, labels: Indices, add: Adder, with_priors: bool) -> Floats:
    """Returns what each row cost."""
    classes, actions = block.costs.fixed.shape
    cells = block.costs.given(labels)
    cost = pick(cells, block.actions)
    baselines = {name: pick(cells, rival) for name, rival in block.rivals.items()}
    baselines |= {"constant": block.always(cells), "perfect": block.costs.bar(cells).min(axis=0)}
    savings = {name: values - cost for name, values in baselines.items()}
    by_class = add.unweighted().by(labels, classes)
    tally.grouped.sums |= {
        "labelled_by_action": add.unweighted().by(block.actions, actions),
        "labelled_by_class": by_class,
        "labelled_weight_powers": np.stack([add.total(None, power) for power in (1, 2, 3)], axis=-1),
        "class_weight": add.by(labels, classes) if add.is_weighted else by_class,
        "class_cost": add.by(labels, classes, cost),
        "realized": add.moments(cost),
        **{f"realized_{name}": add.total(values) for name, values in baselines.items()},
        **{f"saving_{name}": add.moments(values) for name, values in savings.items()},
    }
    if "current" in block.rivals:
        tally.by_group["labelled_by_current"] = add.unweighted().by(block.rivals["current"], actions)
    if with_priors:
        tally.by_group["class_weight_squares"] = add.by(labels, classes, power=2)
        for name, values in savings.items():
            if (cells := classes * (actions if values.ndim > 1 else 1)) <= MOST_DENSE_CELLS:
                count_cells(
                    tally, f"class_saving/{name}", cells, add, partial(_by_class, labels, classes, values)
                )
    return cost


def _by_class(labels: Indices, classes: int, values: Floats, add: Adder) -> Floats:
    """`Σ w x`, `Σ w² x` and `Σ w² x²`, on the last axis."""
    plain = add.by(labels, classes, values)
    heavy = add.by(labels, classes, values, power=2) if add.is_weighted else plain
    return np.stack([plain, heavy, add.by(labels, classes, np.square(values), power=2)], axis=-1)
