"""What `fit` tells the user at its end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.commands.fit.training_table import TrainingTable
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import column, number, percent
from bayescost_cli.core.errors import Warn, counted, listed
from bayescost_cli.models.features import Cells, Feature
from bayescost_cli.models.fitting.result import Fit
from bayescost_cli.models.fitting.sample import Amounts, Outcomes
from bayescost_cli.models.model import AmountModel, FeatureModel
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable

_MOST_NAMES = 50
_MOST_CLASSES = 10


def summarize(
    job: FitJob, fit: Fit, table: TrainingTable, examples: Examples, outcomes: Outcomes, warn: Warn
) -> list[Section]:
    model, lead = fit.model, f"Learnt from {counted(len(outcomes), 'row')}."
    if unused := int(np.count_nonzero(examples.is_good & ~examples.is_training)):
        lead += f" Not used: {counted(unused, 'row')} with no label or no weight."
    lists = {
        **_list_outcomes(model, outcomes),
        **_list_features(model.features),
        "Read as plain numbers": [f"{name} (such as {cell})" for name, cell in table.bounds.items()],
        "Left out": [f"{name.strip() or 'a column'} ({why})" for name, why in table.left_out],
        "Method": [" + ".join(fit.members) + ("" if model.calibration.floor is None else ", calibrated")],
    }
    blocks: list[Block] = [Paragraph(lead, "lead")]
    blocks += [Paragraph(f"{title}: {_some(names)}") for title, names in lists.items() if names]
    if model.effects:
        blocks += _effects(fit)
    elif fit.judged.any():
        judged = outcomes.select(fit.judged).with_mean_weight_one()
        blocks.append(_accuracy(model, fit.held_out[:, fit.judged], judged, warn))
        note = "Less is better. For what the model is worth in money, run report on the file of --held-out."
        blocks.append(Paragraph(note, "note"))
        if early := len(outcomes) - len(judged):
            blocks.append(Paragraph(f"The earliest {counted(early, 'row')} cannot be judged.", "note"))
    if job.may_be_immature:
        note = "--label-default also labels rows whose outcome is still to come; --mature leaves them out."
        blocks.append(Paragraph(note, "note"))
    return [Section(None, blocks)]


def _some(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + rest


def _list_outcomes(model: FeatureModel, outcomes: Outcomes) -> dict[str, list[str]]:
    if not isinstance(outcomes, Amounts):
        shares = zip(model.classes, model.priors, strict=True)
        return {"Classes": [f"{name} ({percent(share)})" for name, share in shares]}
    values, zeros = outcomes.values, outcomes.mean(outcomes.values == 0)
    facts = [f"{values.min():,.12g} to {values.max():,.12g}", f"{number(outcomes.mean(values))} on average"]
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


def _accuracy(model: FeatureModel, held_out: Floats, outcomes: Outcomes, warn: Warn) -> TextTable:
    """Set the model against one without features."""
    if isinstance(outcomes, Amounts) and isinstance(model, AmountModel) and model.residuals:
        usual = np.quantile(outcomes.values, 0.5, weights=outcomes.weights, method="inverted_cdf")
        middles = model.residuals.quantiles(held_out, np.array([0.5]))[0], usual
        figures = {"Off on average by": column(outcomes.mean(abs(outcomes.values - m)) for m in middles)}
    else:
        rivals = held_out, np.broadcast_to(outcomes.baseline[:, None], held_out.shape)
        losses = [outcomes.log_loss(each) / len(outcomes) for each in rivals]
        errors = [percent(outcomes.mean(each.argmax(axis=0) != outcomes.labels)) for each in rivals]
        figures = {"Log loss": column(losses), "Likeliest class is wrong": errors}
        if losses[0] >= losses[1]:
            cure = "; try --calibrate" if model.calibration.floor is None else ""
            warn(f"on held-out rows the model is no better than one without features{cure}")
    rows = zip(("this model", "without features"), *figures.values(), strict=True)
    return TextTable(("On held-out rows", *figures), list(rows))


def _effects(fit: Fit) -> Iterator[Block]:
    actions = [effect.action for effect in fit.model.effects]
    yield Paragraph(f"Actions: {_some(actions)}")
    if not fit.targeting:
        yield Paragraph("No action changes the outcome by more than chance, so the model treats all alike.")
        return
    is_amount = isinstance(fit.model, AmountModel)
    level, names = (number, ["the amount"]) if is_amount else (percent, fit.model.classes)
    targets = sorted(zip(names, fit.targeting, strict=True), key=lambda pair: -pair[1].least_gain)
    rows = [(name, actions[t.action], level(t.share), level(t.share + t.gain)) for name, t in targets]
    yield TextTable(("For more of", "Best for all", "Gives", "Row by row gives"), rows[:_MOST_CLASSES], 2)
    if beaten := [name for name, each in targets if each.least_gain > 0]:
        aim = "" if is_amount else f", for more of {listed(beaten, 5)}"
        yield Paragraph(f"On held-out rows, choosing row by row beats the best action for all{aim}.")
    else:
        yield Paragraph("On held-out rows, any gain from choosing row by row could be chance.")
    scores = "--forecast 'forecast_{action}'" if is_amount else "--prob-pattern 'posterior_{}_{action}'"
    note = f"That ignores costs. For money, report on --held-out with {scores}, --decided and --propensity."
    yield Paragraph(note, "note")
