"""An explanation as sentences and tables."""

import math
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from bayescost_cli.commands.explain.amounts import AmountExplanation
from bayescost_cli.commands.explain.constraints import constraint_sections
from bayescost_cli.commands.explain.explanation import Explanation
from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.digits import money, number, percent
from bayescost_cli.core.errors import counted, joined
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable, rest
from bayescost_cli.rule.regions import Region, sure_choice

_MOST_ROWS = 20
_COSTLIEST_CELLS = 10
_COLUMN_GAP = 2


def sections_of(explained: Explanation, width: int) -> list[Section]:
    parts: dict[str | None, Iterator[Block]]
    if isinstance(explained, AmountExplanation):
        parts = {None: explained.lead(), "Costs": chain(explained.costs(), _names(explained))}
    else:
        parts = {
            None: _lead(explained),
            "Costs": chain(_costs(explained, width), _names(explained)),
            "Decisions": _decisions(explained),
            "Priors": _priors(explained),
        }
    parts["Rules"] = _rules(explained)
    sections = [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]
    return [*sections, *constraint_sections(explained.example.compiled)]


def _lead(explained: Explanation) -> Iterator[Block]:
    """The worst cell shows the direction best. A cost that depends on the row is most likely that cell."""
    file = explained.file

    def sentence(truth: int, action: int) -> Paragraph:
        cost = explained.cell(truth, action)
        price = f"costs {cost}"
        if not isinstance(cost, str):
            price = f"{'gains' if cost < 0 else 'costs'} {money(abs(cost), file.currency)}"
        text = f"Deciding {file.actions[action]} when the truth is {file.classes[truth]} {price}."
        return Paragraph(text, "lead")

    truth, action = divmod(int(_costliest_first(explained)[0]), len(file.actions))
    yield sentence(truth, action)
    names = file.classes[truth], file.actions[action]
    if len(file.classes) == 2 and set(names) == set(file.classes) <= set(file.actions):
        yield sentence(1 - truth, file.actions.index(names[0]))
    yield from (Paragraph(f"Warning: {warning}.", "warning") for warning in explained.warnings)


def _costliest_first(explained: Explanation) -> Indices:
    costs = explained.example.costs
    # Among formulas, those of later classes first: the last class is usually the one to catch.
    rank = np.where(np.isnan(costs), np.finfo(float).max / np.arange(len(costs), 0, -1)[:, None], costs)
    return np.argsort(-rank, axis=None, kind="stable")


def _costs(explained: Explanation, width: int) -> Iterator[Block]:
    file, example, cell = explained.file, explained.example, explained.cell
    unit = f" Costs are in {file.currency}." if file.currency else ""
    table = None
    if max(example.costs.shape) <= _MOST_ROWS:
        actions = range(len(file.actions))
        rows = [[name, *(_shown(cell(y, a)) for a in actions)] for y, name in enumerate(file.classes)]
        table = TextTable(["Truth", *file.actions], rows)
    if table and _width_of(table) <= width:
        yield Paragraph(f"Each row is a true class, and each column an action.{unit}")
        yield table
    else:
        most = example.costs.size if example.costs.size <= _MOST_ROWS else _COSTLIEST_CELLS
        cells = [divmod(int(index), len(file.actions)) for index in _costliest_first(explained)[:most]]
        size = f"{counted(len(file.classes), 'class', 'classes')} and {counted(len(file.actions), 'action')}"
        some = f" These are the {most} costliest cells; --format json has all."
        yield Paragraph(f"There are {size}.{unit}{some if most < example.costs.size else ''}")
        rows = [[file.classes[y], file.actions[a], _shown(cell(y, a))] for y, a in cells]
        has_formulas = np.isnan(example.costs).any()
        yield TextTable(["Truth", "Action", "Cost"], rows, name_columns=3 if has_formulas else 2)


def _names(explained: Explanation) -> Iterator[Block]:
    file, example = explained.file, explained.example
    if params := example.compiled.param_values():
        values = (f"{name} = {_shown(value)}" for name, value in params.items())
        yield Paragraph(f"Params: {joined(values)}.")
    for name, lookup in file.lookups.items():
        source = f" from {lookup.path}" if lookup.path else ""
        others = "; any other makes a bad row" if lookup.otherwise is None else ""
        yield Paragraph(f"The lookup {name} has {counted(len(lookup.values), 'key')}{source}{others}.")
    if cells := [f"{name} is {cell}" for name, cell in example.cells.items()]:
        yield Paragraph(f"For a row where {joined(cells)}.")


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else number(value)


def _width_of(table: TextTable) -> int:
    return sum(max(map(len, column)) + _COLUMN_GAP for column in zip(table.header, *table.rows, strict=True))


