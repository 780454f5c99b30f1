"""Challengers: other scores for the same rows, decided under the same costs, limits and constraints.

A challenger's own sums are named `versus/SUM/NAME`. Under prices, the champion too is decided anew within the
bounds for the contest, and its sums there have an empty name.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal, TypedDict

import numpy as np

from bayescost_cli.core.digits import DASH, column, money
from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.core.tails import normal_deviations
from bayescost_cli.inputs.cases import Scenario
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import MOMENTS_OF
from bayescost_cli.report.document import Block, Paragraph, capitalized, side_by_side, table, with_intervals
from bayescost_cli.report.intervals import Z
from bayescost_cli.report.sample import Sample, challengers_of, flattery
from bayescost_cli.report.schema import ActionName, Amount, ChallengerName, Figures, Mean, Summary, spell
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics import calibration, outcomes
from bayescost_cli.report.topics.calibration import Calibration
from bayescost_cli.report.topics.constraints.figures import is_priced
from bayescost_cli.report.topics.costs import figures as costs
from bayescost_cli.report.topics.costs import savings
from bayescost_cli.report.topics.costs.figures import Realized
from bayescost_cli.report.topics.decisions import shares

SUMS = {
    **sums_over(Over.ALL_ROWS, "versus"),
    **sums_over(Over.LABELLED_ROWS, "versus_labelled", "saving_versus"),
}
_UNMET = "without their prices, no way was found for the job's own scores to keep the bounds"
_INFEASIBLE = "no way was found for its scores to keep the bounds"


class Side(TypedDict):
    decisions: dict[ActionName, int]
    shares: dict[ActionName, float | None]
    expected: Amount  # by its own scores
    realized: Realized | None
    calibration: Calibration | None


class Challenger(Side):
    changed: int
    saving: Amount | None  # its realized cost less the champion's
    deploy_saving: Mean | None


class Contest(TypedDict):
    verdict: Literal["champion", "challenger", "too close", "unknown"]
    cheapest: ChallengerName | None  # if a challenger is
    beat_champion: list[str]
    close: list[str]  # the challengers that the cheapest side does not surely beat
    reason: str | None
    champion: Side | None  # under prices: its figures when it is held to the bounds instead


class GroupKeys(TypedDict):
    versus: dict[ChallengerName, Challenger | None] | None


class Keys(TypedDict):
    contest: Contest | None


def own_name(summary: Summary, in_sentence: bool = False) -> str:
    """Call the champion what its user does: by its model's file or its one column, if it has such a name."""
    scores, model = summary["columns"].get("scores", []), summary["run"]["model"]
    if "decided" in summary["columns"]:
        return "the actions taken" if in_sentence else "Actions taken"
    if not model and len(scores) != 1:
        return "these scores" if in_sentence else "These scores"
    name = model["file"] if model else scores[0]
    return quoted(name) if in_sentence else name


def _pair_key(first: str | None, second: str) -> str:
    """Name the sums of what the first saves against the second. None is the champion."""
    return f"versus/{json.dumps([first, second])}"


def _count(tally: Tally, ours: DecidedRows) -> None:
    labelled = {}
    if Scenario("unpriced") in ours.decisions:
        held, own = ours.decisions[Scenario("unpriced")], Tally()
        ours = ours.decided_by(held) if held else ours
        costs.count_own_expected(own, ours)
        own.by_group["unmet"] = ours.add.unweighted().total() * (held is None)
        _adopt(tally, own, "versus", "")
    for scenario, decided in ours.decisions.items():
        if (name := scenario.challenger) is None or scenario.step is not None:
            continue
        # One that cannot keep the constraints gets stand-ins, so that sums merge. NaN marks them.
        theirs, own = ours.decided_by(decided) if decided else ours, Tally()
        costs.count_own_expected(own, theirs)
        changed = ours.add.unweighted().total((theirs.actions != ours.actions).astype(np.float64))
        own.by_group["changed"] = changed * (1 if decided else np.nan)
        _adopt(tally, own, "versus", name)
        if rows := theirs.labelled():
            labelled[name] = rows
    if labelled and (rows := ours.labelled()):
        _count_realized(tally, rows, labelled)


