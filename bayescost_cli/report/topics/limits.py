"""The limits on the actions' counts: their use, their prices and what they cost."""

from collections.abc import Iterator
from typing import TypedDict

from bayescost_cli.core.digits import figure, money
from bayescost_cli.core.errors import counted
from bayescost_cli.inputs.cases import Scenario, unexplored
from bayescost_cli.report.block import DecidedRows, regret
from bayescost_cli.report.document import Paragraph
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import ActionName, Figures
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over
from bayescost_cli.report.topic import Merge, Passage, Report, Room, Topic

SUMS = sums_over(Over.RARE_ROWS, "limits")  # the rows that limits or constraints moved, and what that cost


class Limit(TypedDict):
    limit: int
    used: int
    price: float | None


class Moved(TypedDict):
    """The rows that got another action than their cheapest, and what that is expected to cost."""

    changed: int
    total: float | None


class SettingKeys(TypedDict):
    limits: dict[ActionName, Limit] | None


class Keys(SettingKeys):
    limits_cost: Moved | None


def _count(tally: Tally, rows: DecidedRows) -> None:
    if unconstrained := rows.decisions.get(Scenario("unconstrained")):
        tally.overall["limits"] = regret(unexplored(rows.decisions).actions, unconstrained)


def moved(whole: Sums, name: str = "limits") -> Moved:
    changed, loss = whole.get(name, (0, 0))
    return {"changed": int(changed), "total": figure(loss)}


def _figures(whole: Sample, _: Figures) -> Keys:
    limits = whole.setting["limits"]
    is_alone = limits and not whole.setting["constraints"]
    return {"limits": limits, "limits_cost": moved(whole.sums) if is_alone else None}


def _words(report: Report, _: Room) -> Iterator[Passage]:
    summary, lines = report.summary, []
    if summary["rows"] and (loss := summary["constraints_cost"] or summary["limits_cost"]):
        they = " and ".join(kind for kind in ("limits", "constraints") if summary.get(kind)) or "bounds"
        changed, total = counted(loss["changed"], "decision"), money(loss["total"], report.currency)
        what = f"{changed}, at an expected cost of {total}" if loss["changed"] else "no decision"
        yield Passage("answer/bounds", [Paragraph(f"The {they} change {what}.")])
    for action, limit in (summary["limits"] or {}).items():
        text = f"{action}: {limit['used']:,} of {limit['limit']:,} used"
        worth = f"one more would save about {money(limit['price'], report.currency)}"
        lines.append(Paragraph(f"{text}; {worth}." if limit["price"] else f"{text}."))
    if summary["limits_cost"] and report.whole.context.is_weighted:
        lines.append(Paragraph("A limit counts rows, whatever their weights.", "note"))
    yield Passage("limits", lines, "Limits")


def _merge(merge: Merge) -> SettingKeys:
    if len(merge.parts) == 1:
        return {"limits": merge.settings[0]["limits"]}
    each = [setting["limits"] or {} for setting in merge.settings]
    if any(each):
        note = "Each run met its limits alone: those that all had are added up, and have no price"
        merge.notes.append(note)
    limits: dict[str, Limit] = {}
    for action in (action for action in each[0] if all(action in run for run in each)):
        most, used = sum(run[action]["limit"] for run in each), sum(run[action]["used"] for run in each)
        limits[action] = {"limit": most, "used": used, "price": None}
    return {"limits": limits or None}


TOPIC = Topic(sums=SUMS, count=_count, whole_figures=_figures, words=_words, merge=_merge)
