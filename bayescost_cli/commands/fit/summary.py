"""What `fit` tells the user at its end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.training_table import TrainingTable
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column, percent
from bayescost_cli.core.errors import Warn, counted, listed, quoted
from bayescost_cli.models.features import Cells, Feature
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Method
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable

if TYPE_CHECKING:
    from bayescost_cli.models.fitting.effects import Effects
    from bayescost_cli.models.fitting.methods import Fit

_MOST_NAMES = 50
_MOST_CLASSES = 10


def summarize_fit(
    job: FitJob, fit: "Fit", table: TrainingTable, examples: Examples, outcomes: Outcomes, warn: Warn
) -> Section:
    model = fit.model
    method = str(model.method) + ("" if fit.members == (model.method,) else f" ({' + '.join(fit.members)})")
    calibrated = "" if model.calibration.floor is None else ", calibrated,"
    lead = f"Fitted {method}{calibrated} on {counted(len(outcomes), 'row')}."
    if unused_rows := int(np.count_nonzero(examples.is_good & ~examples.is_training)):
        lead += f" Not used: {counted(unused_rows, 'row')} with no label or no weight."
    lists = {
        "Classes": [
            f"{name} ({percent(share)})" for name, share in zip(model.classes, model.priors, strict=True)
        ],
        **_list_features(model.features),
        "Bounds read as their number": [f"{name} ({quoted(cell)})" for name, cell in table.bounds.items()],
        "Left out": [f"{name.strip() or 'a column'} ({why})" for name, why in table.left_out],
    }
    blocks: list[Block] = [Paragraph(lead, "lead")]
    blocks += [Paragraph(f"{title}: {_some(names)}") for title, names in lists.items() if names]
    if fit.held_out is not None:
        judged = outcomes.select(fit.judged).with_mean_weight_one()
        may_be_too_sure = not calibrated and model.method in (Method.NAIVE_BAYES, Method.LDA, Method.QDA)
        blocks.append(_held_out_table(fit.held_out[:, fit.judged], judged, may_be_too_sure, warn))
        if early := len(outcomes) - len(judged):
            note = f"The earliest {counted(early, 'row')} cannot be judged, and get no held-out posteriors."
            blocks.append(Paragraph(note, "note"))
    if job.may_be_immature:
        note = (
            "--label-default also labels any row whose outcome is still to come; --mature leaves those out."
        )
        blocks.append(Paragraph(note, "note"))
    return Section(None, blocks)


def _list_features(features: Sequence[Feature]) -> dict[str, list[str]]:
    numeric, categorical, parts = [], [], defaultdict[str, list[str]](list)
    for each in features:
        if each.cells.is_time:
            parts[each.name].append({Cells.TIME: "order", Cells.CLOCK: "hour"}.get(each.cells, each.cells))
        elif each.categories:
            categorical.append(f"{each.name} ({counted(len(each.categories), 'value')})")
        else:
            numeric.append(each.name)
    times = [f"{name} ({', '.join(used)})" for name, used in parts.items()]
    return {"Numeric features": numeric, "Categorical features": categorical, "Times": times}


def _some(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + rest


def _held_out_table(scores: Floats, outcomes: Outcomes, may_be_too_sure: bool, warn: Warn) -> TextTable:
    rivals = scores, np.broadcast_to(outcomes.log_priors[:, None], scores.shape)
    losses = [outcomes.log_loss(each) / len(outcomes) for each in rivals]
    errors = [np.average(each.argmax(axis=0) != outcomes.labels, weights=outcomes.weights) for each in rivals]
    if losses[0] >= losses[1]:
        cause = "; the features say little, or the method needs --calibrate" if may_be_too_sure else ""
        warn(f"on held-out rows the posteriors are no better than the class shares alone{cause}")
    rows = zip(("this model", "class shares alone"), column(losses), map(percent, errors), strict=True)
    return TextTable(("On held-out rows", "Log loss", "Likeliest class is wrong"), list(rows))


def summarize_effects(found: "Effects", classes: Sequence[str]) -> Section:
    return Section("Effects of the actions", list(_effect_blocks(found, classes)))


def _effect_blocks(found: "Effects", classes: Sequence[str]) -> Iterator[Block]:
    actions = [effect.action for effect in found.effects]
    yield Paragraph(f"Actions: {', '.join(actions)}")
    if not found.differ:
        yield Paragraph(
            "No action changes the outcome beyond chance, so all get the same posteriors, and targeting "
            "does not beat the best single action."
        )
        return
    targets = dict(zip(classes, found.targeting, strict=True))
    rows = [
        (
            name,
            actions[each.action],
            percent(each.share),
            percent(each.share + each.gain),
            f"{100 * each.interval[0]:z.1f} to {100 * each.interval[1]:z.1f}",
        )
        for name, each in sorted(targets.items(), key=lambda item: -item[1].interval[0])[:_MOST_CLASSES]
    ]
    yield TextTable(
        ("For more of", "Best single action", "Its share", "Targeted", "Gain, 95% interval"), rows, 2
    )
    if beaten := [name for name, each in targets.items() if each.interval[0] > 0]:
        yield Paragraph(
            "On held-out rows, targeting beats the best single action beyond chance, "
            f"when the aim is more of {listed(beaten, 5)}."
        )
    else:
        yield Paragraph("On held-out rows, targeting does not beat the best single action beyond chance.")
    yield Paragraph(
        "That leaves the costs aside, and sparing a costly action can pay in itself. For money, give "
        "--held-out to report, with --prob-pattern 'posterior_{}_{action}', --decided and --propensity.",
        "note",
    )
