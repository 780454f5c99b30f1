"""Whether the posteriors claim the cost and the classes that the labels show, within chance."""

import math
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, TypedDict

import numpy as np

from bayescost_cli.core import flags
from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.digits import column, figure, number
from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.core.tails import normal_tail, poisson_tail
from bayescost_cli.inputs.cases import written
from bayescost_cli.inputs.options import BadRowOptions, CostOptions, TruthOptions
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.report.adder import MOST_CELLS_BY_GROUP, MOST_DENSE_CELLS, Adder, count_cells
from bayescost_cli.report.block import LabelledRows
from bayescost_cli.report.document import Block, Command, Paragraph
from bayescost_cli.report.intervals import Z
from bayescost_cli.report.sample import FEWEST_CASES, NOT_COUNTED, Sample
from bayescost_cli.report.schema import ActionName, ClassName
from bayescost_cli.report.tally import Over, Sums, Tally, sums_over
from bayescost_cli.report.topic import Passage, Report, Room, Topic
from bayescost_cli.report.topics import accuracy, amounts
from bayescost_cli.report.topics.rates import outcomes_of
from bayescost_cli.report.topics.sources import Run
from bayescost_cli.tables.io.options import ReadOptions

_FALSE_ALARMS = 0.05  # half for the test of the cost, and half for those of the classes
_NEGLIGIBLE = 0.1  # of the expected count
_FEWEST_EVENTS = 0.1  # so that one stray label cannot condemn scores that were rounded to 0

# The suggested command reads the same rows as this run did, and so repeats these.
FLAGS_FOR_CALIBRATE = [
    name
    for options in (CostOptions, ScoreOptions, TruthOptions, BadRowOptions, ReadOptions)
    for name, flag in flags.flags_of(options).items()
    if flag.serves("calibrate") and flag.file is not flags.File.WRITTEN
] + ["group", "trust"]
_MOST_INPUTS_SPELT = 3

SUMS = accuracy.SUMS | sums_over(Over.LABELLED_ROWS, "excess", "excess_spread", "claims", "class_claims")


Verdict = Literal["consistent", "understated", "overstated", "miscalibrated", "unknown"]


class ClassCounts(TypedDict):
    expected: float | None
    observed: float | None


class Misestimate(ClassCounts):
    truth: ClassName
    action: ActionName | None  # among the rows that got it, or else among all


class Calibration(accuracy.Accuracy):
    ratio: float | None
    verdict: Verdict
    reason: str | None
    classes: dict[ClassName, ClassCounts] | None
    worst: Misestimate | None
    quantiles: list[amounts.Quantile] | None


class GroupKeys(TypedDict):
    calibration: Calibration | None


def count(tally: Tally, rows: LabelledRows) -> None:
    if not rows.has_classes:
        amounts.count_overrun(tally, rows)
        return
    _count_excess(tally, rows)
    accuracy.count(tally, rows)
    add, labels = rows.add, rows.labels
    cells, claims = rows.costs.fixed.size, partial(_claims, rows.posteriors, labels)
    if cells <= MOST_DENSE_CELLS:
        count_cells(tally, "claims", cells, add, partial(claims, rows.actions, len(rows.expected)))
    if cells > MOST_DENSE_CELLS or (cells > MOST_CELLS_BY_GROUP and add.is_grouped):
        tally.by_group["class_claims"] = claims(np.zeros_like(labels), 1, add)


def _count_excess(tally: Tally, rows: LabelledRows) -> None:
    """Count the cost beyond perfect foresight.

    `excess` is what it came to, and its mean and variance by the posteriors. `excess_spread` is its third
    moment by them, and with weights its squared misses.
    """
    add, excess = rows.add, rows.costs.taking(rows.actions) - rows.least
    realized, mean = pick(excess, rows.labels), rows.mean(excess)
    if unscored := written(rows.decisions).cases.unscored:
        # The scores made no claim about foresight of such a class, so the whole of its cost is the miss.
        realized = np.where(np.isin(rows.labels, unscored), rows.paid - rows.mean(rows.least), realized)
    excess -= mean
    terms = rows.posteriors * excess * excess
    sums = [add.total(realized), add.total(mean), add.total(terms.sum(axis=0), power=2)]
    third = add.total(np.einsum("yr,yr->r", terms, excess), power=3)
    misses = add.total(np.square(realized - mean), power=2) if add.is_weighted else np.zeros_like(third)
    tally.by_group["excess"] = np.stack(sums, axis=-1)
    tally.by_group["excess_spread"] = np.stack([third, misses], axis=-1)


