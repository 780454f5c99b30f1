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
from bayescost_cli.core.errors import counted, listed, quoted
from bayescost_cli.core.tails import normal_deviations
from bayescost_cli.inputs.cases import Scenario
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import MOMENTS_OF
from bayescost_cli.report.document import Paragraph, TextTable, intervals, side_by_side, table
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
from bayescost_cli.report.topics.costs.figures import CostFigures, Realized
from bayescost_cli.report.topics.decisions import shares
from bayescost_cli.report.topics.rates import rates

SUMS = {
    **sums_over(Over.ALL_ROWS, "versus"),
    **sums_over(Over.LABELLED_ROWS, "versus_labelled", "saving_versus"),
}
_UNMET = "no decisions of the champion were found that keep the limits and constraints"
_INFEASIBLE = "no decisions by its scores were found that keep the limits and constraints"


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


def champion_name(summary: Summary) -> str:
    if "decided" in summary["columns"]:
        return "Decisions taken"
    return "Champion" if summary["versus"] else "These scores"


def _pair_key(first: str | None, second: str) -> str:
    """Names the sums of what the first saves against the second. None is the champion."""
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
    if reason := ours.biased or theirs.context.flattered or (ours.sums.get("versus/unmet/") and _UNMET):
        theirs.null(reason, "saving", "deploy_saving")
    else:
        found["saving"] = savings.saving(theirs, key := _pair_key(None, name), "saving")
        if not theirs.not_reweighted and (by_class := theirs.sums.get(f"class_saving/{key}")) is not None:
            found["deploy_saving"] = savings.deploy_saving(theirs, by_class, "deploy_saving")
        elif theirs.context.deploy is not None:
            theirs.null(theirs.not_reweighted or theirs.why_no_cells(), "deploy_saving")
    ours.undefined |= {f"{path}.{key}": reason for key, reason in theirs.undefined.items()}
    return found


def _side(sample: Sample) -> Side:
    costs = CostFigures(sample)
    if sample.biased:
        sample.null(sample.biased, "realized", "calibration")
    return {
        "decisions": sample.by_action("decisions"),
        "shares": shares(sample),
        "expected": costs.expected(),
        "realized": None if sample.biased else costs.realized(rates(sample)),
        "calibration": None if sample.biased else calibration.judge(sample),
    }


def _sample_of(ours: Sample, name: str) -> Sample:
    """Gives the same rows and labels, with the challenger's sums in place of the champion's."""
    parts = ((key.split("/", 2), sums) for key, sums in ours.sums.items() if key.endswith(name))
    own = {key[1]: sums for key, sums in parts if key[0] in ("versus", "versus_labelled") and key[2] == name}
    shared = {key: sums for key, sums in ours.sums.items() if not key.startswith("passed/")}
    context = replace(ours.context, flattered=flattery(ours.context.whole, name or None))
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
    pairs = _Pairs(sample)
    leads = {name: pairs.saving(None, name)["mean"] or 0 for name in rivals}
    if min(leads.values(), default=0) >= 0:
        close = [name for name in rivals if not pairs.beats(None, name)]
        return {**found, "verdict": "champion" if rivals and not close else "too close", "close": close}
    best, z = min(leads, key=leads.__getitem__), normal_deviations(0.025 / len(rivals))
    better = [name for name in rivals if pairs.beats(name, None, z)]
    close = [name for name in rivals if name != best and not pairs.beats(best, name)]
    if best in better and not close:
        found["verdict"] = "challenger"
    return {**found, "cheapest": best, "beat_champion": better, "close": close}


def _why_unknown(sample: Sample, entrants: list[str]) -> str | None:
    if not entrants:
        return "no challenger's decisions were found that keep the limits and constraints"
    if sample.sums.get("versus/unmet/"):
        return _UNMET
    if is_priced(sample.setting) and "versus/unmet/" not in sample.sums:
        return "an older version let them pay the champion's prices, whatever they then used"
    flattered = filter(None, (flattery(sample.sums, name) for name in entrants))
    if reason := sample.biased or next(flattered, None) or sample.too_few:
        return reason
    if not sample.context.is_resampled:
        return None
    is_counted = f"class_saving/{_pair_key(None, entrants[0])}" in sample.sums
    return sample.not_reweighted or (None if is_counted else sample.why_no_cells())


