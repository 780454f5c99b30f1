"""What other values of a param would change."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.decision.cases import Decisions, unexplored
from bayescost_cli.report.digits import (
    column,
    figure,
    whole_number,
)
from bayescost_cli.report.document import Block, Paragraph, TextTable
from bayescost_cli.report.merging.parts import all_agree
from bayescost_cli.report.regret import regret
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import Setting, Summary, SweepStep, SweptValue
from bayescost_cli.report.tally import Over, Tally, declare

declare(Over.ALL_ROWS, "regrets")  # for each step, the rows that it would change and the loss if they stay


def count(tally: Tally, decisions: Decisions) -> None:
    if steps := [best for name, best in decisions.items() if name.step is not None and not name.challenger]:
        tally.overall["regrets"] = np.array([regret(unexplored(decisions).actions, best) for best in steps])


def figures(sample: Sample, setting: Setting) -> list[SweepStep] | None:
    if not setting["sweep"]:
        return None
    # Limits share their slots out by rows, so deciding anew need not lower a weighted total.
    is_weighted = setting["columns"].keys() & {"weight", "evidence"}
    ignores_weights = (
        is_weighted and setting["limits"] and "constraints" not in (setting["run"]["costs"] or {})
    )
    rounding = 1e-9 * abs(float(sample.sums["expected"]))
    steps: list[SweepStep] = []
    for step, (changed, loss) in zip(setting["sweep"], sample.sums["regrets"].tolist(), strict=True):
        reason = None
        if math.isnan(changed):
            reason = "that value leaves a cost undefined, or no way to keep the limits"
        elif not math.isfinite(loss):
            reason = "that value rules some of these decisions out"
        elif changed and ignores_weights:
            reason = "limits ignore the weights, so there is no weighted best to compare with"
        elif loss < -rounding:
            reason = "these decisions cost less than any found for that value, whose bounds they may break"
        if reason:
            sample.null(reason, f"sweep[{len(steps)}]" + ("" if math.isnan(changed) else ".regret"))
        steps.append(
            {**step, "changed": whole_number(changed), "regret": None if reason else figure(max(loss, 0))}
        )
    return steps


def words(summary: Summary) -> Iterator[Block]:
    if steps := summary["sweep"]:
        names: dict[str, Sequence[str]] = {
            "If really": [f"{step['param']} = {step['value']:,.10g}" for step in steps]
        }
        columns: dict[str, Sequence[str]] = {
            "Decisions to change": column(step["changed"] for step in steps),
            "Expected loss if they are not": column(step["regret"] for step in steps),
        }
        yield TextTable([*names, *columns], list(zip(*names.values(), *columns.values(), strict=True)))
        for reason in dict.fromkeys(
            why for path, why in summary["undefined"].items() if path.startswith("sweep[")
        ):
            yield Paragraph(f"A dash: {reason}.", "note")


def merged(settings: Sequence[Setting], notes: list[str]) -> list[SweptValue] | None:
    if all_agree(setting["sweep"] for setting in settings):
        return settings[0]["sweep"]
    notes.append("The sweep is left out, as the runs differ in --sweep")
    return None
