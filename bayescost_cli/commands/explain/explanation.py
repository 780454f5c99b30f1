"""What a cost file means: the one result that the words and the JSON both show."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayescost_cli.commands.explain.example import Example, example_row
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.transposed import transposed_warning
from bayescost_cli.rule.regions import Region, always_as_good, never_chosen, regions

_KEYS_AS_GIVEN = ("priors", "limits", "allow", "observed", "currency", "unscored", "lookups", "constraints")


@frozen
class Explanation:
    """What the example row lacks the columns for is None, as is what does not apply."""

    example: Example
    warnings: list[str]
    never_chosen: dict[int, int | None] | None = None  # each with an action that is always as good, if any
    regions: list[Region] | None = None
    score_regions: list[Region] | None = None
    ratio_regions: list[Region] | None = None

    @property
    def file(self) -> CostFile:
        return self.example.compiled.file

    @property
    def is_priced(self) -> bool:
        return any(constraint.price is not None for constraint in self.file.constraints.values())

    @property
    def scored_names(self) -> list[str]:
        return [self.file.classes[truth] for truth in self.file.scored]

    @property
    def deciding_costs(self) -> Floats:
        """With the charges, of the scored classes and the open actions."""
        example = self.example
        return (example.costs + example.charges)[np.ix_(self.file.scored, example.open_actions)]

    def cell(self, truth: int, action: int) -> float | str:
        """A cost, or its formula if the example row does not settle it."""
        cost = float(self.example.costs[truth, action])
        return self.example.compiled.cells.by_row[truth, action].text if math.isnan(cost) else cost

    def as_json(self) -> dict[str, Any]:
        file, example = self.file, self.example
        never = None if self.never_chosen is None else sorted([*self.never_chosen, *example.barred])
        resolved, charges = file.resolved(), self._by_cell(lambda *at: _finite(example.charges[at] + 0.0))
        return {
            "format": 1,
            "classes": list(file.classes),
            "actions": list(file.actions),
            "costs": self._by_cell(self.cell),
            "charges": charges if self.is_priced and not file.is_number else None,
            "params": example.compiled.param_values(),
            "columns": dict.fromkeys([*(read.name for read in example.compiled.reads), *example.lacking])
            | dict(example.cells),
            "regions": self._regions_json(self.regions),
            "score_regions": self._regions_json(self.score_regions),
            "likelihood_ratio_regions": self._regions_json(self.ratio_regions),
            "never_chosen": None if never is None else [file.actions[action] for action in never],
            "barred": [file.actions[action] for action in example.barred],
            **{key: resolved.get(key) for key in _KEYS_AS_GIVEN},
            "warnings": self.warnings,
        }

    def _by_cell(self, value: Callable[[int, int], Any]) -> dict[str, dict[str, Any]]:
        return {
            name: {action: value(truth, at) for at, action in enumerate(self.file.actions)}
            for truth, name in enumerate(self.file.classes)
        }

    def _regions_json(self, found: list[Region] | None) -> list[dict[str, Any]] | None:
        ends = ((self.file.actions[r.action], _finite(r.start), _finite(r.end)) for r in found or ())
        return [{"action": action, "from": start, "to": end} for action, start, end in ends] or None


def explanation_of(file: CostFile, settings: Mapping[str, str]) -> Explanation:
    example = example_row(file, settings)
    warning = transposed_warning(file, example.costs)
    result = Explanation(example, [warning] if warning else [])
    if example.lacking:
        return result
    actions, costs = example.open_actions, result.deciding_costs
    rivals = {actions[action]: always_as_good(costs, action) for action in never_chosen(costs)}
    result = replace(result, never_chosen={a: None if r is None else actions[r] for a, r in rivals.items()})
    if len(file.scored) > 2:
        return result
    found = [replace(region, action=actions[region.action]) for region in regions(costs)]
    train, deploy = (None if p is None else p[file.scored] for p in (file.priors.train, file.priors.deploy))
    if deploy is None or not deploy.all():
        return replace(result, regions=found)
    # Bayes' formula in odds: the posterior's are the likelihood ratio times the prior's.
    ratios = [_in_odds(region, float(deploy[0] / deploy[1])) for region in found]
    scores = None if train is None else [_in_shares(ratio, float(train[1] / train[0])) for ratio in ratios]
    return replace(result, regions=found, score_regions=scores, ratio_regions=ratios)


def _in_odds(region: Region, factor: float) -> Region:
    start, end = (factor * p / (1 - p) if p < 1 else math.inf for p in (region.start, region.end))
    return Region(region.action, start, end)


def _in_shares(region: Region, factor: float) -> Region:
    odds = (factor * region.start, factor * region.end)
    return Region(region.action, *(value / (1 + value) if value < math.inf else 1.0 for value in odds))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