def _claims(posteriors: Floats, labels: Indices, actions: Indices, size: int, add: Adder) -> Floats:
    """Give by class and action the expected count, its variance, and with weights the squared misses."""
    expected = add.by(actions, size, posteriors)
    squares = add.by(actions, size, np.square(posteriors), power=2)
    if not add.is_weighted:
        return np.stack([expected, expected - squares, np.zeros_like(expected)], axis=1)
    variance = add.by(actions, size, posteriors, power=2) - squares
    hits = add.by(labels * size + actions, len(posteriors) * size, 1 - 2 * pick(posteriors, labels), power=2)
    return np.stack([expected, variance, squares + hits.reshape(squares.shape)], axis=1)


def _figures(sample: Sample) -> GroupKeys:
    return {"calibration": judge(sample) if sample.has_labels and not sample.context.no_scores else None}


def judge(sample: Sample) -> Calibration:
    """Both costs are in excess of perfect foresight, so that gains cannot flip the ratio."""
    if not sample.context.classes:
        return amounts.judge(sample)
    realized, expected, variance = sample.sums["excess"].tolist()
    variance *= sample.ties.misses
    if not (counts := None if sample.no_labels else _class_counts(sample)):
        sample.null(sample.no_labels or NOT_COUNTED, "calibration.classes")
    reason = sample.no_labels or _why_untestable(sample)
    worst = _worst(sample, *counts) if counts and not reason else None
    verdict: Verdict
    if reason:
        verdict = "unknown"
    elif 2 * _chance_of_the_cost(sample.sums, sample.ties.misses) < _FALSE_ALARMS / (2 if counts else 1):
        verdict = "understated" if realized > expected else "overstated"
    elif worst:
        verdict = "miscalibrated"
    elif Z * math.sqrt(max(variance, 0)) > expected > 0:
        verdict, reason = "unknown", "too few cases to tell: chance alone could double the cost"
    else:
        verdict = "consistent"
    return {
        "ratio": figure(realized / expected) if expected > 0 and not sample.no_labels else None,
        "verdict": verdict,
        "reason": reason,
        "classes": _by_class(sample, *counts) if counts else None,
        "worst": worst,
        "quantiles": None,
        **accuracy.figures(sample),
    }


def _why_untestable(sample: Sample) -> str | None:
    labelled = sample.sums["labelled_by_class"]
    if sample.context.prevented:
        return sample.context.prevented
    if sample.context.is_resampled:
        return "the labels' class shares are far from priors.deploy"
    if sample.few_groups:
        return sample.few_groups
    if labelled.sum() < FEWEST_CASES:
        return f"too few cases to tell: {labelled.sum():.0f} labelled, and a verdict needs {FEWEST_CASES}"
    if np.count_nonzero(labelled) == 1:
        return "every label is the same class"
    is_finite = np.isfinite([*sample.sums["excess"], sample.sums["labelled_weight_powers"][1]]).all()
    return None if is_finite else "the costs are too large to square"


def _chance_of_the_cost(sums: Sums, ties: float) -> float:
    realized, expected, variance = sums["excess"].tolist()
    third, misses = sums["excess_spread"].tolist() if "excess_spread" in sums else (0, 0)
    gap = realized - expected
    if abs(gap) <= 1e-9 * abs(expected):
        return 1
    # Weights that depend on the label, as after undersampling, spread the sum more than the posteriors say.
    spread = max(variance, misses) * ties
    if gap * third > 0 and variance > 0 and math.isfinite(third):
        return poisson_tail(abs(gap), spread, ties * abs(third) / variance)
    return normal_tail(gap, spread)


