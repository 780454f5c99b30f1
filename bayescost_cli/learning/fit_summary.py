"""What `fit` tells the user at its end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import Warn, counted
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.report.digits import column, percent
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable

if TYPE_CHECKING:
    from bayescost_cli.models.fitting.methods import Fit

_MOST_NAMES = 50


def summarize_fit(
    fit: "Fit", outcomes: Outcomes, unused_rows: int, left_out: Sequence[tuple[str, str]], warn: Warn
) -> list[Section]:
    model = fit.model
    method = str(model.method) + ("" if fit.members == (model.method,) else f" ({' + '.join(fit.members)})")
    calibrated = "" if model.calibration.floor is None else ", calibrated,"
    lead = f"Fitted {method}{calibrated} on {counted(len(outcomes), 'row')}."
    if unused_rows:
        lead += f" Not used: {counted(unused_rows, 'row')} with no label or no weight."
    lists = {
        "Classes": [
            f"{name} ({percent(share)})" for name, share in zip(model.classes, model.priors, strict=True)
        ],
        "Numeric features": [each.name for each in model.features if each.categories is None],
        "Categorical features": [
            f"{each.name} ({counted(len(each.categories), 'value')})"
            for each in model.features
            if each.categories
        ],
        "Left out": [f"{name.strip() or 'a column'} ({why})" for name, why in left_out],
    }
    blocks: list[Block] = [Paragraph(lead, "lead")]
    blocks += [Paragraph(f"{title}: {_some(names)}") for title, names in lists.items() if names]
    if fit.held_out is not None:
        blocks.append(_held_out_table(fit.held_out, outcomes.with_mean_weight_one(), warn))
    return [Section(None, blocks)]


def _some(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + rest


def _held_out_table(scores: Floats, outcomes: Outcomes, warn: Warn) -> TextTable:
    rivals = scores, np.broadcast_to(np.log(outcomes.priors)[:, None], scores.shape)
    losses = [outcomes.log_loss(each) / len(outcomes) for each in rivals]
    errors = [np.average(each.argmax(axis=0) != outcomes.labels, weights=outcomes.weights) for each in rivals]
    if losses[0] >= losses[1]:
        warn(
            "on held-out rows the posteriors are no better than the class shares alone; "
            "the features say little, or the method needs --calibrate"
        )
    rows = zip(("this model", "class shares alone"), column(losses), map(percent, errors), strict=True)
    return TextTable(("On held-out rows", "Log loss", "Likeliest class is wrong"), list(rows))
