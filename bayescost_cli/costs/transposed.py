"""Signs that a matrix was written the other way round. Any of them may be innocent, so they only warn."""

from collections.abc import Iterator

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.texts import Names, fold
from bayescost_cli.costs.file import CostFile

_DEEDS = {
    "abstain", "accept", "alert", "allow", "approve", "block", "call", "check", "decline", "deny", "escalate",
    "ignore", "inspect", "refer", "reject", "review", "treat", "wait",
}  # fmt: skip
_HARMS = {
    "attack", "bad", "cancer", "churn", "default", "defect", "defective", "disease", "failure", "fraud",
    "ill", "malignant", "malware", "sick",
}  # fmt: skip
_CURES = {
    "truth": 'If the outer level of costs is the action, add "rows: action"',
    "action": 'If the outer level of costs is the true class, remove "rows: action"',
}
_CURES_IN_A_TABLE = {
    "truth": "If each row is an action, write action in the corner cell",
    "action": "If each row is a true class, write truth in the corner cell",
}
_RARE = 1 / 3  # of the other class's share


def transposed_warning(file: CostFile, costs: Floats) -> str | None:
    """`costs` is NaN where a cell depends on the row."""
    if file.grid.rows is None or (sign := next(_signs(file, costs), None)) is None:
        return None
    cures = _CURES_IN_A_TABLE if file.grid.path else _CURES
    return f"the matrix looks transposed: {sign}. {cures[file.grid.rows]}"


def _signs(file: CostFile, costs: Floats) -> Iterator[str]:
    actions = Names(file.actions)
    named = [action for name in file.classes if (action := actions.find(name)) is not None]
    if len(named) == len(file.classes):
        yield from _signs_in_square(file, costs[:, named])
    written = [action for action, name in enumerate(file.actions) if name != "abstain"]
    deeds = [name for name in file.classes if fold(name) in _DEEDS]
    if deeds and not any(fold(file.actions[action]) in _DEEDS for action in written):
        yield f"the true class {quoted(deeds[0])} sounds like an action"
    if len(written) > 1:
        yield from _signs_in_shape(file, costs[:, written])


def _signs_in_shape(file: CostFile, costs: Floats) -> Iterator[str]:
    fees = np.flatnonzero((costs == costs[:, :1]).all(axis=1) & (costs[:, 0] != 0))
    if len(fees) and not (costs == costs[0]).all(axis=0).any():
        name = quoted(file.classes[fees[0]])
        yield f"the true class {name} costs the same whatever is done, like an action with a flat fee"
    if _has_one_best(costs) and not _has_one_best(costs.T):
        yield "one action is the best whatever the truth, which is not so the other way round"


def _signs_in_square(file: CostFile, costs: Floats) -> Iterator[str]:
    """Here the nth action is to decide the nth class."""
    right = np.diag(costs)
    wrong_is_cheaper = np.argwhere(costs < right[:, None])
    if len(wrong_is_cheaper) and (costs >= right).all():
        truth, action = (quoted(file.classes[index]) for index in wrong_is_cheaper[0])
        yield f"when the truth is {truth}, deciding {action} is cheaper than being right"
    if len(right) != 2:
        return
    misses = costs[[0, 1], [1, 0]] - right
    shares = file.priors.train if file.priors.deploy is None else file.priors.deploy
    for one, other in ((0, 1), (1, 0)):
        if misses[one] < misses[other]:
            name = quoted(file.classes[one])
            if shares is not None and shares[one] < _RARE * shares[other]:
                yield f"missing the rare class {name} costs less than a false alarm"
            if fold(file.classes[one]) in _HARMS:
                yield f"missing {name} costs less than a false alarm"


def _has_one_best(costs: Floats) -> bool:
    return bool((costs == costs.min(axis=1, keepdims=True)).all(axis=0).any())
