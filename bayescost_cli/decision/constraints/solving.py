"""The whole programme, given to HiGHS."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, pick
from bayescost_cli.decision.constraints.linear import LinearConstraint
from bayescost_cli.decision.constraints.refusals import InfeasibleError


@dataclass(frozen=True)
class Solution:
    actions: Indices
    prices: list[Floats]  # by constraint and group, what one more unit of slack would save
    gap: float  # no assignment that meets the constraints costs less than this one by more


def _whole(costs: Floats, constraints: Sequence[LinearConstraint], whole: bool):  # type: ignore[no-untyped-def]
    from scipy import optimize, sparse

    count, rows = costs.shape
    blocks = [sparse.csr_array((0, costs.size))]
    for each in constraints:
        use = np.concatenate([each.use.get(action, np.zeros(rows)) for action in range(count)])
        groups = np.zeros(rows, int) if each.groups is None else each.groups
        cells = np.tile(groups, count), np.arange(costs.size)
        blocks.append(sparse.csr_array((use, cells), (len(each.bounds), costs.size)))
    is_open = np.isfinite(costs.ravel())
    return optimize.linprog(
        np.where(is_open, costs.ravel(), 0),
        sparse.vstack(blocks),
        np.minimum(np.concatenate([[], *(each.bounds for each in constraints)]), 1e30),
        sparse.hstack([sparse.eye(rows)] * count),
        np.ones(rows),
        np.column_stack([np.zeros(costs.size), is_open]),
        integrality=int(whole),
    )


def dual_prices(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> list[Floats]:
    """Prices that, charged together, make the best assignment of split rows the cheapest for each row."""
    relaxed = _whole(costs, constraints, whole=False)
    if not relaxed.success:
        raise _conflict(costs, constraints)
    ends = np.cumsum([len(each.bounds) for each in constraints])
    return np.split(np.abs(relaxed.ineqlin.marginals), ends[:-1])


def solve(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> Solution:
    """`costs` is (action, row), infinite where barred; `plain` is each row's action without constraints."""
    if all(each.met(plain).all() for each in constraints):
        return Solution(plain, [np.zeros(len(each.bounds)) for each in constraints], 0.0)
    prices = dual_prices(costs, plain, constraints)
    found = _whole(costs, constraints, whole=True)
    if not found.success:
        raise replace(_conflict(costs, constraints), least=None)
    actions = found.x.reshape(costs.shape).argmax(axis=0)
    return Solution(actions, prices, abs(found.mip_gap * float(pick(costs, actions).sum())))


def _conflict(costs: Floats, constraints: Sequence[LinearConstraint]) -> InfeasibleError:
    given = [np.full(len(each.bounds), np.inf) for each in constraints]
    for index, each in enumerate(constraints):
        for group, bound in enumerate(each.bounds):
            error = InfeasibleError(index, group, {}, None, given)
            error.least = float(_least(costs, constraints, error, each.use)[0])
            if error.least > bound + 1e-9:
                error.conflict = {k: np.arange(len(given[k])) for k in range(index)}
                error.conflict[index] = np.array([group])
                return error
            given[index][group] = bound
    return error


def _least(
    costs: Floats, constraints: Sequence[LinearConstraint], error: InfeasibleError, use: Mapping[int, Floats]
) -> tuple[float, Indices]:
    groups = constraints[error.constraint].groups
    aim = np.where(np.isfinite(costs), 0, costs)
    for action, line in use.items():
        aim[action] += line * (True if groups is None else groups == error.group)
    others = [replace(each, bounds=bounds) for each, bounds in zip(constraints, error.given, strict=True)]
    found = _whole(aim, others, whole=True)
    return found.fun, found.x.reshape(costs.shape).argmax(axis=0)


def least_ratio(
    costs: Floats,
    constraints: Sequence[LinearConstraint],
    error: InfeasibleError,
    among: Mapping[int, Floats],
) -> float:
    """The least `Σ use / Σ among` in the error's group: how far the nearest mean is past its bound."""
    target = constraints[error.constraint]
    ratio = 0.0
    for _ in range(8):
        use = {a: target.use.get(a, 0) - ratio * among.get(a, 0) for a in {*target.use, *among}}
        actions = _least(costs, constraints, error, use)[1]
        above = target.sums(target.terms(actions))[error.group]
        ratio = float(above / target.sums(replace(target, use=among).terms(actions))[error.group])
    return ratio
