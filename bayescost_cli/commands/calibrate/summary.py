"""What `calibrate` tells the user at its end: the cost before and after, on held-out rows."""

from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column, money, number
from bayescost_cli.core.errors import Warn, counted, listed
from bayescost_cli.costs.file import CostFile
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Calibrator
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.posteriors import log, prior_shift
from bayescost_cli.rule.rule import decide, expected_costs

_STANDARD_ERRORS = 2.0
_MOST_COLUMNS = 10


class Change(NamedTuple):
    """It is of a mean over the rows, by calibration."""

    before: float
    after: float
    is_clear: bool  # beyond chance

    @staticmethod
    def of(before: Floats, after: Floats, weights: Floats) -> "Change":
        shares, before, after = (each[weights > 0] for each in (weights / weights.sum(), before, after))
        with np.errstate(invalid="ignore", over="ignore"):
            gain = shares @ (before - after)
            error = np.linalg.norm(shares * (before - after - gain))
        is_clear = gain == np.inf or abs(gain) > _STANDARD_ERRORS * error
        return Change(float(shares @ before), float(shares @ after), bool(is_clear))

    @property
    def is_of_gains(self) -> bool:
        return max(self.before, self.after) < 0

    @property
    def shown(self) -> "Change":
        return Change(-self.before, -self.after, self.is_clear) if self.is_of_gains else self

    @property
    def noun(self) -> str:
        return "gain" if self.is_of_gains else "cost"

    def cells(self) -> list[str]:
        return column(self[:2]) if np.isfinite(self.before) else ["infinite", number(self.after)]


Changes = tuple[Change, Change]  # of the cost, and of the log loss


def compare(
    raw: Floats, held_out: Floats, outcomes: Outcomes, model: Calibrator, costs: CostMatrix, file: CostFile
) -> Changes:
    """Judge both sets of scores as `decide` would use them, and at `priors.deploy`.

    The scores are of the scored classes, and the outcomes and costs of all.
    """
    priors, scored, weights = file.priors, file.scored, outcomes.weights
    shares = model.priors if priors.deploy is None else priors.deploy[scored]
    if model.kind.is_likelihood:
        raw = raw + log(shares)[:, None]
    elif priors.train is not None and priors.has_deploy:
        raw = raw + prior_shift(priors.train[scored], shares)[:, None]
    if priors.deploy is not None:
        weights = weights * priors.deploy[outcomes.labels] / outcomes.priors[outcomes.labels]
    paid, surprises = np.empty((2, 2, len(outcomes)))
    for at, scores in enumerate([raw, held_out + prior_shift(model.priors, shares)[:, None]]):
        widened = np.full((outcomes.classes, len(outcomes)), -np.inf)
        widened[scored] = scores
        with np.errstate(invalid="ignore"):
            posteriors, surprises[at] = outcomes.judge(widened)
        paid[at] = costs.realized(outcomes.labels, decide(expected_costs(posteriors, costs)))
    of_scored = weights * np.isin(outcomes.labels, scored)
    return Change.of(paid[0], paid[1], weights), Change.of(surprises[0], surprises[1], of_scored)


def summarize(
    model: Calibrator, rows: int, changes: Changes | None, costs: CostFile, is_in_doubt: bool, warn: Warn
) -> list[Section]:
    """`is_in_doubt` is whether a default label may explain the result."""
    blocks: list[Block] = []
    if changes:
        subject = "If every outcome is in, calibration" if is_in_doubt else "Calibration"
        blocks.append(Paragraph(f"{subject} {_verdict(*changes, costs.currency, warn)}", "lead"))
        lines = zip(("before", "after"), *(change.shown.cells() for change in changes), strict=True)
        blocks.append(TextTable(("On held-out rows", f"Mean {changes[0].noun}", "Log loss"), list(lines)))
        if costs.priors.deploy is not None:
            blocks.append(Paragraph("These figures are for the class shares in priors.deploy.", "note"))
        if costs.limits or costs.constraints:
            blocks.append(Paragraph("These costs ignore limits and constraints.", "note"))
    columns = listed(model.columns.values() if model.vector is None else [model.vector], _MOST_COLUMNS)
    return [Section(None, [*blocks, Paragraph(f"Read {columns} in {counted(rows, 'labelled row')}.")])]


def _verdict(cost: Change, log_loss: Change, currency: str | None, warn: Warn) -> str:
    before, after, _ = cost.shown
    move = f"the mean {cost.noun} on held-out rows from {number(before)} to {money(after, currency)}."
    verb = "lowers" if after < before else "raises"
    is_cheaper, is_sharper = cost.after < cost.before, log_loss.is_clear and log_loss.after < log_loss.before
    if is_cheaper and cost.is_clear:
        return f"{verb} {move}"
    if is_cheaper and is_sharper:
        return f"{verb} {move} That could be chance, but the scores do get more accurate."
    if cost.is_clear:
        warn("calibration makes the decisions dearer under these costs, so do without it")
        return f"{verb} {move}"
    advice = "though the scores get more accurate" if is_sharper else "so do without it"
    warn(f"calibration does not help under these costs, {advice}")
    return f"moves {move} That could be chance." if cost.after != cost.before else "does not change the cost."
