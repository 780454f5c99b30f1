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


class LimitsCost(TypedDict):
    changed: int
    total: float | None


class SettingKeys(TypedDict):
    limits: dict[ActionName, Limit] | None


class Keys(SettingKeys):
    limits_cost: LimitsCost | None


def _count(tally: Tally, rows: DecidedRows) -> None:
    if unconstrained := rows.decisions.get(Scenario("unconstrained")):
        tally.overall["limits"] = regret(unexplored(rows.decisions).actions, unconstrained)


def cost(whole: Sums) -> LimitsCost:
    changed, loss = whole.get("limits", (0, 0))
    return {"changed": int(changed), "total": figure(loss)}


def _figures(whole: Sample, _: Figures) -> Keys:
    limits = whole.setting["limits"]
    is_alone = limits and not whole.setting["constraints"]
    return {"limits": limits, "limits_cost": cost(whole.sums) if is_alone else None}


def _words(report: Report, _: Room) -> Iterator[Passage]:
    yield Passage("answer/bounds", _cost_of_the_bounds(report))
    yield Passage("limits", _lines(report), "Limits")
    if report.summary["limits_cost"] and report.whole.context.is_weighted:
        yield Passage("limits", [Paragraph("A limit counts rows, whatever their weights.", "note")])


def _cost_of_the_bounds(report: Report) -> Iterator[Paragraph]:
    summary = report.summary
    if summary["rows"] and (loss := summary["constraints_cost"] or summary["limits_cost"]):
        they = " and ".join(kind for kind in ("limits", "constraints") if summary.get(kind))
        if loss["changed"]:
            changed, total = counted(loss["changed"], "decision"), money(loss["total"], report.currency)
            yield Paragraph(f"The {they or 'bounds'} change {changed}, at an expected cost of {total}.")
        else:
            yield Paragraph(f"The {they or 'bounds'} change no decision.")


def _lines(report: Report) -> Iterator[Paragraph]:
    for action, limit in (report.summary["limits"] or {}).items():
        text = f"{action}: {limit['used']:,} of {limit['limit']:,} used"
        if limit["price"]:
            text += f"; one more would save about {money(limit['price'], report.currency)}"
        yield Paragraph(f"{text}.")


def _merge(merge: Merge) -> SettingKeys:
    if len(merge.parts) == 1:
        return {"limits": merge.settings[0]["limits"]}
    each = [setting["limits"] or {} for setting in merge.settings]
    if any(each):
        merge.notes.append(
            "Each run met its limits alone: those that all had are added up, and have no price"
        )
    limits: dict[str, Limit] = {
        action: {
            "limit": sum(limits[action]["limit"] for limits in each),
            "used": sum(limits[action]["used"] for limits in each),
            "price": None,
        }
        for action in each[0]
        if all(action in limits for limits in each)
    }
    return {"limits": limits or None}


TOPIC = Topic(
    sums=SUMS,
    count=_count,
    whole_figures=_figures,
    words=_words,
    merge=_merge,
)
