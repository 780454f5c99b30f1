"""`--sweep`: the same costs with one param at another value."""

import math

from bayescost_cli.costs.file import CostFile
from bayescost_cli.decision.matrix import CostMatrix
from bayescost_cli.errors import BayescostError, UsageError, quoted
from bayescost_cli.reading.row_costs import CostReader
from bayescost_cli.reading.rows import Rows
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.numbers import NumberStyle


class SweepStep:
    def __init__(self, header: Header, costs: CostFile, param: str, text: str) -> None:
        self.param = param
        self.value = NumberStyle().read_one(text)
        if not math.isfinite(self.value):
            raise UsageError(f"--sweep {param}: {quoted(text)} is not a number", hint="as in fee=2,5,30")
        self.file = costs.with_params({param: text}, "--sweep")
        try:
            self._costs = CostReader(header, self.file)
        except BayescostError as error:
            raise UsageError(f"with --sweep {param}={text}, {error.headline}", hint=error.hint) from None

    def costs(self, rows: Rows) -> CostMatrix | None:
        """Of the good rows. None if this value would make one of them bad: a what-if drops no row."""
        trial, good = rows.trial(), rows.good
        costs = self._costs.read(trial)
        if trial.bad is not None and (good is None or (trial.bad & good).any()):
            return None
        return costs if good is None else costs.select(good)
