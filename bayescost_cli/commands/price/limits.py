"""A limit has no price of its own, so it becomes a constraint."""

import json
import keyword
from collections.abc import Collection
from dataclasses import replace

from bayescost_cli.core.errors import Place, quoted
from bayescost_cli.costs.constraints import Constraint, read_constraints
from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.file import CostFile


def limits_as_constraints(file: CostFile, overridden: Collection[int], weight: str | None) -> CostFile:
    """Each is named for its action. `overridden` are the actions that `--limit` names."""
    constraints = dict(file.constraints)
    for action in file.limits:
        name, new = file.actions[action], _constraint(file, action, weight)
        if action in overridden and (earlier := constraints.get(name)) and _counts_alike(earlier, new):
            new = replace(
                new, hard=earlier.hard and not new.is_mean
            )  # it was this limit, and is priced again
        else:
            while name in constraints:
                name += "_limit"
        constraints[name] = replace(new, name=name)
    return replace(file, limits={}, constraints=constraints)


def _constraint(file: CostFile, action: int, weight: str | None) -> Constraint:
    name, limit = file.actions[action], file.limits[action]
    takes = f"action == {_literal(name)}"
    # Weights count in a constraint and not in a limit, so they are divided out.
    if weight is None:
        keys = {"mean" if limit.is_share else "sum": takes}
    elif limit.is_share:
        keys = {"mean": takes, "among": f"1 / {_column(weight, file)}"}
    else:
        keys = {"sum": f"({takes}) / {_column(weight, file)}"}
    source = f"the limit on {quoted(name)}"
    entries = {key: Entry(text, source, 1) for key, text in (keys | {"at_most": limit.text}).items()}
    section = Entry({name: Entry(entries, source, 1)}, source, 1)
    constraint = read_constraints(section, file.scope.over(file.grid.classes, file.grid.actions))[name]
    return replace(constraint, place=Place(file.source))


def _counts_alike(earlier: Constraint, new: Constraint) -> bool:
    texts = [[formula.text for formula in each.terms] for each in (earlier, new)]
    return earlier.is_at_most and not earlier.per and texts[0] == texts[1]


def _column(name: str, file: CostFile) -> str:
    is_taken = keyword.iskeyword(name) or name in ("truth", "action", *file.params, *file.lookups)
    return name if name.isascii() and name.isidentifier() and not is_taken else f"col({_literal(name)})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
