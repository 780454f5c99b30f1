"""Weighing the kinds of effect: `scale[a] × shared + bias[a] + Σ factor[m] × member_m[a]`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.fitting.sample import Outcomes

# Weak priors, which keep an action with few rows, or with no row of some class, near the others.
_BIAS_PRECISION = 0.25
_SCALE_PRECISION = 4.0
_MOST_FACTOR = 2.0


@frozen(eq=False)
class Form:
    """What may differ from action to action."""

    biases: bool = False
    scales: bool = False
    members: Sequence[Floats] = ()  # each with (action, class, row) scores

    @property
    def differs(self) -> bool:
        return self.biases or self.scales or bool(self.members)

    def select(self, rows: Mask) -> "Form":
        return replace(self, members=[member.compress(rows, axis=-1) for member in self.members])


@frozen(eq=False)
class Stack:
    scales: Floats  # by action
    biases: Floats  # (action, class)
    factors: Floats  # by member
    loss: float

    def scores(self, shared: Floats, form: Form) -> Floats:
        """As (action, class, row)."""
        scores: Floats = self.scales[:, None, None] * shared + self.biases[:, :, None]
        for factor, member in zip(self.factors, form.members, strict=True):
            scores += factor * member
        return scores


def own(scores: Floats, actions: Indices) -> Floats:
    """From (action, class, row) scores, those under each row's own action."""
    taken: Floats = np.take_along_axis(scores, actions[None, None], axis=0)[0]
    return taken


def fit_stack(shared: Floats, outcomes: Outcomes, actions: Indices, count: int, form: Form) -> Stack:
    """`count` is the number of actions. Where they share a scale or biases, all use the first."""
    classes = outcomes.classes
    members = np.array([own(member, actions) for member in form.members]).reshape(-1, classes, len(actions))
    scale_of, bias_of = np.arange(count) * form.scales, np.arange(count) * form.biases
    row_scales, row_biases = scale_of[actions], bias_of[actions]
    centre = np.average(shared, axis=1, weights=outcomes.weights)[:, None]
    centred = shared - centre  # or the search would have to trade scales against biases

    def unpacked(point: Floats) -> tuple[Floats, Floats, Floats]:
        stretches, biases, factors = np.split(point, [count, count * (1 + classes)])
        return stretches, biases.reshape(classes, count), factors

    def judge(point: Floats) -> tuple[float, Floats]:
        stretches, biases, factors = unpacked(point)
        scores = shared + stretches[row_scales] * centred + biases.take(row_biases, axis=1)
        scores += np.tensordot(factors, members, 1)
        loss, errors = outcomes.loss_and_gradient(scores)
        loss += (_SCALE_PRECISION * stretches @ stretches + _BIAS_PRECISION * np.square(biases).sum()) / 2
        slopes = (
            np.bincount(row_scales, (errors * centred).sum(axis=0), count) + _SCALE_PRECISION * stretches,
            np.ravel([np.bincount(row_biases, line, count) for line in errors] + _BIAS_PRECISION * biases),
            np.tensordot(members, errors, 2),
        )
        return float(loss), np.concatenate(slopes)

    bounds = [(-1, None)] * count + [(None, None)] * (count * classes) + [(0, _MOST_FACTOR)] * len(members)
    found = minimize(judge, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    stretches, biases, factors = unpacked(found.x)
    stretches = stretches[scale_of]
    return Stack(1 + stretches, (biases[:, bias_of] - stretches * centre).T, factors, float(found.fun))