def _count_realized(tally: Tally, ours: LabelledRows, challengers: dict[str, LabelledRows]) -> None:
    for name, rows in (challengers | ({"": ours} if Scenario("unpriced") in ours.decisions else {})).items():
        own = Tally()
        costs.count_own_realized(own, rows)
        outcomes.count_outcomes(own, rows)
        calibration.count(own, rows)
        _adopt(tally, own, "versus_labelled", name)

    def count_pair(tally: Tally, key: str, first: LabelledRows, second: LabelledRows) -> None:
        savings.count(tally, key, second.paid - first.paid, first)
        savings.count_stakes(tally, key, first, second.actions)

    for name, rows in challengers.items():
        count_pair(tally, _pair_key(None, name), ours, rows)
    among_themselves = Tally()
    for first, second in combinations(sorted(challengers), 2):
        ungrouped = replace(challengers[first], add=ours.add.overall())
        count_pair(among_themselves, _pair_key(first, second), ungrouped, challengers[second])
    tally.overall |= {key: sums[0] for key, sums in among_themselves.by_group.items()}
    tally.overall |= among_themselves.overall


def _adopt(tally: Tally, own: Tally, family: str, name: str) -> None:
    for ours, theirs in ((tally.by_group, own.by_group), (tally.overall, own.overall)):
        for key, sums in theirs.items():
            prefix = MOMENTS_OF if key.startswith(MOMENTS_OF) else ""
            ours[f"{prefix}{family}/{key.removeprefix(prefix)}/{name}"] = sums


def _figures(sample: Sample) -> GroupKeys:
    return {"versus": {name: _challenger(sample, name) for name in challengers_of(sample.sums)} or None}


def _challenger(ours: Sample, name: str) -> Challenger | None:
    path = spell(("versus", name))
    if math.isnan(changed := ours.sums[f"versus/changed/{name}"]):
        ours.null(_INFEASIBLE, path)
        return None
    theirs = _sample_of(ours, name)
    found: Challenger = {**_side(theirs), "changed": int(changed), "saving": None, "deploy_saving": None}
    unmet = _UNMET if ours.sums.get("versus/unmet/") else None
    if not theirs.withholds(ours.biased or theirs.context.flattered or unmet, "saving", "deploy_saving"):
        found["saving"] = savings.saving(theirs, key := _pair_key(None, name), "saving")
        if (by_class := savings.class_sums(theirs, key, "deploy_saving")) is not None:
            found["deploy_saving"] = savings.deploy_saving(theirs, by_class, "deploy_saving")
    ours.undefined |= {f"{path}.{key}": reason for key, reason in theirs.undefined.items()}
    return found


def _side(sample: Sample) -> Side:
    sample.null(sample.biased, "realized", "calibration")
    return {
        "decisions": sample.by_action("decisions"),
        "shares": shares(sample),
        "expected": costs.expected(sample),
        "realized": None if sample.biased else costs.realized(sample),
        "calibration": None if sample.biased else calibration.judge(sample),
    }


def _sample_of(ours: Sample, name: str) -> Sample:
    """Give the same rows and labels, with the challenger's sums in place of the champion's."""
    parts = ((key.split("/", 2), sums) for key, sums in ours.sums.items() if key.endswith(name))
    own = {key[1]: sums for key, sums in parts if key[0] in ("versus", "versus_labelled") and key[2] == name}
    shared = {key: sums for key, sums in ours.sums.items() if not key.startswith("passed/")}
    context = ours.context.with_flattery(flattery(ours.context.whole, name or None))
    return Sample(shared | own, context, ours.groups)


