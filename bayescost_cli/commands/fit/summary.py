"""What `fit` tells the user at its end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.training_table import TrainingTable
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column, number, percent
from bayescost_cli.core.errors import Warn, counted, listed, quoted
from bayescost_cli.models.features import Cells, Feature
from bayescost_cli.models.fitting.sample import Amounts, Outcomes
from bayescost_cli.models.model import AmountModel, FeatureModel, Method
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable

if TYPE_CHECKING:
    from bayescost_cli.models.fitting.effects import Effects
    from bayescost_cli.models.fitting.methods import Fit

_MOST_NAMES = 50
_MOST_CLASSES = 10
_LEVELS = np.array([0.1, 0.5, 0.9])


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
        **_list_outcomes(model, outcomes),
        **_list_features(model.features),
        "Bounds read as their number": [f"{name} ({quoted(cell)})" for name, cell in table.bounds.items()],
        "Left out": [f"{name.strip() or 'a column'} ({why})" for name, why in table.left_out],
    }
    blocks: list[Block] = [Paragraph(lead, "lead")]
    blocks += [Paragraph(f"{title}: {_some(names)}") for title, names in lists.items() if names]
    if fit.held_out is not None and not (isinstance(model, AmountModel) and job.treatment):
        judged = outcomes.select(fit.judged).with_mean_weight_one()
        may_be_too_sure = not calibrated and model.method in (Method.NAIVE_BAYES, Method.LDA, Method.QDA)
        held_out = fit.held_out[:, fit.judged]
        if isinstance(judged, Amounts) and isinstance(model, AmountModel) and model.residuals:
            blocks.append(_amounts_table(model.residuals.quantiles(held_out, _LEVELS), judged))
        else:
            blocks.append(_held_out_table(held_out, judged, may_be_too_sure, warn))
        if early := len(outcomes) - len(judged):
            note = f"The earliest {counted(early, 'row')} cannot be judged, and get no held-out figures."
            blocks.append(Paragraph(note, "note"))
    if job.may_be_immature:
        note = (
            "--label-default also labels any row whose outcome is still to come; --mature leaves those out."
        )
        blocks.append(Paragraph(note, "note"))
    return Section(None, blocks)


def _list_outcomes(model: FeatureModel, outcomes: Outcomes) -> dict[str, list[str]]:
    if not isinstance(outcomes, Amounts):
        shares = zip(model.classes, model.priors, strict=True)
        return {"Classes": [f"{name} ({percent(share)})" for name, share in shares]}
    values, weights = outcomes.values, outcomes.with_mean_weight_one().weights
    mean, zeros = (float(np.average(each, weights=weights)) for each in (values, values == 0))
    facts = [f"from {values.min():,.12g} to {values.max():,.12g}", f"{number(mean)} on average"]
    return {"Amounts": [*facts, f"{percent(zeros)} are 0"] if zeros else facts}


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


def _amounts_table(quantiles: Floats, amounts: Amounts) -> TextTable:
    values, weights = amounts.values, amounts.weights
    rivals = quantiles, np.quantile(values, _LEVELS, weights=weights, method="inverted_cdf")
    misses = [np.average(np.abs(values - middle), weights=weights) for _, middle, _ in rivals]
    widths = [
        np.average(np.broadcast_to(high - low, len(values)), weights=weights) for low, _, high in rivals
    ]
    inside = [np.average((low <= values) & (values <= high), weights=weights) for low, _, high in rivals]
    names = "this model", "without features"
    rows = zip(names, column(misses), column(widths), map(percent, inside), strict=True)
    return TextTable(("On held-out rows", "Mean miss", "Width of 80% range", "Rows in it"), list(rows))


def summarize_effects(found: "Effects", classes: Sequence[str] | None) -> Section:
    return Section("Effects of the actions", list(_effect_blocks(found, classes)))


def _effect_blocks(found: "Effects", classes: Sequence[str] | None) -> Iterator[Block]:
    actions = [effect.action for effect in found.effects]
    yield Paragraph(f"Actions: {', '.join(actions)}")
    if not found.differ:
        yield Paragraph(
            "No action changes the outcome beyond chance, so the model treats all alike, and targeting "
            "does not beat the best single action."
        )
        return
    targets = dict(zip(classes or ["amount"], found.targeting, strict=True))
    level = percent if classes else number
    gain = (lambda share: f"{100 * share:z.1f}") if classes else number
    rows = [
        (
            name,
            actions[each.action],
            level(each.share),
            level(each.share + each.gain),
            " to ".join(map(gain, each.interval)),
        )
        for name, each in sorted(targets.items(), key=lambda item: -item[1].interval[0])[:_MOST_CLASSES]
    ]
    own = "Its share" if classes else "Its mean"
    yield TextTable(("For more of", "Best single action", own, "Targeted", "Gain, 95% interval"), rows, 2)
    if beaten := [name for name, each in targets.items() if each.interval[0] > 0]:
        yield Paragraph(
            "On held-out rows, targeting beats the best single action beyond chance, "
            f"when the aim is more of {listed(beaten, 5) if classes else 'the amount'}."
        )
    else:
        yield Paragraph("On held-out rows, targeting does not beat the best single action beyond chance.")
    scores = "--prob-pattern 'posterior_{}_{action}'" if classes else "--forecast 'forecast_{action}'"
    yield Paragraph(
        "That leaves the costs aside, and sparing a costly action can pay in itself. For money, give "
        f"--held-out to report, with {scores}, --decided and --propensity.",
        "note",
    )
