"""What giving some rows a random action costs."""

from collections.abc import Iterator
from typing import TypedDict

from bayescost_cli.core.digits import money, number
from bayescost_cli.core.errors import counted
from bayescost_cli.inputs.cases import Scenario
from bayescost_cli.report.block import DecidedRows, regret
from bayescost_cli.report.document import Paragraph
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import Figures
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Merge, Passage, Report, Room, Topic, common
from bayescost_cli.report.topics.limits import Moved, moved

SUMS = sums_over(Over.RARE_ROWS, "explored")


class Exploring(TypedDict):
    share: float | None
    seed: int | None


class Explored(Exploring, Moved):
    pass


class SettingKeys(TypedDict):
    explore: Exploring | None


class Keys(TypedDict):
    explore: Explored | None


def _count(tally: Tally, rows: DecidedRows) -> None:
    if explored := rows.decisions.get(Scenario("explored")):
        tally.overall["explored"] = regret(explored.actions, rows.decisions[Scenario()])


def _figures(whole: Sample, _: Figures) -> Keys:
    exploring = whole.setting["explore"]
    return {"explore": {**exploring, **moved(whole.sums, "explored")} if exploring else None}


def _words(report: Report, _: Room) -> Iterator[Passage]:
    if explored := report.summary["explore"]:
        share = "Some" if explored["share"] is None else f"About {number(100 * explored['share'])}%"
        seed = "" if explored["seed"] is None else f" (seed {explored['seed']})"
        changed, cost = counted(explored["changed"], "decision"), money(explored["total"], report.currency)
        effect = f"That changed {changed}, at an expected cost of {cost}, which is counted in."
        text = f"{share} of the rows drew their action at random{seed}. {effect}"
        yield Passage("answer/exploring", [Paragraph(text)])


def _merge(merge: Merge) -> SettingKeys:
    if not any(setting["explore"] for setting in merge.settings):
        return {"explore": None}
    each = [setting["explore"] or {"share": 0.0, "seed": None} for setting in merge.settings]
    share, seed = common(run["share"] for run in each), common(run["seed"] for run in each)
    return {"explore": {"share": share, "seed": seed}}


TOPIC = Topic(sums=SUMS, count=_count, whole_figures=_figures, words=_words, merge=_merge)
