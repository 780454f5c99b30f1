"""Finding all the prices of a cost file, each of which moves the rows that the others are set by."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from bayescost_cli.commands.decide.policies.solved import Programme
from bayescost_cli.commands.price.guarantees import Guarantee
from bayescost_cli.commands.price.history import History
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, Place, listed
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.file import CostFile
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.constraints.solving import dual_prices
from bayescost_cli.optimize.prices.keeping import NoPricesError, keeping_prices

_FREE_TURNS = 4  # in which a guarantee's price may still come down
_MOST_TURNS = 14
_FIRST_OVERSHOOT = 0.004


def settle(free: CostFile, history: History, guarantees: Sequence[Guarantee]) -> tuple[CostFile, CostFile]:
    """Give the priced file, and that without its guarantees' prices. `free` has every price at 0."""
    file = unguaranteed = _keep_expected(free, history)
    for turn in range(_MOST_TURNS):
        overshoot = None if turn < _FREE_TURNS else _FIRST_OVERSHOOT * 2 ** (turn - _FREE_TURNS)
        before, refusal = file, None
        for each in guarantees:
            try:
                file = with_constraints(file, [each.priced(file, overshoot)])
            except BayescostError as error:  # the others' prices may yet help it
                refusal = refusal or error
        if _charges(file) == _charges(before):
            if refusal:
                raise refusal
            return file, unguaranteed
        file = _keep_expected(file, history)
    names = listed(name for name, each in file.constraints.items() if each.price)
    message = f"no prices were found that keep the constraints {names} together, with their confidence"
    raise BayescostError(message, Place(file.source), "loosen one of them, or label more rows")


def with_constraints(file: CostFile, changed: Iterable[Constraint], **changes: Any) -> CostFile:
    """Put these constraints, each with any further `changes`, in place of those of the same names."""
    return replace(file, constraints={**file.constraints, **{c.name: replace(c, **changes) for c in changed}})


def _keep_expected(file: CostFile, history: History) -> CostFile:
    """Find new prices for the constraints that go by the posteriors."""
    if not (wanted := [each for each in file.constraints.values() if each.confidence is None]):
        return file
    pools = [history.pools[each.name] for each in wanted]
    pooled = (replace(each, per=tuple(own.keys)) for each, own in zip(wanted, pools, strict=True))
    unpriced = with_constraints(file, pooled, price=None)
    programme = Programme(unpriced)
    for cases in history.priced(unpriced, pooled=True):
        programme.gather(cases)

    def solver(costs: Floats, plain: Indices, average: Sequence[LinearConstraint]) -> list[Floats]:
        """A refusal speaks of one run's bounds, but a price is for a row's whole use."""
        start = dual_prices(costs, plain, average)
        whole = [_times(each, own.repeats) for each, own in zip(average, pools, strict=True)]
        start = [price / own.repeats for price, own in zip(start, pools, strict=True)]
        return keeping_prices(costs, plain, whole, start)

    try:
        prices = programme.run(solver)
    except NoPricesError as error:
        names = listed(wanted[index].name for index in error.constraints)
        message = f"no prices were found that keep {names} together, as tied rows all go the same way"
        hint = "loosen a bound, use scores with more digits, or let decide solve them without prices"
        raise BayescostError(message, Place(file.source), hint) from None
    found = zip(wanted, pools, prices, strict=True)
    return with_constraints(file, (replace(each, price=own.price_from(price)) for each, own, price in found))


def _times(constraint: LinearConstraint, factors: Floats) -> LinearConstraint:
    by_row = constraint.spread(factors)
    use = {action: column * by_row for action, column in constraint.use.items()}
    return LinearConstraint(use, constraint.groups, constraint.bounds * factors)


def _charges(file: CostFile) -> list[object]:
    return [(each.price, each.aim) for each in file.constraints.values()]