def _contest(sample: Sample, versus: Mapping[str, Challenger | None] | None) -> Contest | None:
    """A winner beats every other side beyond chance.

    Of many challengers one may beat the champion by luck, so they share the 5% of that comparison.
    """
    if not versus:
        return None
    found: Contest = {
        "verdict": "too close",
        "cheapest": None,
        "beat_champion": [],
        "close": [],
        "reason": None,
        "champion": _side(_sample_of(sample, "")) if sample.sums.get("versus/unmet/") == 0 else None,
    }
    entrants = [name for name, each in versus.items() if each]
    if reason := _why_unknown(sample, entrants):
        return {**found, "verdict": "unknown", "reason": reason}
    # One that decides every row as the champion does is no second contestant.
    rivals = [name for name, each in versus.items() if each and each["changed"]]
    aside = sample.aside()

    def saving(first: str | None, second: str, z: float = Z) -> Mean:
        key = _pair_key(first, second)
        if sample.measure == "deploy_mean":
            return savings.deploy_saving(aside, sample.sums[f"class_saving/{key}"], "", z)
        return savings.saving(aside, key, "", z=z)

    def beats(winner: str | None, loser: str | None, z: float = Z) -> bool:
        first, second = sorted((winner, loser), key=lambda name: name or "")
        low, high = saving(first, second or "", z)["interval"] or (0, 0)
        return low > 0 if first == winner else high < 0

    leads = {name: saving(None, name)["mean"] or 0 for name in rivals}
    if min(leads.values(), default=0) >= 0:
        close = [name for name in rivals if not beats(None, name)]
        return {**found, "verdict": "champion" if rivals and not close else "too close", "close": close}
    best, z = min(leads, key=leads.__getitem__), normal_deviations(0.025 / len(rivals))
    better = [name for name in rivals if beats(name, None, z)]
    close = [name for name in rivals if name != best and not beats(best, name)]
    if best in better and not close:
        found["verdict"] = "challenger"
    return {**found, "cheapest": best, "beat_champion": better, "close": close}


def _why_unknown(sample: Sample, entrants: list[str]) -> str | None:
    if not entrants:
        return "no way was found for any challenger to keep the bounds"
    if sample.sums.get("versus/unmet/"):
        return _UNMET
    if is_priced(sample.setting) and "versus/unmet/" not in sample.sums:
        return "an older version held them to the prices only, and not to the bounds"
    flattered = next(filter(None, (flattery(sample.sums, name) for name in entrants)), None)
    if sample.context.is_resampled and sample.measure != "deploy_mean":
        return flattered or sample.not_reweighted or sample.why_no_cells()
    return sample.biased or flattered or sample.too_few


class Entrants:
    """The challengers that can keep the bounds, and how they compare by the report's one fair measure."""

    def __init__(self, report: Report) -> None:
        self.is_reweighted = report.whole.measure == "deploy_mean"
        self.figures = {name: each for name, each in (report.summary["versus"] or {}).items() if each}
        self.savings: dict[str, Mean | None] = {
            name: each["deploy_saving"] if self.is_reweighted else each["saving"]
            for name, each in self.figures.items()
        }

    def extra_costs(self, groups: Sequence[Figures]) -> dict[str, list[float | None]] | None:
        """Give what each would have cost more than the champion in each group, if the labels can tell."""
        costs = {name: [self._extra_cost(group, name) for group in groups] for name in self.figures}
        return costs if any(set(line) != {None} for line in costs.values()) else None

    def changed_rows(self, groups: Sequence[Figures]) -> dict[str, list[float | None]]:
        each = [group["versus"] or {} for group in groups]
        return {name: [(own := g.get(name)) and own["changed"] for g in each] for name in self.figures}

    def _extra_cost(self, group: Figures, name: str) -> float | None:
        if (log := group["counterfactual"]) and (estimate := (log["versus"] or {}).get(name)):
            return estimate["rule_saves"] and estimate["rule_saves"]["total"]
        own = (group["versus"] or {}).get(name)
        return own["saving"]["total"] if own and own["saving"] else None


def _words(report: Report, _: Room) -> Iterator[Passage]:
    summary, entrants = report.summary, Entrants(report)
    # An experiment's own words judge the challengers.
    if not (contest := summary["contest"]) or not summary["rows"] or summary["counterfactual"]:
        return
    yield Passage("answer/contest", [Paragraph(_outcome(summary, entrants, contest), "lead")])
    blocks = list(_table(report, entrants, contest["champion"])) if entrants.figures else []
    left_out = (name for name in summary["versus"] or () if name not in entrants.figures)
    blocks += (Paragraph(f"{quoted(name)} is left out: {_INFEASIBLE}.", "warning") for name in left_out)
    yield Passage("versus", blocks, "Which scores decide best")


