"""What `price` tells the user at its end."""

from collections.abc import Iterator

import numpy as np

from bayescost_cli.commands.price.guarantees import Guarantee, as_percent
from bayescost_cli.commands.price.history import History
from bayescost_cli.commands.price.price import Pricing
from bayescost_cli.commands.price.settling import with_constraints
from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.digits import DASH, column, money, number, percent
from bayescost_cli.core.errors import BayescostError, counted, quoted
from bayescost_cli.core.texts import JOINT
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.report.document import Block, Paragraph, Section, cost_or_gain, table

_MOST_GROUPS = 12
_NOTABLY_UNUSED = 0.02  # of a bound


def lead(pricing: Pricing) -> Paragraph:
    return Paragraph(f"Priced on {pricing.assumed}.", "lead")


def summarize(pricing: Pricing) -> list[Section]:
    file, history = pricing.file, pricing.history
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
    on_average = " on average" if (pools.repeats != 1).any() or pools.time_keys else ""
    if pools.keys:
        yield Paragraph(f"{name}: each group keeps its bound{on_average}.")
        figures = {"Expected": values, "Bound": pools.bounds}
        cells = {h: [DASH if np.isnan(v) else shown(v) for v in each] for h, each in figures.items()}
        yield from _by_pool(history, constraint, cells)
    else:
        price = " ".join(filter(None, [f"at a price of {prices[0]:.15g}", file.currency]))
        if not prices[0]:
            price = "with no price needed"
        elif constraint.is_mean:  # whose price is for no unit that the user has
            price = "at its price"
        found = "counts no row" if np.isnan(values[0]) else f"comes to {shown(values[0])}{on_average}"
        yield Paragraph(
            f"{name}: {price}, it {found}; the bound is {constraint.side} {shown(pools.bounds[0])}."
        )
    if ((prices > 0) & (np.abs(pools.bounds - values) > _NOTABLY_UNUSED * np.abs(pools.bounds))).any():
        yield Paragraph(
            "Some is left over: equal rows all go the same way, and the next would not fit.", "note"
        )


def _against_solving(file: CostFile, history: History) -> Paragraph:
    try:
        alone = history.cost(history.decided(file))
    except BayescostError as error:  # of a hard bound
        return Paragraph(f"Row by row, a run on these rows would stop: {error.message}.", "warning")
    text = f"Decided one by one, these rows are expected to {cost_or_gain(alone, file.currency)}"
    expected = (each for each in file.constraints.values() if each.confidence is None)
    try:
        whole = history.cost(history.decided(with_constraints(file, expected, price=None)))
    except BayescostError as error:
        return Paragraph(f"{text}. They cannot be decided all at once: {error.message}.")
    if abs(alone - whole) <= 1e-9 * abs(whole):
        return Paragraph(f"{text}, the same as all at once.")
    text += f", which is {_difference(alone, whole, file.currency)} than all at once"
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
    yield Paragraph(
        f"{claim} is {constraint.side} {as_percent(guarantee.bounds[0])}. "
        f"Here it is {rates[0]}, of {counted(evidence[0][0], 'labelled row')}."
    )
    if not (offers := dict(guarantee.offers(file))):
        return
    is_let_through = guarantee.seen.counts
    if not guarantee.selects:  # as where it counts the fraud that is caught
        chances = guarantee.chances.misses[:, history.labels >= 0]
        is_let_through = (chances > chances.min(axis=0)).astype(np.float64)
    shares, costs = (
        [None if each is None else float(pick(values, each).mean()) for each in offers.values()]
        for values in (is_let_through, history.realized)
    )
    figures = {} if set(shares) <= {None, 1} else {"Rows accepted": list(map(percent, shares))}
    if all(cost is None or cost < 0 for cost in costs):
        figures["Gain per row"] = column([cost and -cost for cost in costs])
    else:
        figures["Cost per row"] = column(costs)
    yield table({"With a bound of": list(map(as_percent, offers))}, figures)
    if None in costs:
        yield Paragraph("A dash: these labels cannot guarantee that bound.", "note")
    if len(file.constraints) > 1:
        yield Paragraph("The other constraints keep their prices here, but perhaps not their bounds.", "note")


def _about_guarantees(pricing: Pricing, actions: Indices) -> Iterator[Block]:
    history, file, several = pricing.history, pricing.file, len(pricing.guarantees) > 1
    without = history.at_prices(pricing.unguaranteed)
    if (is_moved := actions != without).any():
        is_labelled = history.labels >= 0
        dear, cheap = (pick(history.realized, each[is_labelled]).mean() for each in (actions, without))
        rising = int(np.bincount(actions[is_moved]).argmax())
        now, before = (percent(np.mean(each == rising)) for each in (actions, without))
        moves = f"{now} of the rows get {quoted(file.actions[rising])} instead of {before}"
        kept = "the guarantees" if several else "the guarantee"
        cost = f"{cost_or_gain(dear, file.currency)}, which is {_difference(dear, cheap, file.currency)}"
        yield Paragraph(f"To keep {kept}, {moves}. The average row would then {cost}.")
    text = "This assumes that later rows are like these, and that the scores were not fitted on these labels."
    text += " The confidence is that all the guarantees hold together." if several else ""
    if sum(_prices(each, history).any() for each in file.constraints.values()) > 1:
        text += " It is approximate, as several prices are set on the same rows."
    yield Paragraph(text, "note")


def _by_pool(history: History, constraint: Constraint, cells: dict[str, list[str]]) -> Iterator[Block]:
    pools, prices = history.pools[constraint.name], _prices(constraint, history)
    largest = np.argsort(-pools.sizes, kind="stable")[:_MOST_GROUPS].tolist()
    shown = sorted(largest, key=pools.names.__getitem__)
    figures = {"Price": [f"{price:.15g}" for price in prices]} | cells
    yield table(
        {JOINT.join(pools.keys): [pools.names[pool] or "(empty)" for pool in shown]},
        {heading: [each[pool] for pool in shown] for heading, each in figures.items()},
    )
    if others := len(prices) - len(shown):
        yield Paragraph(f"Not shown: {counted(others, 'other group')}. The cost file has them all.", "note")


def _prices(constraint: Constraint, history: History) -> Floats:
    prices = history.pools[constraint.name].prices_in(constraint)
    assert prices is not None
    return prices


def _difference(cost: float, other: float, currency: str | None) -> str:
    """Say how much more or less a cost is than another, or, if it is negative, a gain."""
    is_more = cost < other if cost < 0 else cost > other
    share = f" ({percent(abs(cost / other - 1))})" if other and cost * other > 0 else ""
    return f"{money(abs(cost - other), currency)}{share} {'more' if is_more else 'less'}"
