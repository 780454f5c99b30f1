"""One set of rows, the whole input or a group: its sums, and how far its labels can be relied on."""

import math
from collections.abc import Iterator
from copy import copy
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.digits import figure
from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.core.tails import poisson_tail
from bayescost_cli.inputs.doubts.training import why_flattered
from bayescost_cli.report.adder import MOST_CELLS_BY_GROUP, MOST_DENSE_CELLS
from bayescost_cli.report.buckets import FEWEST_GROUPS, Ties, moment_effects, with_effects
from bayescost_cli.report.intervals import Z, skewed_interval
from bayescost_cli.report.schema import Amount, Interval, Setting
from bayescost_cli.report.tally import Sums, Tally

Measure = Literal["expected", "realized", "deploy_mean"]

FEWEST_CASES = 30
NOT_COUNTED = "it was not counted in one of the merged reports, as by an older version"

_NO_LABELS = "there are no labels; pass --label"
_NO_LOG = "there are no labels; report on a log with --label, --decided and --propensity"
_BIASED = "so the labelled rows are a biased sample"
_NO_ONE_OUTCOME = "the action changes the outcome, so there is no one outcome to foresee"
_FEWEST_DUE = 7  # chance gives none of this many labels less than once in a thousand times
_FALSE_ALARMS = 0.001
_NEGLIGIBLE_ROWS = 0.01
_PLAIN_ODDS_RATIO = 1.4
_PLAIN_DEVIATIONS = 4


class Decider(NamedTuple):
    """Somebody whose actions may have hidden outcomes."""

    rows: str  # the names of its sums by action
    labelled: str
    where: str


_OWN = Decider("decisions", "labelled_by_action", "")


class Context:
    """What holds for the whole input, and so for each of its groups. A reason is None where all is well."""

    def __init__(self, tally: Tally, setting: Setting) -> None:
        self.setting, self.tally, self.whole = setting, tally, tally.whole()
        self.classes, self.actions = setting["classes"], setting["actions"]
        whole, columns, priors = self.whole, setting["columns"], setting["priors"]
        self.ties = Ties.of(whole)
        self.effects = moment_effects(whole, max(self.ties.labels, self.ties.misses))
        self.has_gains = bool(whole["gains"])
        self.rows_are_outcomes = "evidence" in columns
        self.is_weighted = self.rows_are_outcomes or "weight" in columns
        self.were_taken = "decided" in columns
        self.is_experiment = bool(whole.get("experiment_rows"))  # a log, or anybody's scores for each action
        self.possible_classes = _possible_classes(whole, len(self.classes))

        self.no_scores = "there are no scores" if whole.get("scoreless_rows") else None
        self.no_spread = "a mean does not say how far off it may be" if whole.get("spreadless_rows") else None
        no_one_outcome = _NO_ONE_OUTCOME if whole.get("by_action_rows") else None
        self.no_foresight = no_one_outcome or self.no_scores or self.no_spread
        self.flattered = flattery(whole)
        self.prevented = _why_prevented(self) if self.were_taken and not self.is_experiment else None

        # The actions whose outcomes are missing by design, not by chance.
        self.unlabelled_actions = _unlabelled_actions(whole, _OWN, self.were_taken)
        others = {each: _unlabelled_actions(whole, each, False) for each in _other_deciders(whole)}
        self.unlabelled_others = {each: actions for each, actions in others.items() if actions.any()}

        self.deploy = np.array([priors["deploy"][name] for name in self.classes]) if priors else None
        self.goes_by_deploy = self.is_resampled = False
        # By class, what a labelled row's weight is multiplied by to count at the deploy priors.
        self.to_deploy = np.ones(len(self.classes))
        # Estimated shares, and those left after an action hid some outcomes, need not match the labels'.
        is_hidden = self.unlabelled_actions.any() or self.unlabelled_others or whole.get("hidden_rows")
        is_fair = "realized" in whole and not (is_hidden or self.is_experiment or self.prevented)
        if self.deploy is not None and priors and not priors["estimated"] and is_fair:
            weights = whole["class_weight"]
            self.is_resampled = _is_plainly_resampled(whole, self.deploy, self.ties)
            self.goes_by_deploy = bool(weights[self.deploy > 0].all())
            if self.goes_by_deploy:
                self.to_deploy = self.deploy * weights.sum() / np.where(weights > 0, weights, np.inf)

    def with_flattery(self, reason: str | None) -> "Context":
        other = copy(self)
        other.flattered = reason
        return other


