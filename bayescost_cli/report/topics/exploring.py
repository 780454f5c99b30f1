"""What giving some rows a random action costs."""

from collections.abc import Iterator, Sequence

from bayescost_cli.core.digits import figure, money, number
from bayescost_cli.core.errors import counted
from bayescost_cli.inputs.cases import Decisions, Scenario
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.merging.parts import all_agree
from bayescost_cli.report.regret import regret
from bayescost_cli.report.schema import Explored, Exploring, Setting, Summary
from bayescost_cli.report.tally import Over, Sums, Tally, declare

declare(Over.RARE_ROWS, "explored")  # the rows that got another action than the rule's, and what that cost


def count(tally: Tally, decisions: Decisions) -> None:
    if explored := decisions.get(Scenario("explored")):
        tally.overall["explored"] = regret(explored.actions, decisions[Scenario()])


def figures(whole: Sums, setting: Setting) -> Explored | None:
    if setting["explore"] is None:
        return None
    changed, loss = whole["explored"]
    return {**setting["explore"], "changed": int(changed), "total": figure(loss)}


def words(summary: Summary) -> Iterator[Block]:
    if explored := summary["explore"]:
        share = "Some" if explored["share"] is None else f"About {number(100 * explored['share'])}%"
        seed = "" if explored["seed"] is None else f" (seed {explored['seed']})"
        yield Paragraph(
            f"{share} of the rows drew their action at random{seed}. That gave "
            f"{counted(explored['changed'], 'row')} another action than the rule's, at an expected cost of "
            f"{money(explored['total'], summary['currency'])}, which the totals include."
        )


def merged(settings: Sequence[Setting]) -> Exploring | None:
    each = [setting["explore"] or {"share": 0.0, "seed": None} for setting in settings]
    if not any(setting["explore"] for setting in settings):
        return None
    return {
        "share": each[0]["share"] if all_agree(run["share"] for run in each) else None,
        "seed": each[0]["seed"] if all_agree(run["seed"] for run in each) else None,
    }
