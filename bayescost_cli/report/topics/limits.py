"""The limits on the actions' counts: their use, their prices and what they cost."""

from collections.abc import Iterator, Sequence

from bayescost_cli.core.digits import figure, money
from bayescost_cli.core.errors import counted
from bayescost_cli.inputs.cases import Decisions, Scenario, unexplored
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.regret import regret
from bayescost_cli.report.schema import Limit, LimitsCost, Setting, Summary
from bayescost_cli.report.tally import Over, Sums, Tally, declare

declare(Over.RARE_ROWS, "limits")  # the rows that limits or constraints moved, and what that cost


def count(tally: Tally, decisions: Decisions) -> None:
    if unconstrained := decisions.get(Scenario("unconstrained")):
        tally.overall["limits"] = regret(unexplored(decisions).actions, unconstrained)


def cost(whole: Sums) -> LimitsCost:
    changed, loss = whole.get("limits", (0, 0))
    return {"changed": int(changed), "total": figure(loss)}


def words(summary: Summary) -> Iterator[Block]:
    limits, loss, currency = summary["limits"], summary["limits_cost"], summary["currency"]
    for action, limit in (limits or {}).items():
        use = f"{action}: {limit['used']:,} of {limit['limit']:,} used"
        if limit["price"] is None:
            yield Paragraph(f"{use}.")
        else:
            saving = money(limit["price"], currency) if limit["price"] else "nothing"
            yield Paragraph(f"{use}; one more {action} is expected to save {saving}.")
    if not loss:  # with constraints, their section gives the cost of both
        return
    if loss["changed"]:
        moved = f"The limits move {counted(loss['changed'], 'row')} to another action"
        yield Paragraph(f"{moved}, at an expected cost of {money(loss['total'], currency)} in all.")
    else:
        yield Paragraph("The limits change no decision.")
    yield Paragraph("The baselines ignore the limits.", "note")
    if summary["columns"].keys() & {"weight", "evidence"}:
        yield Paragraph("Slots are shared out and priced without the weights, which the totals use.", "note")


def merged(settings: Sequence[Setting], notes: list[str]) -> dict[str, Limit] | None:
    if len(settings) == 1:
        return settings[0]["limits"]
    each = [setting["limits"] or {} for setting in settings]
    if any(each):
        notes.append("Each run met its limits alone: those that all had are added up, and have no price")
    limits: dict[str, Limit] = {
        action: {
            "limit": sum(limits[action]["limit"] for limits in each),
            "used": sum(limits[action]["used"] for limits in each),
            "price": None,
        }
        for action in each[0]
        if all(action in limits for limits in each)
    }
    return limits or None
