"""What other values of a param would change."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.decision.cases import Decisions, written
from bayescost_cli.report.digits import (
    column,
    figure,
    whole_number,
)
from bayescost_cli.report.document import Block, Paragraph, TextTable
from bayescost_cli.report.merging.parts import all_agree
from bayescost_cli.report.regret import regret
from bayescost_cli.report.schema import Setting, Summary, SweepStep, SweptValue
from bayescost_cli.report.tally import Over, Sums, Tally, declare

declare(Over.ALL_ROWS, "regrets")  # for each step, the rows that it would change and the loss if they stay


def count(tally: Tally, decisions: Decisions) -> None:
    if steps := [best for name, best in decisions.items() if name.step is not None and not name.challenger]:
        tally.overall["regrets"] = np.array([regret(written(decisions).actions, best) for best in steps])


def figures(whole: Sums, setting: Setting) -> list[SweepStep] | None:
    if not setting["sweep"]:
        return None
    return [
        {**step, "changed": whole_number(changed), "regret": figure(loss)}
        for step, (changed, loss) in zip(setting["sweep"], whole["regrets"], strict=True)
    ]


def words(summary: Summary) -> Iterator[Block]:
    if steps := summary["sweep"]:
        names: dict[str, Sequence[str]] = {
            "If really": [f"{step['param']} = {step['value']:,.10g}" for step in steps]
        }
        columns: dict[str, Sequence[str]] = {
            "Decisions to change": column(step["changed"] for step in steps),
            "Loss if they are not": column(step["regret"] for step in steps),
        }
        yield TextTable([*names, *columns], list(zip(*names.values(), *columns.values(), strict=True)))
        if any(step["regret"] is None for step in steps):
            yield Paragraph(
                "A dash: that value leaves a cost undefined, or rules today's decisions out.", "note"
            )


def merged(settings: Sequence[Setting], notes: list[str]) -> list[SweptValue] | None:
    if all_agree(setting["sweep"] for setting in settings):
        return settings[0]["sweep"]
    notes.append("The sweep is left out, as the runs differ in --sweep")
    return None
