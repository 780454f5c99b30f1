"""The scenarios of a run, each with its policy. The first is written, and all are tallied."""

from collections.abc import Iterable
from dataclasses import replace

from bayescost_cli.commands.decide.binding import BatchCases, Binding
from bayescost_cli.commands.decide.policies import exploring_policy_of, policy_of
from bayescost_cli.commands.decide.policies.base import BayesRule, InfeasibleError, Policy, Recorded
from bayescost_cli.commands.decide.why import why
from bayescost_cli.inputs.cases import Decided, Decisions, Scenario, written
from bayescost_cli.inputs.output_columns import Extra


class Scenarios:
    def __init__(self, binding: Binding) -> None:
        options = binding.job.options
        self._binding, self._explains = binding, Extra.WHY in options.columns.add
        self._policies: dict[Scenario, Policy] = {}
        if options.truth.decided is not None:
            self._policies[Scenario("decided")] = Recorded("decided")
        if (share := options.exploring.explore) is not None:
            explored = exploring_policy_of(binding.job.costs, share, options.exploring.seed)
            self._policies[Scenario("explored")] = explored
        constraints = binding.job.costs.constraints.values()
        is_priced_contest = len(binding.scorers) > 1 and any(each.price is not None for each in constraints)
        for challenger, step in binding.variants:
            if not binding.has_rule and challenger is None:
                continue
            costs = held = binding.job.costs if step is None else binding.sweep[step].costs.compiled.file
            if is_priced_contest:
                held = costs.without_prices()
            is_in_force = challenger is None and options.truth.decided is None
            self._policies[Scenario("rule", challenger, step)] = policy_of(costs if is_in_force else held)
            if is_priced_contest and is_in_force:
                self._policies[Scenario("unpriced", None, step)] = policy_of(held)
        if options.truth.decided is None and not isinstance(self._policies[Scenario()], BayesRule):
            self._policies[Scenario("unconstrained")] = BayesRule()
        if options.analysis.compare is not None:
            self._policies[Scenario("compare")] = Recorded("compare")
        self._written = next(iter(self._policies))
        self._undefined: set[Scenario] = set()  # what-ifs that cannot decide every row
        self.written = self._policies[self._written]
        self.need_all_rows = any(policy.needs_all_rows for policy in self._policies.values())
        self.go_in_order = any(policy.goes_in_order for policy in self._policies.values())

    def prepare(self, batches: Iterable[BatchCases]) -> None:
        waiting = {name: policy for name, policy in self._policies.items() if policy.needs_all_rows}
        for batch in batches:
            for name, policy in waiting.items():
                if (cases := batch.variants[name.challenger, name.step]) is None:
                    self._undefined.add(name)
                else:
                    policy.gather(batch.replays.pinned(cases) if batch.replays else cases)
        for name, policy in waiting.items():
            if name in self._undefined:
                continue
            try:
                policy.settle()
            except InfeasibleError:
                if name == self._written:
                    raise
                self._undefined.add(name)

    def choose(self, batch: BatchCases) -> Decisions:
        decisions: dict[Scenario, Decided | None] = dict.fromkeys(self._policies)
        for name, policy in self._policies.items():
            cases = batch.variants[name.challenger, name.step]
            if cases is not None and name not in self._undefined:
                cases, actions = policy.choose(cases)
                if batch.replays and name.policy in ("rule", "explored"):
                    cases, actions = batch.replays.repeat(Decided(cases, actions))
                decisions[name] = Decided(cases.under(actions), actions)
        return decisions

    def decide(self, batch: BatchCases) -> Decisions:
        """Choose, show the doubt that turns on the choices, and say why if that was asked."""
        decisions = self.choose(batch)
        if (ruled := decisions.get(Scenario())) and (tails := self._binding.scorers[None].tails):
            tails.show_uses(batch.rows, ruled)
        if self._explains or batch.replays:  # a state keeps each row's reason
            return {**decisions, self._written: self._explained(batch, decisions)}
        return decisions

    def _explained(self, batch: BatchCases, decisions: Decisions) -> Decided:
        (cases, actions), good, unknown = written(decisions), batch.rows.good, None
        if cases.costs.allowed is not None:
            unknown = self._binding.costs.unknown(batch.rows)[:, slice(None) if good is None else good]
        reasons = why(decisions, self.written, self._binding.job.costs.actions, unknown)
        if batch.replays:
            reasons = batch.replays.repeat_reasons(reasons)
        return Decided(replace(cases, why=reasons), actions)
