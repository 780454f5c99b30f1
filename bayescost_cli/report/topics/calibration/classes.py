"""Whether each class is as common as the posteriors claim, in all and within each action."""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import figure
from bayescost_cli.core.tails import poisson_tail
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import ClassCounts, Misestimate
from bayescost_cli.report.topics.outcomes.rates import outcomes_of

_NEGLIGIBLE = 0.1  # of the expected count
_FEWEST_EVENTS = (
    0.1  # always allowed for, so that one stray label cannot condemn scores that were rounded to 0
)


class ClassTests:
    def __init__(self, sample: Sample, claims: Floats, observed: Floats) -> None:
        """`claims` is (sum, class, action), and `observed` (class, action). One action may stand for all."""
        self._sample = sample
        self._claims = claims
        self._observed = observed

    @staticmethod
    def of(sample: Sample) -> "ClassTests | None":
        sums, outcomes = sample.sums, outcomes_of(sample)
        if outcomes is not None and "claims" in sums:
            return ClassTests(sample, sums["claims"], outcomes[0])
        if "class_claims" in sums:
            return ClassTests(sample, sums["class_claims"], sums["class_weight"][:, None])
        # In an older report, unweighted rows that all have a label still show what was claimed.
        is_plain = outcomes is not None and np.array_equal(*outcomes) and outcomes[0].sum() == sample.rows
        if is_plain and (expected := sums.get("cells_expected_weight")) is not None:
            variance = np.nan_to_num(expected * (1 - expected / expected.sum(axis=0)))
            return ClassTests(sample, np.stack([expected, variance, variance]), sums["cells_weight"])
        return None

    def counts(self) -> dict[str, ClassCounts]:
        totals = zip(self._claims[0].sum(axis=1).tolist(), self._observed.sum(axis=1).tolist(), strict=True)
        return {
            name: {"expected": figure(expected), "observed": figure(observed)}
            for name, (expected, observed) in zip(self._sample.context.classes, totals, strict=True)
        }

    def worst(self, false_alarms: float) -> Misestimate | None:
        """The count that is most plainly off. One among all rows comes before one within an action."""
        claims, observed = (
            self._claims.sum(axis=-1, keepdims=True),
            self._observed.sum(axis=-1, keepdims=True),
        )
        is_split = np.count_nonzero(self._observed.any(axis=0)) > 1
        if cell := self._least_likely(claims, observed, false_alarms / (1 + is_split)):
            return self._misestimate(cell[0], None, claims[0][cell], observed[cell])
        if is_split and (cell := self._least_likely(self._claims, self._observed, false_alarms / 2)):
            return self._misestimate(*cell, self._claims[0][cell], self._observed[cell])
        return None

    def _least_likely(self, claims: Floats, observed: Floats, false_alarms: float) -> tuple[int, int] | None:
        expected, variance = claims[0], np.maximum(claims[1], claims[2])
        gaps = observed - expected
        suspects = np.argwhere((np.abs(gaps) > _NEGLIGIBLE * expected) & (gaps * gaps > variance)).tolist()
        if not suspects:
            return None
        weight, squares, _ = self._sample.sums["labelled_weight_powers"].tolist()
        chances = {
            (c, a): _chance(
                float(gaps[c, a]),
                float(expected[c, a]),
                float(claims[1, c, a]),
                float(variance[c, a]),
                squares / weight,
            )
            for c, a in suspects
        }
        # Far out, chances round to 0.
        truth, action = min(chances, key=lambda cell: (chances[cell], -abs(gaps[cell])))
        is_binary = len(observed) == 2  # then the two classes' gaps are one and the same
        tests = np.count_nonzero(observed.any(axis=0)) * (1 if is_binary else len(observed))
        if 2 * chances[truth, action] * tests > false_alarms:
            return None
        return (
            int(self._observed.sum(axis=1)[0] >= self._observed.sum(axis=1)[1]) if is_binary else truth
        ), action

    def _misestimate(self, truth: int, action: int | None, expected: float, observed: float) -> Misestimate:
        context = self._sample.context
        return {
            "truth": context.classes[truth],
            "action": None if action is None else context.actions[action],
            "expected": figure(expected),
            "observed": figure(observed),
        }


def _chance(
    gap: float, expected: float, claimed_variance: float, variance: float, usual_weight: float
) -> float:
    step = max(usual_weight, claimed_variance / expected if expected else 0)
    chance = poisson_tail(abs(gap), max(variance, _FEWEST_EVENTS * step * step), step)
    # A count cannot fall below 0, so too few is a rarer accident than as many too many.
    return min(chance, poisson_tail(gap, max(variance, expected * step), step)) if gap < 0 else chance