class _Pairs:
    """Compares two sides at the deploy priors if those are given, and else as they are."""

    def __init__(self, sample: Sample) -> None:
        self._sample = Sample(sample.sums, sample.context)  # its reasons are not the report's

    def saving(self, first: str | None, second: str, z: float = Z) -> Mean:
        sample, key = self._sample, _pair_key(first, second)
        if sample.context.is_resampled or (
            sample.measure == "deploy_mean" and f"class_saving/{key}" in sample.sums
        ):
            return savings.deploy_saving(sample, sample.sums[f"class_saving/{key}"], "", z)
        return savings.saving(sample, key, "", z=z)

    def beats(self, winner: str | None, loser: str | None, z: float = Z) -> bool:
        first, second = sorted((winner, loser), key=lambda name: name or "")
        assert second is not None
        interval = self.saving(first, second, z)["interval"]
        return interval is not None and (interval[0] > 0 if first == winner else interval[1] < 0)


class Entrants:
    """The challengers that can keep the bounds, and how they compare by the report's one fair measure."""

    def __init__(self, report: Report) -> None:
        self._measure = report.whole.measure
        self.is_reweighted = self._measure == "deploy_mean"
        self.figures = {name: each for name, each in (report.summary["versus"] or {}).items() if each}
        self.savings: dict[str, Mean | None] = {
            name: each["deploy_saving"] if self.is_reweighted else each["saving"]
            for name, each in self.figures.items()
        }

    def lead(self, name: str) -> float:
        """Gives what the champion saves against this one on each row."""
        return ((saving := self.savings[name]) and saving["mean"]) or 0

    def gap(self, name: str, currency: str | None) -> str:
        if self.is_reweighted:
            return f"{money(abs(self.lead(name)), currency)} a row at the deploy priors"
        return money(abs(_total(self.figures[name]["saving"]) or 0), currency)

    def extra_costs(self, groups: Sequence[Figures]) -> dict[str, list[float | None]] | None:
        """Gives what each would have cost more than the champion in each group, if the labels can tell."""
        if self._measure != "expected":
            return {
                name: [_total(each["saving"]) if each else None for each in _in_groups(name, groups)]
                for name in self.figures
            }
        estimates = {name: [_estimated_extra_cost(group, name) for group in groups] for name in self.figures}
        return estimates if any(set(line) != {None} for line in estimates.values()) else None

    def changed_rows(self, groups: Sequence[Figures]) -> dict[str, list[float | None]]:
        return {
            name: [each["changed"] if each else None for each in _in_groups(name, groups)]
            for name in self.figures
        }


def _total(amount: Amount | None) -> float | None:
    return amount["total"] if amount else None


def _in_groups(name: str, groups: Sequence[Figures]) -> list[Challenger | None]:
    return [(group["versus"] or {}).get(name) for group in groups]


def _estimated_extra_cost(group: Figures, name: str) -> float | None:
    challenger = (group["counterfactual"]["versus"] or {}).get(name) if group["counterfactual"] else None
    return _total(challenger["rule_saves"]) if challenger else None


def _words(report: Report, _: Room) -> Iterator[Passage]:
    summary, entrants = report.summary, Entrants(report)
    if not (contest := summary["contest"]) or not summary["rows"]:
        return
    if not summary["counterfactual"]:  # an experiment's own headline judges the challengers
        yield Passage("answer/contest", [Paragraph(_outcome(summary, entrants, contest), "lead")])
    blocks = list(_tables(report, entrants)) if entrants.figures else []
    left_out = (name for name in summary["versus"] or () if name not in entrants.figures)
    blocks += (Paragraph(f"{quoted(name)} is left out: {_INFEASIBLE}.", "warning") for name in left_out)
    yield Passage("versus", blocks, "Champion and challengers")


def _champion(summary: Summary) -> str:
    scores = summary["columns"].get("scores", ())
    if "decided" in summary["columns"]:
        return "the decisions taken"
    if model := summary["run"]["model"]:
        return f"the champion {quoted(model['file'])}"
    return f"the champion {quoted(scores[0])}" if len(scores) == 1 else "the champion"