def _decisions(explained: Explanation) -> Iterator[Block]:
    file, example = explained.file, explained.example
    if file.unscored:
        unscored = joined(file.classes[truth] for truth in file.unscored)
        yield Paragraph(f"The scores leave out {unscored}: it can be a label, but is never expected.")
    if explained.never_chosen is None:
        yield from example.ask("thresholds")
        return
    if explained.is_priced:
        yield Paragraph("What follows includes the constraints' prices.")
    if explained.regions is None:
        yield from _sure_choices(explained)
    else:
        yield from _thresholds(explained, explained.regions)
    if example.barred:
        yield Paragraph(f"Barred by allow: {joined(file.actions[action] for action in example.barred)}.")
    reasons = [
        file.actions[action] + ("" if rival is None else f" ({file.actions[rival]} never costs more)")
        for action, rival in explained.never_chosen.items()
    ]
    if reasons:
        is_bound = file.constraints or file.limits or file.allow
        unless = ", unless a bound or a rule forces it" if is_bound else ""
        yield Paragraph(f"Never chosen{unless}: {joined(reasons)}.", "warning")


def _thresholds(explained: Explanation, regions: list[Region]) -> Iterator[Block]:
    first, second = explained.scored_names
    actions = [explained.file.actions[region.action] for region in regions]
    if len(regions) == 1:
        yield Paragraph(f"The decision is always {actions[0]}.")
        return
    text = f"The decision goes by the chance of {second}. A tie goes to the action listed first."
    columns = {"Chance": [_span(region, _probability) for region in regions]}
    if explained.score_regions:
        columns["Raw score"] = [_span(region, _probability) for region in explained.score_regions]
        text += " The raw score is that chance as the input gives it, before the priors."
    if explained.ratio_regions:
        columns["Likelihood ratio"] = [_span(region, number) for region in explained.ratio_regions]
        text += f" The likelihood ratio is p(x|{second}) / p(x|{first})."
    yield Paragraph(text)
    rows = list(zip(actions, *columns.values(), strict=True))
    yield TextTable(["Action", *columns], rows, 1 + len(columns))


def _span(region: Region, style: Callable[[float], str]) -> str:
    if region.start == region.end:
        return "infinite" if region.end == math.inf else f"exactly {style(region.start)}"
    return f"{style(region.start)} {'and up' if region.end == math.inf else f'to {style(region.end)}'}"


def _probability(value: float) -> str:
    """Near 1, it is the distance from 1 whose digits count."""
    if 0.99 < value < 1:
        return f"{value:.{3 - math.floor(math.log10(1 - value))}f}".rstrip("0")
    return number(value)


def _sure_choices(explained: Explanation) -> Iterator[Block]:
    file, actions = explained.file, explained.example.open_actions
    classes, costs, rows = explained.scored_names, explained.deciding_costs, []
    shown = len(classes) if len(classes) <= _MOST_ROWS else _COSTLIEST_CELLS
    for truth, name in enumerate(classes[:shown]):
        action, above = sure_choice(costs, truth)
        posterior = {0.0: "any", 1.0: "exactly 1"}.get(above, f"above {_probability(above)}")
        rows.append([name, posterior, file.actions[actions[action]]])
    some = f" For the first {shown} classes:" if shown < len(classes) else ""
    yield Paragraph(f"A high enough chance of one class settles the action, whatever the others'.{some}")
    yield TextTable(["Class", "Chance", "Action"], rows, name_columns=3)


def _priors(explained: Explanation) -> Iterator[Block]:
    classes, priors = explained.file.classes, explained.file.priors
    if priors.estimate or priors.deploy is not None:
        target = "those found in each input" if priors.estimate else "the deploy shares"
        yield Paragraph(f"The scores are adjusted from the classes' shares in training to {target}.")
        if priors.train is None:
            yield Paragraph("Without train shares, that works only for likelihoods or --model.")
    elif priors.train is not None:
        yield Paragraph("Without deploy shares, the train shares have no effect.", "warning")
    given = {"Train": priors.train, "Deploy": priors.deploy}
    if shares := {title: map(percent, each.tolist()) for title, each in given.items() if each is not None}:
        yield TextTable(["Class", *shares], list(zip(classes, *shares.values(), strict=True))[:_MOST_ROWS])
        yield from rest(len(classes) - _MOST_ROWS, "more class", "more classes")


def _rules(explained: Explanation) -> Iterator[Block]:
    file = explained.file
    for action, limit in file.limits.items():
        most = f"{limit.text} of the rows" if limit.is_share else counted(int(limit.amount), "row")
        yield Paragraph(f"At most {most} may get {file.actions[action]}.")
    if file.limits or any(constraint.price is None for constraint in file.constraints.values()):
        yield Paragraph("The decisions above can change where a limit or a constraint is reached.")
    for action, condition in file.allow.items():
        yield Paragraph(f"A row may get {file.actions[action]} only where {condition.text}.")
    if file.observed:
        actions = joined((file.actions[action] for action in file.observed), "or")
        yield Paragraph(f"With --decided, a label counts as the truth only after {actions}.")
