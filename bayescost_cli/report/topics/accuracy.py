"""What validators ask of scores, whatever the costs: the AUC, the Brier score and the calibration slope.

For two classes, `ranks` is a fine histogram of the log-odds. By class and bin, it holds the rows' weight, and
that times each row's place within its bin.
"""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.core.digits import figure
from bayescost_cli.report.block import LabelledRows
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.sample import NOT_COUNTED, Sample
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.rule.posteriors import log

SUMS = sums_over(Over.LABELLED_ROWS, "squared_errors", "ranks")

_BINS = 3072  # which reach past the log-odds of the smallest float
_WIDTH = 1 / 64  # in log-odds...
_EVEN_REACH = 4  # ...to about here, beyond which bins widen in proportion
_MOST_UNRANKED_PAIRS = 0.1
_MOST_STEPS = 50


class Accuracy(TypedDict):
    auc: float | None
    brier: float | None
    slope: float | None


def count(tally: Tally, rows: LabelledRows) -> None:
    posteriors, labels = rows.posteriors, rows.labels
    errors = np.einsum("yr,yr->r", posteriors, posteriors) - 2 * pick(posteriors, labels) + 1
    tally.by_group["squared_errors"] = rows.add.by(labels, len(posteriors), errors)
    if len(posteriors) != 2:
        return
    log_odds = np.nan_to_num(log(posteriors[1]) - log(posteriors[0]), posinf=np.inf, neginf=-np.inf)
    places = (np.arcsinh(log_odds / _EVEN_REACH) * (_EVEN_REACH / _WIDTH) + _BINS / 2).clip(0, _BINS - 1)
    bins, add = places.astype(np.intp), rows.add.overall()
    cells = labels * _BINS + bins
    sums = add.by(cells, 2 * _BINS), add.by(cells, 2 * _BINS, places - bins)
    tally.overall["ranks"] = np.reshape(sums, (2, 2, _BINS))


def figures(sample: Sample) -> Accuracy:
    found: Accuracy = {"auc": None, "brier": None, "slope": None}
    sums, is_binary = sample.sums, len(sample.context.classes) == 2
    missing = NOT_COUNTED if sample.context.classes else "the outcome is a number"
    if reason := sample.biased or ("squared_errors" not in sums and missing):
        sample.null(reason, *(f"calibration.{key}" for key in found))
        return found
    factors = sample.context.to_deploy
    # Of two classes, only one's error counts.
    errors = sums["squared_errors"] @ factors / (2 if is_binary else 1)
    found["brier"] = figure(errors / (sums["class_weight"] @ factors))
    if sample.withholds(_why_no_ranks(sample), "calibration.auc", "calibration.slope"):
        return found
    found["auc"], found["slope"] = _auc(*sums["ranks"]), _slope(*sums["ranks"] * factors[:, None])
    if found["auc"] is None:
        sample.null("too many scores lie too close together to be ranked", "calibration.auc")
    if found["slope"] is None:
        reason = "the scores part the classes fully, are all alike, or were certain and wrong"
        sample.null(reason, "calibration.slope")
    return found


def _why_no_ranks(sample: Sample) -> str | None:
    if len(sample.context.classes) != 2:
        return "it is for two classes"
    if sample.groups:
        return "it is for the whole input only"
    return None if sample.sums["class_weight"].all() else "every label is the same class"


def _auc(weights: Floats, places: Floats) -> float | None:
    """Pairs within one bin go by the two classes' mean places in it, so that true ties count half."""
    first, second = weights / weights.sum(axis=1, keepdims=True)
    leads = np.nan_to_num(places[1] / weights[1] - places[0] / weights[0]).round(9)
    pairs = first * second
    if pairs[leads != 0].sum() > _MOST_UNRANKED_PAIRS:
        return None
    return figure(second @ (first.cumsum() - first) + pairs @ (0.5 + leads.clip(-0.5, 0.5)))


def _slope(weights: Floats, places: Floats) -> float | None:
    """It is that of a logistic regression of the label on the log-odds, by Newton's method."""
    if weights[1, 0] or weights[0, -1]:
        return None
    labels, bins = np.nonzero(weights[:, 1:-1])  # a score of 0 or 1 that was right fits any rising line
    cells = labels, bins + 1
    shares = weights[cells] / weights.sum()
    middles = cells[1] + places[cells] / weights[cells] - _BINS / 2
    log_odds = _EVEN_REACH * np.sinh(middles * _WIDTH / _EVEN_REACH)
    sides = log_odds[labels == 0], log_odds[labels == 1]
    if not all(map(len, sides)) or min(map(np.max, sides)) <= max(map(np.min, sides)) + 1e-9:
        return None  # the classes do not overlap
    terms, line = np.stack([np.ones(len(bins)), log_odds]), np.zeros(2)
    for _ in range(_MOST_STEPS):
        chances = 1 / (1 + np.exp(-line @ terms))
        curvature = (terms * shares * chances * (1 - chances)) @ terms.T
        step = np.linalg.lstsq(curvature, terms @ (shares * (labels - chances)))[0]
        line += step
        if np.abs(step).max() < 1e-10:
            return figure(line[1])
    return None


def words(found: Accuracy) -> Iterator[Block]:
    each = (
        ("AUC", found["auc"], "1 is perfect, 0.5 a guess"),
        ("Brier score", found["brier"], "0 is perfect"),
        ("Calibration slope", found["slope"], "1 is right, less is too sure"),
    )
    if known := [f"{name} {value:z.3f} ({scale})." for name, value, scale in each if value is not None]:
        yield Paragraph(" ".join(known))
