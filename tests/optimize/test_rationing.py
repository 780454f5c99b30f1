import numpy as np
import pytest

from bayescost_cli.optimize.rationing import NoActionFitsError, Ration, ration
from bayescost_cli.rule.rule import ExpectedCosts


def in_blocks(costs, uses, groups, bounds, size):
    used, actions = [np.zeros(len(each)) for each in bounds], []
    for start in range(0, costs.shape[1], size):
        rows = slice(start, start + size)
        rations = [
            Ration(dict(enumerate(use[1:, rows], 1)), group[rows], bound, so_far)
            for use, group, bound, so_far in zip(uses, groups, bounds, used, strict=True)
        ]
        actions += ration(ExpectedCosts(costs[:, rows], np.ones_like(costs[:, rows])), rations).tolist()
    return actions


@pytest.mark.parametrize("seed", range(20))
def test_it_is_the_plain_loop_whatever_the_block_size(seed):
    random, rows = np.random.default_rng(seed), 200
    costs = random.integers(-5, 5, (3, rows)).astype(float)
    costs[2, random.random(rows) < 0.2] = np.inf
    uses = random.integers(0, 4, (2, 3, rows)) * np.array([0.0, 1, 1])[:, None]
    groups, bounds = (
        [random.integers(0, 4, rows), np.zeros(rows, int)],
        [np.array([0.0, 9, 30, 900]), np.array([90.0])],
    )
    left, expected = [each.copy() for each in bounds], []
    for row in range(rows):
        fitting = [a for a in range(3) if all(uses[k, a, row] <= left[k][groups[k][row]] for k in (0, 1))]
        expected.append(min(fitting, key=lambda action: costs[action, row]))
        for k in (0, 1):
            left[k][groups[k][row]] -= uses[k, expected[-1], row]
    for size in (1, 7, rows):
        assert in_blocks(costs, uses, groups, bounds, size) == expected


def test_tenths_fill_their_bound():
    costs, uses = np.array([[1.0] * 4, [0.0] * 4]), np.array([[[0] * 4, [0.1] * 4]])
    assert in_blocks(costs, uses, [np.zeros(4, int)], [np.array([0.3])], 4) == [1, 1, 1, 0]


def test_a_row_that_nothing_fits_is_named():
    costs, uses = np.array([[np.inf] * 3, [0.0] * 3]), np.ones((1, 2, 3))
    with pytest.raises(NoActionFitsError) as caught:
        in_blocks(costs, uses, [np.zeros(3, int)], [np.array([2.0])], 3)
    assert caught.value.row == 2
