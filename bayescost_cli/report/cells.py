"""Where to keep a sum that has a value for each cell of class × action."""

from collections.abc import Callable

from bayescost_cli.core.arrays import Floats
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.tally import Tally

MOST_CELLS_BY_GROUP = 400
MOST_CELLS_LISTED = 1000
MOST_DENSE_CELLS = 40_000  # for a sum that is seldom 0 in any cell


def count_cells(tally: Tally, name: str, cells: int, add: Adder, count: Callable[[Adder], Floats]) -> None:
    """For each group, or with a large matrix for the whole input only."""
    if cells <= MOST_CELLS_BY_GROUP:
        tally.by_group[name] = count(add)
    else:
        tally.overall[name] = count(add.overall())[0]