def _class_counts(sample: Sample) -> tuple[Floats, Floats] | None:
    """Give the claims as (sum, class, action) and what came as (class, action), or else by class alone."""
    sums, outcomes = sample.sums, outcomes_of(sample)
    if outcomes is not None and "claims" in sums:
        return sums["claims"], outcomes[0]
    if "class_claims" in sums:
        return sums["class_claims"], sums["class_weight"][:, None]
    # In an older report, unweighted rows that all have a label still show what was claimed.
    is_plain = outcomes is not None and np.array_equal(*outcomes) and outcomes[0].sum() == sample.rows
    if is_plain and (expected := sums.get("cells_expected_weight")) is not None:
        variance = np.nan_to_num(expected * (1 - expected / expected.sum(axis=0)))
        return np.stack([expected, variance, variance]), sums["cells_weight"]
    return None


def _by_class(sample: Sample, claims: Floats, observed: Floats) -> dict[str, ClassCounts]:
    totals = zip(sample.context.classes, claims[0].sum(axis=1), observed.sum(axis=1), strict=True)
    return {name: {"expected": figure(claimed), "observed": figure(seen)} for name, claimed, seen in totals}


def _worst(sample: Sample, claims: Floats, observed: Floats) -> Misestimate | None:
    """Find the count that is most plainly off. One among all rows comes before one within an action."""
    views = [(claims.sum(axis=-1, keepdims=True), observed.sum(axis=-1, keepdims=True))]
    if np.count_nonzero(observed.any(axis=0)) > 1:
        views.append((claims, observed))
    for is_split, (claimed, seen) in enumerate(views):
        if cell := _least_likely(sample, claimed, seen, _FALSE_ALARMS / 2 / len(views)):
            return {
                "truth": sample.context.classes[cell[0]],
                "action": sample.context.actions[cell[1]] if is_split else None,
                "expected": figure(claimed[0][cell]),
                "observed": figure(seen[cell]),
            }
    return None


def _least_likely(sample: Sample, claims: Floats, observed: Floats, level: float) -> tuple[int, int] | None:
    expected, variance, ties = claims[0], np.maximum(claims[1], claims[2]), sample.ties.misses
    gaps = observed - expected
    suspects = np.argwhere((np.abs(gaps) > _NEGLIGIBLE * expected) & (gaps * gaps > variance)).tolist()
    if not suspects:
        return None
    weight, squares, _ = sample.sums["labelled_weight_powers"].tolist()
    each = np.stack([gaps, expected, ties * claims[1], ties * variance], axis=-1)
    chances = {(c, a): _chance(each[c, a].tolist(), ties * squares / weight) for c, a in suspects}
    truth, action = min(chances, key=lambda cell: (chances[cell], -abs(gaps[cell])))  # far out, all are 0
    is_binary = len(observed) == 2  # then the two classes' gaps are one, and it is told of the rarer
    tests = np.count_nonzero(observed.any(axis=0)) * (1 if is_binary else len(observed))
    if 2 * chances[truth, action] * tests > level:
        return None
    return int(np.greater_equal(*observed.sum(axis=1))) if is_binary else truth, action


def _chance(count: Sequence[float], usual_weight: float) -> float:
    gap, expected, claimed_variance, variance = count
    step = max(usual_weight, claimed_variance / expected if expected else 0)
    chance = poisson_tail(abs(gap), max(variance, _FEWEST_EVENTS * step * step), step)
    # A count cannot fall below 0, so too few is a rarer accident than as many too many.
    return min(chance, poisson_tail(gap, max(variance, expected * step), step)) if gap < 0 else chance


def _verdict_in_words(report: Report, calibration: Calibration) -> Iterator[Block]:
    summary, context = report.summary, report.whole.context
    if context.flattered or context.prevented or not summary["rows"]:
        return
    if not summary["classes"]:
        yield from amounts.verdict_in_words(report, calibration)
        return
    verdict, worst = calibration["verdict"], calibration["worst"]
    if verdict == "consistent":
        yield Paragraph(f"{_cost_of_mistakes(report)} That gap could be chance.")
        return
    if may_be_young := _may_be_default_labels(summary["default_labels"], calibration):
        is_waiting = "mature" in report.flags
        cure = "Check that --mature waits long enough" if is_waiting else "Leave young rows out with --mature"
        text = f"Rows whose outcome is still to come count as {listed(summary['default_labels'] or ())}"
        yield Paragraph(f"{text}, by --label-default, which can mislead. {cure}.", "warning")
    if verdict == "unknown" and not context.is_resampled:  # or the headline has said so
        yield Paragraph(f"Whether the scores are right is unknown ({calibration['reason']}).")
    elif verdict != "unknown":
        text = _misestimate(worst) if worst else f"{_cost_of_mistakes(report)} That gap is more than chance."
        yield Paragraph(" ".join([text, *_other_causes(report)]), "warning")
        yield from _advice(report, calibration, may_be_young)


