"""The sentences that a report opens with: the answer, and whether the scores can be trusted."""

import shlex
from collections.abc import Iterator
from typing import Literal

from bayescost_cli.errors import counted
from bayescost_cli.report.digits import money, percent
from bayescost_cli.report.document import Block, Command, Paragraph
from bayescost_cli.report.schema import Calibration, Run, Summary

_MANY_ROWS = 100
_UNEVEN_SHARES = 0.3  # with that many rows, over four standard errors

_CALIBRATE_FLAGS = (
    "costs", "set", "prob", "prob-pattern", "prob-vector", "scores", "normalize",
    "label", "weight", "decided", "labels", "id", "label-default", "on-bad",
    "input-format", "delimiter", "decimal", "header", "encoding", "sheet",
)  # fmt: skip


def headline(summary: Summary) -> Iterator[Block]:
    if not summary["rows"]:
        yield Paragraph("There are no rows to decide.", "lead")
    else:
        yield from _answer(summary)
        yield from _doubts_of_the_sample(summary)
    if summary["bad_rows"]:
        yield Paragraph(f"Not counted: {counted(summary['bad_rows'], 'bad row')}.", "warning")
    if summary["undecided_rows"]:
        yield Paragraph(
            f"Not counted: {counted(summary['undecided_rows'], 'row')} with no decision.", "warning"
        )
    if summary["rows"] and summary["calibration"]:
        yield from _verdict(summary["calibration"], summary["run"])


def _answer(summary: Summary) -> Iterator[Block]:
    rows, realized, currency = summary["rows"], summary["realized"], summary["currency"]
    these = "This decision" if rows == 1 else f"These {rows:,} decisions"
    expected = summary["expected"]["total"]
    expectation = f"{these} {'is' if rows == 1 else 'are'} expected to {_cost_or_gain(expected, currency)}"
    if not realized or realized["total"] is None:
        yield Paragraph(f"{expectation}{_comparison(summary, expected, 'expected')}.", "lead")
        return
    outcome = _cost_or_gain(realized["total"], currency, past=True)
    outcome += _comparison(summary, realized["total"], "realized")
    if realized["rows"] == rows:
        yield Paragraph(f"{these} {outcome}.", "lead")
    else:
        yield Paragraph(f"The {counted(realized['rows'], 'decision')} with a label {outcome}.", "lead")
        yield Paragraph(f"All {rows:,} are expected to {_cost_or_gain(expected, currency)}.")


def _doubts_of_the_sample(summary: Summary) -> Iterator[Block]:
    realized, decisions = summary["realized"], summary["decisions"]
    if not realized:
        return
    if realized["resampled"]:
        text = "That holds for this test set only, whose class shares are far from the deploy priors."
        if realized["deploy_mean"] is not None:
            text += f" At those priors, a row costs {money(realized['deploy_mean'], summary['currency'])}."
        yield Paragraph(text, "warning")
    shares = {a: realized["rows_by_action"][a] / rows for a, rows in decisions.items() if rows >= _MANY_ROWS}
    if shares and summary["baselines"]["perfect"]["realized"] is not None:
        fewest, most = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
        if shares[most] - shares[fewest] > _UNEVEN_SHARES:
            text = (
                f"The realized figures may be biased: {percent(shares[most])} of the rows that got {most} "
                f"have a label, but {percent(shares[fewest])} of those that got {fewest}."
            )
            yield Paragraph(text, "warning")


def _cost_or_gain(total: float | None, currency: str | None, past: bool = False) -> str:
    if total is not None and total < 0:
        return f"{'gained' if past else 'gain'} {money(-total, currency)}"
    return f"cost {money(total, currency)}"


def _comparison(summary: Summary, total: float | None, kind: Literal["expected", "realized"]) -> str:
    baselines = summary["baselines"]
    rival = "the current decisions" if baselines["current"] else "choosing the likeliest class"
    other = (baselines["current"] or baselines["most_probable"])[kind]
    if total is None or other is None:
        return ""
    if total == other:
        return f", the same as {rival}"
    gap = abs(total - other)
    if total >= 0 and other > 0 and 0.01 <= gap / other < 0.995:
        return f", which is {gap / other:.0%} {'less' if total < other else 'more'} than {rival}"
    return (
        f", which is {money(gap, summary['currency'])} {'better' if total < other else 'worse'} than {rival}"
    )


def _verdict(calibration: Calibration, run: Run) -> Iterator[Block]:
    verdict, ratio = calibration["verdict"], calibration["ratio"]
    if verdict == "unknown":
        yield Paragraph(f"Calibration is unknown ({calibration['reason']}).")
        return
    gap = "they claimed no risk" if ratio is None else f"mistakes cost {ratio:,.2f} times what they claim"
    if verdict == "consistent":
        yield Paragraph(f"The scores are consistent with the labels: {gap}, which is within chance.")
    elif run["model"]:
        yield Paragraph(f"The model has {verdict} the cost: {gap}. Fit or calibrate it again.", "warning")
    else:
        yield Paragraph(f"The scores have {verdict} the cost: {gap}. Correct them with", "warning")
        yield Command(_calibrate_command(run))
        yield Paragraph("and then decide with --model calibrator.json.", "warning")


def _calibrate_command(run: Run) -> str:
    flags = {"costs": "COSTS", "label": "COLUMN"} | (run["flags"] or {})
    inputs = run["inputs"] if len(run["inputs"]) <= 3 else ["INPUT..."]
    words = ["bayescost", "calibrate", *inputs]
    for name in (name for name in _CALIBRATE_FLAGS if name in flags):
        flag, value = "-c" if name == "costs" else f"--{name}", flags[name]
        for item in value if isinstance(value, list) else [value]:
            words += [flag] if isinstance(item, bool) else [flag, str(item)]
    return shlex.join([*words, "-o", "calibrator.json"])
