"""The verdict in words: what is off, what may explain it, and what to do."""

import shlex
from collections.abc import Iterator

from bayescost_cli.core import flags
from bayescost_cli.core.digits import number
from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.inputs.options import BadRowOptions, CostOptions, TruthOptions
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.report.document import Block, Command, Paragraph
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.calibration.figures import Calibration, Misestimate
from bayescost_cli.tables.io.options import ReadOptions

# The suggested command reads the same rows as this run did, and so repeats these.
FLAGS_FOR_CALIBRATE = [
    name
    for options in (CostOptions, ScoreOptions, TruthOptions, BadRowOptions, ReadOptions)
    for name, flag in flags.flags_of(options).items()
    if flag.serves("calibrate") and flag.file is not flags.File.WRITTEN and name != "propensity"
]

_MOST_INPUTS_SPELT = 3


def verdict(report: Report) -> Iterator[Block]:
    summary = report.summary
    if not summary["rows"] or not (calibration := summary["calibration"]):
        return
    may_be_young = _may_be_default_labels(summary, calibration)
    if may_be_young:
        yield Paragraph(_young_labels(summary), "warning")
    if calibration["verdict"] == "unknown":
        yield Paragraph(f"Calibration is unknown ({calibration['reason']}).")
    elif calibration["verdict"] == "consistent":
        yield Paragraph(_consistency(calibration))
    else:
        yield Paragraph(_fault(calibration), "warning")
        yield from _advice(report, calibration, may_be_young)


def _may_be_default_labels(summary: Summary, calibration: Calibration) -> bool:
    """Outcomes that are not in yet make the default class look commoner than it is."""
    defaults, classes, worst = summary["default_labels"], calibration["classes"], calibration["worst"]
    if not defaults or calibration["verdict"] == "consistent":
        return False
    if classes is None or (worst and _is_overestimated(worst) != (worst["truth"] in defaults)):
        return True
    return any((classes[name]["observed"] or 0) > (classes[name]["expected"] or 0) for name in defaults)


def _is_overestimated(worst: Misestimate) -> bool:
    return (worst["expected"] or 0) > (worst["observed"] or 0)


def _young_labels(summary: Summary) -> str:
    cure = "Leave young rows out with --mature"
    if "mature" in (summary["run"]["flags"] or {}):
        cure = "Check that --mature waits long enough"
    return (
        f"The default label may explain what follows: --label-default counts a row as "
        f"{listed(summary['default_labels'] or ())} even if its outcome has yet to come in. {cure}."
    )


def _consistency(calibration: Calibration) -> str:
    ratio = calibration["ratio"]
    if ratio is None:
        gap = "they claim that no mistake will cost anything, and none did"
    else:
        gap = f"mistakes cost {ratio:,.2f} times what they claim, which is within chance"
    if calibration["classes"] is None:
        return f"Only the scores' total cost could be checked, not their classes: {gap}."
    return f"The scores are consistent with the labels: {gap}."


def _fault(calibration: Calibration) -> str:
    ratio, worst, sentences = calibration["ratio"], calibration["worst"], []
    if worst:
        expected, observed = number(worst["expected"]), number(worst["observed"])
        among = "" if worst["action"] is None else f" that got {quoted(worst['action'])}"
        sentences.append(
            f"The scores {'over' if _is_overestimated(worst) else 'under'}estimate {quoted(worst['truth'])}: "
            f"among the labelled rows{among} they expect {expected}, and there are {observed}."
        )
    gap = (
        "the scores claimed no risk" if ratio is None else f"mistakes cost {ratio:,.2f} times what they claim"
    )
    if calibration["verdict"] == "miscalibrated":
        sentences.append("The total cost does not show it, but the decisions may be poor all the same.")
    elif worst:
        sentences.append(f"The cost is {calibration['verdict']}: {gap}.")
    else:
        sentences.append(f"The scores have {calibration['verdict']} the cost: {gap}.")
    return " ".join(sentences)


def _advice(report: Report, calibration: Calibration, may_be_young: bool) -> Iterator[Block]:
    """A cure is offered only where it can help, and after whatever else may be the cause."""
    summary, causes = report.summary, list(_other_causes(report))
    yield from (Paragraph(text, "warning") for text in causes)
    worst, run = calibration["worst"], summary["run"]
    if worst and not (calibration["classes"] or {})[worst["truth"]]["expected"]:
        text = f"They never give {quoted(worst['truth'])} a chance: that takes a model that knows the class."
        yield Paragraph(text, "warning")
        return
    if run["model"]:
        text = (
            "If the model was learnt from older rows, it may be out of date. If from these, learning it anew "
            "would change nothing: it needs better scores or features, or more labels."
        )
        yield Paragraph(text, "warning")
        return
    if any("{action}" in str(value) for value in (run["flags"] or {}).values()):
        text = (
            "Scores for each action take no calibrator. With every label in, fit --treatment learns new ones."
        )
        yield Paragraph(text, "warning")
        return
    if may_be_young:
        opening = "Calibrating on incomplete labels does harm. Only if all are in, correct the scores"
    elif causes:
        opening = "Otherwise, correct the scores"
    elif worst and worst["action"] is None:
        opening = "Class weights or resampling in training are the usual cause. Correct the scores"
    else:
        opening = "Correct the scores"
    if summary["merged"]:
        yield Paragraph(f"{opening} with bayescost calibrate, unless the runs used it already.", "warning")
    else:
        yield Paragraph(f"{opening} with", "warning")
        yield Command(_calibrate_command(summary))
        yield Paragraph("and then decide with --model calibrator.json.", "warning")


def _other_causes(report: Report) -> Iterator[str]:
    summary, whole = report
    if whole.context.were_taken or (whole.biased and "compare" in summary["columns"]):
        yield "Sound scores look like this too if whoever took the decisions knew more than they do."
    elif whole.is_partly_labelled and "mature" not in (summary["run"]["flags"] or {}):
        yield "Sound scores look like this too if some outcomes get a label more often than others."
    if priors := summary["priors"]:
        yield f"The cause may be the {'estimated' if priors['estimated'] else 'given'} priors."


def _calibrate_command(summary: Summary) -> str:
    run = summary["run"]
    given = {"costs": "COSTS", "label": "COLUMN"} | (run["flags"] or {})
    if "compare" in given and "observed" in (run["costs"] or {}):  # or hidden outcomes would be learnt from
        given.setdefault("decided", given["compare"])
    _, costs, *others = flags.words({name: given[name] for name in FLAGS_FOR_CALIBRATE if name in given})
    inputs = (
        ["INPUT..."] if len(run["inputs"]) > _MOST_INPUTS_SPELT or "stdin" in run["inputs"] else run["inputs"]
    )
    return shlex.join(["bayescost", "calibrate", *inputs, "-c", costs, *others, "-o", "calibrator.json"])