def _outcome(summary: Summary, entrants: Entrants, contest: Contest) -> str:
    if contest["verdict"] == "unknown":
        return f"The scores cannot be ranked: {contest['reason']}."
    own, cheapest, close = own_name(summary, in_sentence=True), contest["cheapest"], contest["close"]
    leads = {name: each["mean"] or 0 for name, each in entrants.savings.items() if each}
    if not (rivals := [name for name, each in entrants.figures.items() if each["changed"]]):
        return f"There is nothing to choose: {listed(entrants.figures, 3)} and {own} agree on every row."
    rival = cheapest or min(close or rivals, key=lambda name: leads.get(name, 0))
    first, second = (quoted(rival), own) if cheapest else (own, quoted(rival))
    saving = entrants.figures[rival]["saving"]
    gap = money(abs((saving and saving["total"]) or 0), summary["currency"])
    if entrants.is_reweighted:
        gap = f"{money(abs(leads.get(rival, 0)), summary['currency'])} a row at priors.deploy"
    if contest["verdict"] != "too close":
        second = f"the next best, {second}," if len(rivals) > 1 and not cheapest else second
        return f"The winner is {first}, which beat {second} by {gap}."
    lead, better = f"{first} beat {second} by {gap}", contest["beat_champion"]
    if cheapest in better:
        return f"{lead}, but it is too close to call between it and {listed(close, 3)}."
    surer = f" {listed(better, 3)} beat {own} by less, but more surely." if better else ""
    return f"It is too close to call: {lead}, which could be chance.{surer}"


def _table(report: Report, entrants: Entrants, held: Side | None) -> Iterator[Block]:
    summary, versus, gaps = report.summary, entrants.figures, [None, *entrants.savings.values()]
    sides: list[Summary | Side] = [held or summary, *versus.values()]
    key: Literal["deploy_mean", "total"] = "deploy_mean" if entrants.is_reweighted else "total"
    expected = report.signed(side["expected"]["total"] for side in sides)
    figures = {f"Expected {report.noun}": column(expected)}
    if any(gaps):
        costs = [side["realized"] and side["realized"][key] for side in sides]
        title = "{} per row at priors.deploy" if entrants.is_reweighted else "Realized {}"
        figures = {capitalized(title.format(report.noun)): column(report.signed(costs))}
        figures |= with_intervals("Extra cost per row", gaps)
    figures["Rows changed"] = column([None, *(each["changed"] for each in versus.values())])
    figures["Calibration"] = [calibration_word(side["calibration"]) for side in sides]
    yield table({summary["currency"] or "": [own_name(summary), *versus]}, figures)
    if not any(gaps):
        yield Paragraph("Each goes by its own scores, so a better figure may be overconfidence.", "note")
    elif report.whole.is_partly_labelled:
        yield Paragraph("The costs are of the labelled rows only.", "note")
    if held or (report.whole.context.were_taken and (summary["limits"] or summary["constraints"])):
        who = "Here each" if held else "Each challenger"
        yield Paragraph(f"{who} is held to the bounds over all these rows at once, without prices.", "note")
    elif summary["explore"]:
        yield Paragraph("Only the first had the random actions of --explore to pay for.", "warning")


def calibration_word(calibration: Calibration | None) -> str:
    """A lone "understated" would be read as being about the risk, which it is not."""
    verdict = calibration["verdict"] if calibration else "unknown"
    return {"unknown": DASH, "consistent": "consistent"}.get(verdict, "miscalibrated")


def group_table(report: Report, by: str, names: Sequence[str], groups: Sequence[Figures]) -> Iterator[Block]:
    if not (entrants := Entrants(report)).figures:
        return
    if figures := entrants.extra_costs(groups):
        own = "the rule" if report.summary["counterfactual"] else own_name(report.summary, in_sentence=True)
        where = " in this test set" if entrants.is_reweighted else ""
        yield Paragraph(f"What each would have cost more than {own}{where}; below 0, it was cheaper:")
    else:
        figures = entrants.changed_rows(groups)
        yield Paragraph("The rows that each challenger would decide otherwise:")
    yield from side_by_side(by, names, [(name, column(line)) for name, line in figures.items()])


TOPIC = Topic(
    sums=SUMS,
    count=_count,
    figures=_figures,
    whole_figures=lambda whole, found: Keys(contest=_contest(whole, found["versus"])),
    words=_words,
)
