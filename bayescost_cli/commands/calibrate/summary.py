"""What `calibrate` tells the user at its end: the cost before and after, on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.core.digits import column, money, number
from bayescost_cli.core.errors import Warn, counted, listed
from bayescost_cli.costs.file import CostFile
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Calibrator
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.posteriors import bayes, log, prior_shift
from bayescost_cli.rule.rule import decide, expected_costs

_STANDARD_ERRORS = 2.0
_MOST_CLASSES_SHOWN = 10


@dataclass(frozen=True)
class Change:
    """A mean over the rows, before and after calibration."""

    before: float
    after: float
    is_clear_gain: bool  # beyond sampling noise
    is_clear_loss: bool

    @staticmethod
    def of(before: Floats, after: Floats, weights: Floats) -> "Change":
        shares = weights[weights > 0] / weights.sum()
        before, after = before[weights > 0], after[weights > 0]
        with np.errstate(invalid="ignore", over="ignore"):
            gain = shares @ (before - after)
            error = np.linalg.norm(shares * (before - after - gain))
        is_clear = gain == np.inf or gain > _STANDARD_ERRORS * error
        return Change(
            float(shares @ before),
            float(shares @ after),
            bool(is_clear),
            bool(-gain > _STANDARD_ERRORS * error),
        )


@dataclass(frozen=True)
class Comparison:
    cost: Change
    log_loss: Change

    @staticmethod
    def of(
        raw: Floats,
        held_out: Floats,
        outcomes: Outcomes,
        model: Calibrator,
        costs: CostMatrix,
        file: CostFile,
    ) -> "Comparison":
        """Both sets of scores as `decide` would use them, on rows that are reweighted to `priors.deploy`.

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
        paid, surprises = [], []
        for scores in (raw, held_out + prior_shift(model.priors, shares)[:, None]):
            widened = np.full((outcomes.classes, len(outcomes)), -np.inf)
            widened[scored] = scores
            posteriors, log_evidence = bayes(widened)
            paid.append(costs.realized(outcomes.labels, decide(expected_costs(posteriors, costs))))
            with np.errstate(invalid="ignore"):
                surprises.append(log_evidence - pick(widened, outcomes.labels))
        of_scored = weights * np.isin(outcomes.labels, scored)
        return Comparison(
            Change.of(paid[0], paid[1], weights), Change.of(surprises[0], surprises[1], of_scored)
        )


def summarize_calibration(
    model: Calibrator,
    rows: int,
    comparison: Comparison | None,
    costs: CostFile,
    is_in_doubt: bool,
    warn: Warn,
) -> list[Section]:
    """`is_in_doubt` is whether a default label may explain the result."""
    blocks: list[Block] = []
    if comparison:
        subject = "If every outcome is in, calibration" if is_in_doubt else "Calibration"
        blocks += [
            Paragraph(f"{subject} {_verdict(comparison, costs.currency, warn)}", "lead"),
            _table(comparison),
        ]
        if costs.priors.deploy is not None:
            blocks.append(Paragraph("The rows are reweighted to priors.deploy.", "note"))
        if costs.limits:
            blocks.append(Paragraph("These costs ignore the limits.", "note"))
    return [Section(None, [*blocks, *_parameters(model, rows)])]


def _parameters(model: Calibrator, rows: int) -> list[Paragraph]:
    columns = listed(model.columns.values() if model.vector is None else [model.vector], _MOST_CLASSES_SHOWN)
    fitted = f"Scale {number(model.calibration.scales[0])}"
    if len(model.classes) <= _MOST_CLASSES_SHOWN:
        biases = zip(model.classes, model.calibration.bias, strict=True)
        fitted += "; bias " + ", ".join(f"{name} {bias:+z.2f}" for name, bias in biases)
    return [Paragraph(f"Read {columns} in {counted(rows, 'labelled row')}."), Paragraph(fitted + ".")]


def _verdict(comparison: Comparison, currency: str | None, warn: Warn) -> str:
    cost, is_sharper = comparison.cost, comparison.log_loss.is_clear_gain
    move = f"from {number(cost.before)} to {money(cost.after, currency)}"
    if cost.is_clear_gain:
        return f"lowers the mean cost on held-out rows {move}."
    if cost.is_clear_loss:
        warn("calibration makes the decisions dearer under these costs, beyond chance, so do without it")
        return f"raises the mean cost on held-out rows {move}."
    if cost.after < cost.before and is_sharper:
        return (
            f"lowers the mean cost on held-out rows {move}. That could be chance, "
            "but the gain in log loss is not."
        )
    advice = (
        "the posteriors do get more accurate"
        if is_sharper
        else "nor do the posteriors get more accurate, so do without it"
    )
    warn(f"calibration does not help under these costs, beyond chance; {advice}")
    if cost.after == cost.before:
        return f"leaves the mean cost on held-out rows at {money(cost.after, currency)}."
    return f"moves the mean cost on held-out rows {move}."


def _table(comparison: Comparison) -> TextTable:
    def cells(change: Change) -> Sequence[str]:
        if np.isfinite(change.before):
            return column([change.before, change.after])
        return "infinite", number(change.after)

    rows = zip(("before", "after"), cells(comparison.cost), cells(comparison.log_loss), strict=True)
    return TextTable(("On held-out rows", "Mean cost", "Log loss"), list(rows))