class Sample:
    """Also notes why any of its figures is undefined. Each reason is None where all is well."""

    def __init__(self, sums: Sums, context: Context, groups: int = 0) -> None:
        """`groups` is how many there are, if this is one of them."""
        self.groups = groups
        self.ties = Ties.of(sums, context.ties) if groups else context.ties
        self.sums = with_effects(sums, context.effects, self.ties)
        self.context = context
        self.setting = context.setting
        self.cost_file = context.setting["run"]["costs"] or {}  # merged runs may have had different ones
        self.undefined: dict[str, str] = {}
        self.rows = int(sums["decisions"].sum())
        self.has_labels = "realized" in sums
        self.labelled_rows = int(sums["labelled_by_class"].sum()) if self.has_labels else 0
        self.labelled_weight = float(sums["labelled_weight_powers"][0]) if self.has_labels else 0.0
        self.is_partly_labelled = self.has_labels and self.labelled_rows < self.rows
        self.no_labels = self._why_no_labels() or context.flattered
        self.biased = self.no_labels or self._why_biased()
        self.share_ties = self.ties.of_shares(self.rows)
        self.few_groups = self._why_few_groups()
        self.too_few = self.no_labels or self.few_groups or self._why_too_few()
        self.not_reweighted = self._why_not_reweighted()

    @property
    def measure(self) -> Measure:
        """Give the one measure by which these rows can fairly compare ways to decide."""
        if self.biased or not np.isfinite(self.sums["realized_perfect"]):
            return "expected"
        is_reweighted = not self.not_reweighted and "class_saving/perfect" in self.sums
        is_wanted = self.context.is_resampled or (self.context.goes_by_deploy and not self.groups)
        return "deploy_mean" if is_wanted and is_reweighted else "realized"

    @property
    def goes_by_evidence(self) -> bool:
        """Then the weights are chances, and only a mean has a meaning."""
        return self.context.rows_are_outcomes and self.measure == "expected"

    @property
    def outcome_ties(self) -> float:
        """Give the design effect of what is yet to come. Without labels, a group may share one outcome."""
        return self.ties.rows if self.no_labels or self.few_groups else self.ties.misses

    def apart_from_the_model(self) -> "Sample":
        """Give these rows for the figures that no model has a part in, and so cannot flatter."""
        if not self.context.flattered:
            return self
        sample = Sample(self.sums, self.context.with_flattery(None), self.groups)
        sample.undefined = self.undefined
        return sample

    def aside(self) -> "Sample":
        """Give these rows for figures that are not in the report, so that their reasons are not either."""
        sample = copy(self)
        sample.undefined = {}
        return sample

    def null(self, reason: str | None, *paths: str) -> None:
        """Note why these figures are null, if there is a reason."""
        self.undefined |= dict.fromkeys(paths, reason) if reason else {}

    def withholds(self, reason: str | None, *paths: str) -> bool:
        self.null(reason, *paths)
        return bool(reason)

    def by_action(self, name: str) -> dict[str, int]:
        return dict(zip(self.context.actions, map(int, self.sums[name]), strict=True))

    def why_no_cells(self) -> str:
        """Say why a sum of `count_cells` is not there."""
        cells = len(self.context.classes) * len(self.context.actions)
        if self.groups and cells > MOST_CELLS_BY_GROUP:
            return f"groups have it only up to {MOST_CELLS_BY_GROUP} cells of class × action"
        return f"the matrix has over {MOST_DENSE_CELLS:,} cells" if cells > MOST_DENSE_CELLS else NOT_COUNTED

    def amount(self, moments: Floats, path: str, may_be_negative: bool = True, z: float = Z) -> Amount:
        """The moments are those of the labelled rows."""
        if self.withholds(self.no_labels, f"{path}.total", f"{path}.mean", f"{path}.interval"):
            return {"total": None, "mean": None, "interval": None}
        powers, interval = self.sums["labelled_weight_powers"], None
        if not self.withholds(self.too_few, f"{path}.interval"):
            interval = as_interval(skewed_interval(moments, powers, z), may_be_negative)
        return {"total": figure(moments[0]), "mean": figure(moments[0] / powers[0]), "interval": interval}

    def reweighted(self, totals: Floats, power: int = 1) -> Floats:
        """Turn each class's total, on the last axis, into the mean at the deploy priors."""
        deploy = self.context.deploy
        assert deploy is not None
        return np.asarray(totals @ np.where(deploy > 0, deploy / self.sums["class_weight"], 0) ** power)

    def _why_not_reweighted(self) -> str | None:
        if (deploy := self.context.deploy) is None:
            return "the cost file has no priors.deploy"
        if self.biased:
            return self.biased
        absent = list(compress(self.context.classes, (deploy > 0) & (self.sums["class_weight"] == 0)))
        return f"no row is labelled {listed(absent, 3)}" if absent else None

    def _why_no_labels(self) -> str | None:
        if not self.has_labels:
            return _NO_LOG if self.context.is_experiment else _NO_LABELS
        if not self.sums["labelled_by_class"].any():
            return "no row has a label"
        return None if self.labelled_weight > 0 else "the labelled rows' weights sum to 0"

    def _why_biased(self) -> str | None:
        if self.context.is_experiment:
            cure = "see counterfactual" if "counterfactual_rows" in self.sums else "pass --propensity"
            return f"a label tells only of the action that its row got; {cure}"
        if self.context.prevented:
            return self.context.prevented
        deciders = {_OWN: self.context.unlabelled_actions, **self.context.unlabelled_others}
        for (rows, labelled, where), unlabelled in deciders.items():
            if unlabelled.any() and (is_taken := unlabelled & (self.sums[rows] > 0)).any():
                names = listed(compress(self.context.actions, is_taken), 3) + where
                how_many = "hardly any" if self.sums[labelled][is_taken].any() else "no"
                return f"{how_many} row that got {names} has a label, {_BIASED}"
        if self.sums.get("hidden_rows"):
            return f"some actions hid their rows' outcomes, {_BIASED}"
        return None

    def _why_few_groups(self) -> str | None:
        if "group" not in self.setting["columns"] or (count := self.rows / self.ties.rows) >= FEWEST_GROUPS:
            return None
        return f"too few groups to tell: they count for about {count:.0f}, and it takes {FEWEST_GROUPS}"

    def _why_too_few(self) -> str | None:
        if not self.context.classes:
            few = f"too few rows to tell: {self.labelled_rows} labelled, and an interval needs {FEWEST_CASES}"
            return few if self.labelled_rows < FEWEST_CASES else None
        cases = self.sums["labelled_by_class"] / self.ties.labels
        counts = np.where(self.context.possible_classes, cases, np.inf)
        rarest = int(counts.argmin())
        # Many small classes make up for each other: no one of them carries the cost.
        if counts[rarest] >= FEWEST_CASES or counts[counts < FEWEST_CASES].sum() >= 10 * FEWEST_CASES:
            return None
        name, count = quoted(self.context.classes[rarest]), int(counts[rarest])
        unit = " when a group counts once" if self.ties.labels > 1 else ""
        return f"too few cases of {name} to tell: {count}{unit}, and an interval needs {FEWEST_CASES}"