def _outcome(summary: Summary, entrants: Entrants, contest: Contest) -> str:
    if contest["verdict"] == "unknown":
        return f"The challengers cannot be ranked: {contest['reason']}."
    champion, cheapest, close = _champion(summary), contest["cheapest"], contest["close"]
    rivals = [name for name, each in entrants.figures.items() if each["changed"]]
    if not rivals:
        names = listed(entrants.figures, 3)
        return f"There is nothing to choose: {names} and {champion} agree on every row."
    nearest = min(close or rivals, key=entrants.lead) if cheapest is None else cheapest
    name, gap = quoted(nearest), entrants.gap(nearest, summary["currency"])
    if cheapest is None:
        which = "the best challenger, " * (len(rivals) > 1 and not close) + name
        if contest["verdict"] == "champion":
            return f"The winner is {champion}, at {gap} less than {which}."
        return (
            f"It is too close to call between {champion} and {listed(close, 3)}: "
            f"a lead of {gap} over {which} is within chance."
        )
    if contest["verdict"] == "challenger":
        return f"The winner is the challenger {name}, at {gap} less than {champion}."
    if cheapest in contest["beat_champion"]:
        return (
            f"The challenger {name} beats {champion} by {gap}, "
            f"but it is too close to call between it and {listed(close, 3)}."
        )
    among = f" for the best of {len(rivals)} challengers" * (len(rivals) > 1)
    text = f"It is too close to call: {name} cost {gap} less than {champion}, which is within chance{among}."
    if better := contest["beat_champion"]:
        text += f" A smaller but surer lead is that of {listed(better, 3)}."
    return text


def _tables(report: Report, entrants: Entrants) -> Iterator[Paragraph | TextTable]:
    summary, versus, is_reweighted = report.summary, entrants.figures, entrants.is_reweighted
    held = summary["contest"] and summary["contest"]["champion"]
    sides: list[Summary | Side] = [held or summary, *versus.values()]
    first: dict[str, Sequence[str]] = {summary["currency"] or "": [champion_name(summary), *versus]}
    gaps = [None, *entrants.savings.values()]
    if any(gaps):
        costs = [(r := side["realized"]) and r["deploy_mean" if is_reweighted else "total"] for side in sides]
        means = [saving and saving["mean"] for saving in gaps]
        figures: dict[str, Sequence[str]] = {
            "Per row at the deploy priors" if is_reweighted else "Realized": column(costs),
            "Extra cost per row": column(means),
            "95% interval": intervals([saving and saving["interval"] for saving in gaps], means),
        }
        yield table(first, figures)
    figures = {
        "Rows changed": column([None, *(each["changed"] for each in versus.values())]),
        "Expected": column(side["expected"]["total"] for side in sides),
        "Calibration": [calibration_word(side["calibration"]) for side in sides],
    }
    yield table(first, figures)
    yield Paragraph("Each is expected by its own scores, so a lower figure may be mere confidence.", "note")
    if any(gaps) and report.whole.is_partly_labelled:
        rows = counted(report.whole.labelled_rows, "labelled row")
        yield Paragraph(f"Realized costs are of the {rows} only.", "note")
    if held:
        yield Paragraph(
            "Each side is held to the bounds over all these rows at once, and pays no prices.", "note"
        )
    elif summary["explore"]:
        text = "The champion's figures include its random actions; no challenger has any."
        yield Paragraph(text, "warning")
    if report.whole.context.were_taken and (summary["limits"] or summary["constraints"]):
        text = "The challengers keep the limits and constraints over all these rows at once."
        yield Paragraph(text, "note")


def calibration_word(calibration: Calibration | None) -> str:
    """A lone "understated" would be read as being about the risk, which it is not."""
    verdict = calibration["verdict"] if calibration else "unknown"
    return {"unknown": DASH, "consistent": "consistent"}.get(verdict, "miscalibrated")


def group_table(
    report: Report, by: str, names: Sequence[str], groups: Sequence[Figures]
) -> Iterator[Paragraph | TextTable]:
    if not (entrants := Entrants(report)).figures:
        return
    if figures := entrants.extra_costs(groups):
        where = " in this test set" * entrants.is_reweighted
        where += " than the rule, by estimate" * bool(report.summary["counterfactual"])
        yield Paragraph(f"What each challenger would have cost more{where}; below 0, it was cheaper:")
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
