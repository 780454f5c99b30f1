"""Sensitivity, precision and their like: each cell's share of its class, and of its action."""

import math

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.digits import figure
from bayescost_cli.report.cells import MOST_CELLS_LISTED
from bayescost_cli.report.intervals import wilson_interval
from bayescost_cli.report.sample import Context, Sample
from bayescost_cli.report.schema import Rate, Rates

_MOST_RATES_OF_GROUPS = 100_000


def rates(sample: Sample) -> dict[str, dict[str, Rates]] | None:
    """With the reason for any null among them under their common path."""
    outcomes = outcomes_of(sample)
    if sample.no_labels or outcomes is None:
        sample.null(sample.no_labels or sample.why_no_cells(), "realized.rates")
        return None
    weights, squares = outcomes
    if weights.size * sample.groups > _MOST_RATES_OF_GROUPS:
        sample.null(f"the groups would have more than {_MOST_RATES_OF_GROUPS:,} of them", "realized.rates")
        return None
    context = sample.context
    of_class, of_action = _shares(weights, squares, axis=1), _shares(weights, squares, axis=0)
    if sample.biased:
        of_class[:] = np.nan
        # The rows of an action whose outcomes were seen are still all there, unless another column hid some.
        is_hidden_by_others = context.unlabelled_others or (
            not context.were_taken and sample.sums.get("hidden_rows")
        )
        of_action[:, slice(None) if is_hidden_by_others else context.unlabelled_actions] = np.nan
    is_listed = _listed(weights, context)
    listed = (np.argwhere(is_listed).tolist(), of_class[is_listed].tolist(), of_action[is_listed].tolist())
    result: dict[str, dict[str, Rates]] = {name: {} for name in context.classes}
    for (truth, action), class_share, action_share in zip(*listed, strict=True):
        pair: Rates = {"of_class": _rate(*class_share), "of_action": _rate(*action_share)}
        result[context.classes[truth]][context.actions[action]] = pair
        if None in (pair["of_class"]["value"], pair["of_action"]["value"]):
            sample.null(
                sample.biased or "no labelled row is of that class, or got that action", "realized.rates"
            )
    return result


def outcomes_of(sample: Sample) -> Floats | None:
    """`Σ w` and `Σ w²` by class and action. A report that lacks the second still has it, if unweighted."""
    sums = sample.sums
    if (
        "outcomes" not in sums
        and "cells_rows" in sums
        and np.array_equal(sums["cells_rows"], sums["cells_weight"])
    ):
        return np.stack([sums["cells_rows"]] * 2)
    return sums.get("outcomes")


def _listed(weights: Floats, context: Context) -> Mask:
    """Of a large matrix: the fullest cells, and each class's fullest and that with the action of its name."""
    if weights.size <= MOST_CELLS_LISTED:
        return np.ones(weights.shape, np.bool_)
    is_listed: Mask = np.equal.outer(context.classes, context.actions)
    is_listed[np.arange(len(weights)), weights.argmax(axis=1)] = True
    filled = np.flatnonzero(weights)
    is_listed.flat[filled[np.argsort(-weights.flat[filled], kind="stable")[:MOST_CELLS_LISTED]]] = True
    return is_listed


def _shares(weights: Floats, squares: Floats, axis: int) -> Floats:
    """Each with the ends of its interval, on the last axis."""
    total, all_squares = weights.sum(axis, keepdims=True), squares.sum(axis, keepdims=True)
    share = weights / total
    # Uneven weights make a sample worth fewer rows, and fewer still if the heavy ones are the rarer kind.
    spread = (1 - share) ** 2 * squares + share**2 * (all_squares - squares)
    rows = total**2 * np.fmin(1 / all_squares, share * (1 - share) / spread)
    return np.stack([share, *wilson_interval(share, rows)], axis=-1)


def _rate(value: float, low: float, high: float) -> Rate:
    if math.isnan(value):
        return {"value": None, "interval": None}
    return {"value": figure(value), "interval": (figure(low) or 0.0, figure(high) or 1.0)}