def as_interval(bounds: tuple[float, float], may_be_negative: bool) -> Interval | None:
    low, high = figure(bounds[0]), figure(bounds[1])
    if low is None or high is None:
        return None
    return (low if may_be_negative else max(low, 0.0)), high


def training_key(challenger: str | None) -> str:
    return "training" if challenger is None else f"training/{challenger}"


def flattery(whole: Sums, challenger: str | None = None) -> str | None:
    return why_flattered(whole.get(training_key(challenger)))


def challengers_of(sums: Sums) -> list[str]:
    return [key.removeprefix("versus/changed/") for key in sums if key.startswith("versus/changed/")]


def _other_deciders(whole: Sums) -> Iterator[Decider]:
    if "current_decisions" in whole:
        yield Decider("current_decisions", "labelled_by_current", " in --compare")
    for name in challengers_of(whole):
        labelled = f"versus_labelled/labelled_by_action/{name}"
        yield Decider(f"versus/decisions/{name}", labelled, f" from the challenger {quoted(name)}")


def _unlabelled_actions(whole: Sums, decider: Decider, were_taken: bool) -> Mask:
    decisions = whole[decider.rows]
    labelled = whole.get(decider.labelled, decisions)
    due = labelled.sum() / decisions.sum() * decisions
    is_starved = (labelled < due / 10) & (due >= _FEWEST_DUE)
    # Decisions that are only proposed can hide nothing, so there the gap must be more than chance.
    unlabelled: Mask = is_starved | (were_taken & (decisions > 0) & (labelled == 0))
    return unlabelled


