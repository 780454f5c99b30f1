"""What a cost file means whose outcome is a number."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayescost_cli.commands.explain.example import example_row
from bayescost_cli.commands.explain.explanation import Explanation
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import figure, number, percent
from bayescost_cli.core.errors import joined
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula.outcomes import is_straight
from bayescost_cli.costs.values import plain_number
from bayescost_cli.report.document import Block, Paragraph, TextTable, rest

_MOST_OUTCOMES = 200
_MOST_ACTIONS = 20


@frozen
class AmountExplanation(Explanation):
    fractile: float | None = None  # the best action is this quantile of the outcome
    break_even: Mapping[str, float] | None = None  # the uplift at which each action ties with the first

    @property
    def formulas(self) -> dict[str, float | str]:
        """Give each action's cost as it was written."""
        resolved = self.file.resolved()
        if isinstance(costs := resolved["costs"], dict):
            return costs
        return dict.fromkeys(self.file.actions, costs) | {k: v for k, v in resolved.items() if k == "abstain"}

    @property
    def takes_a_mean(self) -> bool:
        return all(map(is_straight, self.file.outcome_formulas))

    def as_json(self) -> dict[str, Any]:
        own = {"costs": self.formulas, "fractile": self.fractile, "break_even": self.break_even}
        return super().as_json() | own | {"takes_a_mean": self.takes_a_mean}

    def lead(self) -> Iterator[Block]:
        text = "Each row gets the action that costs least on average, over all that its outcome may be."
        if (share := self.fractile) is not None:
            text = f"The best amount is the one that is enough {percent(share)} of the time."
        elif self.break_even:
            verb = "raises" if max(self.break_even.values()) > 0 else "lowers"
            needs = (
                f"{name} pays where it {verb} the outcome by over {number(abs(uplift))}"
                for name, uplift in self.break_even.items()
            )
            text = f"Against {self.file.actions[0]}, {joined(needs, most=5)}."
        yield Paragraph(text, "lead")
        if not self.takes_a_mean:
            yield Paragraph("A forecast of the average will not do: it takes quantiles, samples or a model.")
        if self.example.lacking:
            yield from self.example.ask("costs")
        elif self.is_priced:
            yield Paragraph("That includes the constraints' prices.")

    def costs(self) -> Iterator[Block]:
        grid = self.file.grid
        unit = f" Costs are in {self.file.currency}." if self.file.currency else ""
        yield Paragraph(f"The formulas call the outcome truth.{unit}")
        rows = [[action, str(cost)] for action, cost in self.formulas.items()][grid.whole_actions :]
        if grid.whole:
            actions = grid.action_range or joined(self.file.actions[: grid.whole_actions])
            rows.insert(0, [actions, grid.whole.text])
        yield TextTable(["Action", "Cost"], rows[:_MOST_ACTIONS], name_columns=2)
        yield from rest(len(rows) - _MOST_ACTIONS, "more action")


def amount_explanation(file: CostFile, settings: Mapping[str, str]) -> AmountExplanation:
    levels = np.array([plain_number(action) for action in file.actions], float)
    spread = levels[np.linspace(0, len(levels) - 1, _MOST_OUTCOMES).astype(int)]
    outcomes = np.unique(np.r_[0, 1, np.nan_to_num(spread), 100 * np.nanmax([1, *levels])])
    result = AmountExplanation(example := example_row(file, settings, outcomes), [])
    if example.lacking or example.barred:
        return result
    costs = example.costs + example.charges
    if result.takes_a_mean:
        return replace(result, break_even=_break_even(file, outcomes, costs))
    return replace(result, fractile=_fractile(levels, outcomes, costs))


def _fractile(levels: Floats, outcomes: Floats, costs: Floats) -> float | None:
    """There is one if a unit more always saves the same while it is needed, and costs the same if not."""
    if len(levels) < 2 or not (np.diff(levels) > 0).all():
        return None
    extra = np.diff(costs, axis=1) / np.diff(levels)
    saved, wasted = -extra[outcomes[:, None] >= levels[1:]], extra[outcomes[:, None] <= levels[:-1]]
    if not all(each[0] > 0 and np.allclose(each, each[0], rtol=1e-6, atol=0) for each in (saved, wasted)):
        return None
    return figure(saved[0] / (saved[0] + wasted[0]))


def _break_even(file: CostFile, outcomes: Floats, costs: Floats) -> dict[str, float] | None:
    at_zero = costs[outcomes.searchsorted(0)]
    slopes = costs[outcomes.searchsorted(1)] - at_zero
    extras = at_zero[1:] - at_zero[0]
    if not slopes[0] or not np.allclose(slopes, slopes[0], rtol=1e-9, atol=0) or not (extras > 0).all():
        return None
    return {name: figure(-cost / slopes[0]) or 0 for name, cost in zip(file.actions[1:], extras, strict=True)}
