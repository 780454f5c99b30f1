"""Prices, and bounds that are never passed: an action is closed to a row that no longer fits."""

from collections.abc import Mapping

import numpy as np

from bayescost_cli.commands.decide.policies.base import InfeasibleError
from bayescost_cli.commands.decide.policies.groups import Groups
from bayescost_cli.commands.decide.policies.priced import Priced, charged
from bayescost_cli.core.arrays import Floats, grown
from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.optimize.rationing import NoActionFitsError, Ration, ration


class Rationed(Priced):
    goes_in_order = True

    def __init__(self, constraints: Mapping[str, Constraint]) -> None:
        super().__init__(constraints)
        self._groups = {name: Groups(each) for name, each in constraints.items() if each.hard}
        self._used: dict[str, Floats] = {name: np.empty(0) for name in self._groups}

    def choose(self, cases: Cases) -> Decided:
        rations = []
        for name, groups in self._groups.items():
            use = cases.uses[name]
            numbers = groups.of_rows(use)
            self._used[name] = grown(self._used[name], len(groups.numbers))
            weighed = {a: v if cases.weights is None else v * cases.weights for a, v in use.value.items()}
            rations.append(Ration(weighed, numbers, groups.bounds, self._used[name]))
        try:
            return Decided(cases, ration(charged(cases, self.constraints), rations))
        except NoActionFitsError as error:
            name = list(self._groups)[error.ration]
            use, constraint = cases.uses[name], self.constraints[name]
            where = f" in {quoted(use.group_names[use.groups.positions[error.row]])}" if use.groups else ""
            problem = f"the hard bound is used up{where}, and a row has no open action that fits"
            hint = f"leave every row an action that uses nothing of {listed(self._groups)}"
            raise InfeasibleError(*constraint.error(problem, hint).args) from None
