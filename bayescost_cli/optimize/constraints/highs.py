"""HiGHS, silent and repeatable: minimise `costs · x` with `matrix @ x ≤ bounds` and `0 ≤ x ≤ most`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.frozen import frozen

TOLERANCE = 1e-9
_OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": TOLERANCE,
    "dual_feasibility_tolerance": TOLERANCE,
    "mip_feasibility_tolerance": TOLERANCE,
    "small_matrix_value": 1e-12,
}


@frozen
class Model:
    costs: Floats
    most: Floats
    bounds: Floats
    # The entries of the matrix:
    lines: Indices
    columns: Indices
    values: Floats


def minimize(model: Model) -> tuple[Floats, Floats] | None:
    """Give a vertex of least cost and each line's price, unless the numbers are too much for HiGHS."""
    for presolve in ("off", "on"):  # it seldom pays here, but may rescue a badly scaled programme
        highs = _load(model, whole=False, presolve=presolve)
        _run(highs)
        if highs.getModelStatus().name == "kOptimal":
            solution = highs.getSolution()
            prices = -np.array(solution.row_dual)
            return np.array(solution.col_value), np.where(prices > TOLERANCE / 1000, prices, 0)
    return None


def minimize_whole(model: Model, start: Floats | None, gap: float, nodes: int) -> tuple[Floats | None, float]:
    """Give the best whole numbers found, and a cost that none go below: infinite if there are none."""
    highs = _load(model, whole=True, mip_rel_gap=0.0, mip_abs_gap=gap, mip_max_nodes=nodes)
    if start is not None:
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    _run(highs)
    if highs.getModelStatus().name == "kInfeasible":
        return None, np.inf
    if not (solution := highs.getSolution()).value_valid:
        return None, -np.inf
    return np.round(solution.col_value), highs.getInfo().mip_dual_bound


def _load(model: Model, whole: bool, **options: Any) -> Any:
    import highspy

    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in (_OPTIONS | options).items():
        highs.setOptionValue(name, value)
    width, height = len(model.costs), len(model.bounds)
    order = model.columns.argsort(kind="stable")
    starts = model.columns[order].searchsorted(np.arange(width)).astype(np.int32)
    sizes = width, height, len(order)
    objective = int(highspy.ObjSense.kMinimize), 0.0, model.costs
    ranges = np.zeros(width), model.most, np.full(height, -np.inf), model.bounds
    matrix = starts, model.lines[order].astype(np.int32), model.values[order]
    layout, is_whole = int(highspy.MatrixFormat.kColwise), np.full(width, whole, np.int32)
    highs.passModel(*sizes, layout, *objective, *ranges, *matrix, is_whole)
    return highs


def _run(highs: Any) -> None:
    """Run it in a thread, since Python heeds no signal while its main one is in a library."""
    highs.HandleUserInterrupt = True
    pool = ThreadPoolExecutor(max_workers=1)
    try:
        pool.submit(highs.run).result()
    finally:
        highs.cancelSolve()
        pool.shutdown(wait=False)