def _why_prevented(context: Context) -> str | None:
    """However badly scores are scaled, the rows that they call riskier cannot have far fewer outcomes."""
    whole, defaults = context.whole, context.setting["default_labels"]
    if not defaults or "claims" not in whole or "outcomes" not in whole:
        return None
    is_outcome, (weights, squares) = ~np.isin(context.classes, defaults), whole["outcomes"]
    sizes, seen = weights.sum(axis=0), weights[is_outcome].sum(axis=0)
    if len(taken := np.flatnonzero(sizes)) < 2:
        return None
    risks = whole["claims"][0][is_outcome].sum(axis=0) / sizes
    safest, step = taken[risks[taken].argmin()], squares.sum() / sizes.sum() * context.ties.labels
    for action in taken[risks[taken] > 2 * risks[safest]].tolist():
        due = (seen[action] + seen[safest]) * sizes[action] / (sizes[action] + sizes[safest])
        if seen[action] < due / 2 and poisson_tail(seen[action] - due, due * step, step) < _FALSE_ALARMS:
            name, cure = quoted(context.actions[action]), "leave it out of observed in the cost file"
            return f"{name} seems to prevent the outcome, which is rarer there than in safer rows; {cure}"
    return None


def _possible_classes(whole: Sums, classes: int) -> Mask:
    """Not those that neither the labels nor the posteriors leave room for."""
    if whole.get("scoreless_rows") or not whole["weight"] or {"cells_expected_weight", "realized"} - {*whole}:
        return np.ones(classes, np.bool_)
    due = whole["cells_expected_weight"].sum(axis=1) / whole["weight"] * whole["decisions"].sum()
    possible: Mask = (due > _NEGLIGIBLE_ROWS) | (whole["labelled_by_class"] > 0)
    return possible


def _is_plainly_resampled(sums: Sums, deploy: Floats, ties: Ties) -> bool:
    """Tell whether a class's share of the labels is further from `deploy` than chance or drift explains."""
    weight, squares, _ = sums["labelled_weight_powers"]
    shares = sums["class_weight"] / weight
    deviations = np.abs(shares - deploy) / np.sqrt(deploy * (1 - deploy) * ties.labels * squares / weight**2)
    log_odds_ratios = np.abs(np.log(shares * (1 - deploy)) - np.log(deploy * (1 - shares)))
    return bool(((deviations > _PLAIN_DEVIATIONS) & (log_odds_ratios > math.log(_PLAIN_ODDS_RATIO))).any())
