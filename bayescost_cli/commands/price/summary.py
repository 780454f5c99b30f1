"""What `price` tells the user at its end."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayescost_cli.commands.price.guarantees import Guarantee, as_percent
from bayescost_cli.commands.price.history import History
from bayescost_cli.commands.price.price import Pricing
from bayescost_cli.commands.price.settling import with_constraints
from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.digits import DASH, column, money, number, percent
from bayescost_cli.core.errors import BayescostError, counted
from bayescost_cli.core.texts import JOINT
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.report.document import Block, Paragraph, Section, table

_MOST_GROUPS = 12
_NOTABLY_UNUSED = 0.02  # of a bound


def lead(pricing: Pricing) -> Paragraph:
    return Paragraph(f"Priced on {pricing.assumed}.", "lead")


def summarize(pricing: Pricing) -> list[Section]:
    file, history = pricing.settled.file, pricing.history
    actions, blocks = history.at_prices(file), list[Block]([lead(pricing)])
    if expected := [each for each in file.constraints.values() if each.confidence is None]:
        for each in expected:
            blocks += _kept(each, file, history, actions)
        blocks.append(_against_solving(file, history))
    for guarantee in pricing.guarantees:
        blocks += _guaranteed(guarantee, file, history, actions)
    if pricing.guarantees:
        blocks += _about_guarantees(pricing, actions)
    return [Section(None, blocks)]


def _kept(constraint: Constraint, file: CostFile, history: History, actions: Indices) -> Iterator[Block]:
    name, pools = constraint.name, history.pools[constraint.name]
    values, prices = history.usage(file, name, actions).values, _prices(constraint, history)
    shown = as_percent if constraint.is_share else number
    spare = np.nan_to_num(np.abs(pools.bounds - values))
    on_average = " on average" if (pools.repeats != 1).any() or pools.time_keys else ""
    if pools.keys:
        yield Paragraph(f"{name}: each group keeps its bound{on_average}.")
        figures = {"Expected": values, "Bound": pools.bounds, "To spare": spare}
        cells = {h: [DASH if np.isnan(v) else shown(v) for v in each] for h, each in figures.items()}
        yield from _by_pool(history, constraint, cells)
    else:
        found = "a mean among no rows" if np.isnan(values[0]) else shown(values[0]) + on_average
        against = f"{constraint.side} {shown(pools.bounds[0])}"
        if not prices[0]:
            yield Paragraph(f"{name}: needs no price, with {found} against {against}.")
        else:
            left = f", which leaves {shown(spare[0])} to spare" if spare[0] > 1e-9 * abs(values[0]) else ""
            yield Paragraph(f"{name}: the price {prices[0]:.15g} gives {found} against {against}{left}.")
    if ((prices > 0) & (spare > _NOTABLY_UNUSED * np.abs(pools.bounds))).any():
        yield Paragraph("Rows that tie all go the same way, and the next of them would pass a bound.", "note")


def _against_solving(file: CostFile, history: History) -> Paragraph:
    try:
        alone = history.cost(history.decided(file))
    except BayescostError as error:  # of a hard bound
        return Paragraph(f"Row by row, a run on these rows would stop: {error.message}.", "warning")
    text = f"Row by row, these rows are expected to cost {money(alone, file.currency)}"
    unpriced = (replace(each, price=None) for each in file.constraints.values() if each.confidence is None)
    try:
        whole = history.cost(history.decided(with_constraints(file, unpriced)))
    except BayescostError as error:
        return Paragraph(f"{text}. They cannot be solved whole: {error.message}.")
    if abs(alone - whole) <= 1e-9 * abs(whole):
        return Paragraph(f"{text}, the same as when solved whole.")
    text += f", which is {_difference(alone, whole, file.currency)} than when solved whole"
    is_averaged = alone < whole and any(pools.time_keys for pools in history.pools.values())
    return Paragraph(text + (", since that keeps the bound in every single period." if is_averaged else "."))


def _guaranteed(guarantee: Guarantee, file: CostFile, history: History, actions: Indices) -> Iterator[Block]:
    constraint, evidence = file.constraints[guarantee.constraint.name], guarantee.evidence(actions)
    claim = f"{constraint.name}: with {as_percent(constraint.confidence or 0)} confidence, the true rate"
    claim += " over all periods" if guarantee.pools.time_keys else ""
    rates = [percent(guarantee.rate(*each)) for each in evidence]
    if guarantee.pools.keys:
        yield Paragraph(f"{claim} keeps its bound in all these groups. Others have no guarantee.")
        counts, bounds = [f"{count:,}" for count, _ in evidence], list(map(as_percent, guarantee.bounds))
        yield from _by_pool(history, constraint, {"Bound": bounds, "Rows that count": counts, "Rate": rates})
        return
    charge = f"the price {constraint.price:.15g}" if constraint.price else "no price"
    charge += "" if constraint.aim is None else f" and the aim {as_percent(constraint.aim)}"
    yield Paragraph(
        f"{claim} is {constraint.side} {as_percent(guarantee.bounds[0])}. That takes {charge}, at which "
        f"it is {rates[0]} of the {counted(evidence[0][0], 'labelled row')} that count."
    )
    yield from _offers(guarantee, file, history)


def _offers(guarantee: Guarantee, file: CostFile, history: History) -> Iterator[Block]:
    offers, costs = list(guarantee.offers(file)), history.by_labels(lambda cases: cases.costs)
    shares = guarantee.seen.counts
    if not guarantee.selects:  # as of the fraud that is caught: then the rows that are let through
        chances = guarantee.chances.misses[:, history.labels >= 0]
        shares = (chances > chances.min(axis=0)).astype(np.float64)

    def means(values: Floats) -> list[float | None]:
        return [None if each.actions is None else float(pick(values, each.actions).mean()) for each in offers]

    yield table(
        {"Bound": [as_percent(each.bound) for each in offers]},
        {"Rows accepted": list(map(percent, means(shares))), "Cost per row": column(means(costs))},
    )
    if any(each.actions is None for each in offers):
        yield Paragraph(f"{DASH} is a bound that these labels cannot guarantee.", "note")
    if offers and len(file.constraints) > 1:
        yield Paragraph(
            "The other constraints keep their prices here, and so perhaps not their bounds.", "note"
        )


def _about_guarantees(pricing: Pricing, actions: Indices) -> Iterator[Block]:
    history, file = pricing.history, pricing.settled.file
    is_labelled, costs = history.labels >= 0, history.by_labels(lambda cases: cases.costs)
    without = history.at_prices(pricing.settled.unguaranteed)
    dear, cheap = (float(pick(costs, each[is_labelled]).mean()) for each in (actions, without))
    several, currency = len(pricing.guarantees) > 1, file.currency
    subject = "the guarantees" if several else "the guarantee"
    if changed := int(np.count_nonzero(actions != without)):
        yield Paragraph(
            f"Keeping {subject} changes {percent(changed / len(actions))} of the decisions. By the labels, "
            f"a row then costs {money(dear, currency)}, which is {_difference(dear, cheap, currency)}."
        )
    text = (
        "This assumes that later rows are like these, and that these labels were not used to fit the scores."
    )
    text += " The confidence is that all the guarantees hold together." if several else ""
    if sum(_prices(each, history).any() for each in file.constraints.values()) > 1:
        text += " It is approximate where prices move each other's rows, as all are set on the same ones."
    yield Paragraph(text, "note")


def _by_pool(history: History, constraint: Constraint, cells: dict[str, list[str]]) -> Iterator[Block]:
    pools, prices = history.pools[constraint.name], _prices(constraint, history)
    shown = sorted(
        np.argsort(-pools.sizes, kind="stable")[:_MOST_GROUPS].tolist(), key=pools.names.__getitem__
    )
    figures = {"Price": [f"{price:.15g}" for price in prices]} | cells
    yield table(
        {JOINT.join(pools.keys): [pools.names[pool] or "(empty)" for pool in shown]},
        {heading: [each[pool] for pool in shown] for heading, each in figures.items()},
    )
    if others := len(prices) - len(shown):
        yield Paragraph(
            f"Not shown: {counted(others, 'other group')}. The cost file has every price.", "note"
        )


def _prices(constraint: Constraint, history: History) -> Floats:
    prices = history.pools[constraint.name].prices_in(constraint)
    assert prices is not None
    return prices


def _difference(cost: float, other: float, currency: str | None) -> str:
    share = f" ({percent(abs(cost / other - 1))})" if other and cost * other > 0 else ""
    return f"{money(abs(cost - other), currency)}{share} {'less' if cost < other else 'more'}"