def _may_be_default_labels(defaults: Sequence[str] | None, calibration: Calibration) -> bool:
    """Outcomes that are not in yet make the default class look commoner than it is."""
    classes, worst = calibration["classes"], calibration["worst"]
    if not defaults:
        return False
    if classes is None or (worst and (_surplus(worst) < 0) != (worst["truth"] in defaults)):
        return True
    return any(_surplus(classes[name]) > 0 for name in defaults)


def _surplus(counts: ClassCounts) -> float:
    return (counts["observed"] or 0) - (counts["expected"] or 0)


def _cost_of_mistakes(report: Report) -> str:
    realized, expected, _ = report.whole.sums["excess"].tolist()
    predicted, came_to = column([expected, realized])
    predicted += f" {report.summary['currency']}" if report.summary["currency"] else ""
    return f"The scores predicted that mistakes would cost {predicted}, and they came to {came_to}."


def _misestimate(worst: Misestimate) -> str:
    fault = f"The scores {'under' if _surplus(worst) > 0 else 'over'}estimate {quoted(worst['truth'])}"
    among = "" if worst["action"] is None else f" that got {quoted(worst['action'])}"
    expected, observed = number(worst["expected"]), number(worst["observed"])
    return f"{fault}: among the labelled rows{among} they predicted {expected}, and there are {observed}."


def _other_causes(report: Report) -> Iterator[str]:
    summary, whole = report
    if whole.context.were_taken or (whole.biased and "compare" in summary["columns"]):
        yield "Sound scores look like this too if whoever took the decisions knew more than they do."
    elif whole.is_partly_labelled and "mature" not in report.flags:
        yield "Sound scores look like this too if some outcomes get a label more often than others."
    if priors := summary["priors"]:
        yield f"The cause may be the {'estimated' if priors['estimated'] else 'given'} priors."


def _advice(report: Report, calibration: Calibration, may_be_young: bool) -> Iterator[Block]:
    """A cure is offered only where it can help, and after whatever else may be the cause."""
    summary, worst, run = report.summary, calibration["worst"], report.summary["run"]
    text = "Otherwise, correct the scores" if any(_other_causes(report)) else "Correct the scores"
    if may_be_young:
        text = "Calibrating on incomplete labels does harm. Only if all are in, correct the scores"
    if worst and not (calibration["classes"] or {})[worst["truth"]]["expected"]:
        text = f"They never give {quoted(worst['truth'])} a chance: that takes a model that knows the class."
    elif run["model"]:
        text = "If the model was learnt from older rows, it may be out of date."
    elif any("{action}" in str(value) for value in report.flags.values()):
        text = "With every label in, fit --treatment learns new scores for each action."
    elif summary["merged"]:
        text += " with bayescost calibrate, unless the runs used it already."
    else:
        yield Paragraph(f"{text} with this, and then decide with --model calibrator.json:", "warning")
        yield Command(_calibrate_command(run))
        return
    yield Paragraph(text, "warning")


def _calibrate_command(run: Run) -> str:
    given = {"costs": "COSTS", "label": "COLUMN"} | (run["flags"] or {})
    if "compare" in given and "observed" in (run["costs"] or {}):  # or hidden outcomes would be learnt from
        given.setdefault("decided", given["compare"])
    _, costs, *others = flags.words({name: given[name] for name in FLAGS_FOR_CALIBRATE if name in given})
    is_spelt = len(run["inputs"]) <= _MOST_INPUTS_SPELT and "stdin" not in run["inputs"]
    inputs = run["inputs"] if is_spelt else ["INPUT..."]
    return shlex.join(["bayescost", "calibrate", *inputs, "-c", costs, *others, "-o", "calibrator.json"])


def _words(report: Report, _: Room) -> Iterator[Passage]:
    if calibration := report.summary["calibration"]:
        yield Passage("answer/calibration", _verdict_in_words(report, calibration))
        yield Passage("accuracy", accuracy.words(calibration), "Accuracy of the scores")


TOPIC = Topic(sums=SUMS, count_labelled=count, figures=_figures, words=_words)
