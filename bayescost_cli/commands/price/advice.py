"""What the prices assume of the history, and warnings where it looks otherwise."""

from statistics import median

import numpy as np

from bayescost_cli.commands.price.history import History
from bayescost_cli.commands.price.pools import Pools
from bayescost_cli.core.errors import Warn, counted, listed, quoted
from bayescost_cli.costs.file import CostFile

_FEW_ROWS = 20  # for a price of their own


def assumptions(file: CostFile, history: History, runs: float) -> str:
    sums = [history.pools[name] for name, each in file.constraints.items() if not each.is_mean]
    spans = list(dict.fromkeys(_periods(pools) for pools in sums if pools.time_keys))
    if any(not pools.time_keys for pools in sums):
        spans.append(f"{runs:,.10g} {'runs' if runs > 1 else 'run' if runs == 1 else 'of a run'} (--runs)")
    taken = f", taken as {' and as '.join(spans)}" if spans else ", taken to be like later ones"
    return counted(len(history), "row") + taken


def _periods(pools: Pools) -> str:
    return counted(
        len(pools.periods), str(pools.time_keys[0].period) if len(pools.time_keys) == 1 else "period"
    )


def advise(file: CostFile, history: History, runs: float, warn: Warn) -> None:
    if file.priors.estimate:
        warn("with estimated priors, a run still reads every row before it decides one")
    for name, each in file.constraints.items():
        pools, subject = history.pools[name], f"the constraint {quoted(name)}"
        if pools.time_keys and not each.is_mean:
            _advise_on_periods(subject, pools, runs, warn)
        if pools.keys and np.median(pools.sizes) < _FEW_ROWS:
            warn(
                f"most groups of {subject} have fewer than {_FEW_ROWS} rows, so their prices fit these very "
                "rows and say little of later ones"
            )
    hard = [name for name, each in file.constraints.items() if each.hard]
    if hard and any(each.confidence is not None for each in file.constraints.values()):
        warn(f"the guarantee covers no row to which the hard bound of {listed(hard)} closes an action")


def _advise_on_periods(subject: str, pools: Pools, runs: float, warn: Warn) -> None:
    if runs < 1:
        warn(
            f"--runs does not apply to {subject}, whose periods are counted instead and taken as whole; "
            "if the rows are a sample of each, say with --weight how many each stands for"
        )
    usual, ends = median(pools.periods.values()), dict.fromkeys([min(pools.periods), max(pools.periods)])
    if short := [period for period in ends if pools.periods[period] < usual / 2]:
        warn(
            f"{subject} counts {listed(short)} as whole, with under half the usual rows; "
            "leave out a period that is cut short, or the price suits quieter ones than you have"
        )
