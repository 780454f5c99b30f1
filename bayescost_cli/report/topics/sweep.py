"""What other values of a param would change, and what each way to decide would then cost.

The first axis of each sum is the step, which is NaN where nothing can be decided.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict, cast

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.core.digits import column, column_style, figure, whole_number
from bayescost_cli.inputs.cases import Decisions, Scenario, contender, unexplored, written
from bayescost_cli.report.block import DecidedRows, constant_costs, regret
from bayescost_cli.report.document import Block, Paragraph, Series, rest, side_by_side
from bayescost_cli.report.sample import NOT_COUNTED, Sample, challengers_of, flattery
from bayescost_cli.report.schema import ActionName, ChallengerName, Figures, Summary, spell
from bayescost_cli.report.tally import Over, Tally, sums_over
from bayescost_cli.report.topic import Merge, Passage, Report, Room, Topic, all_agree, common
from bayescost_cli.report.topics.constraints.figures import is_priced
from bayescost_cli.report.topics.versus import own_name

SUMS = {
    **sums_over(Over.ALL_ROWS, "regrets"),  # the rows that a step would change, and the loss if they stay
    **sums_over(Over.ALL_ROWS, "sweep_recosted"),  # the rows whose costs it changes
    **sums_over(Over.ALL_ROWS, "sweep_rebounded"),  # the bounds that it changes, in each block
    **sums_over(Over.ALL_ROWS, "sweep_expected"),
    **sums_over(Over.LABELLED_ROWS, "sweep_realized", "sweep_always", "sweep_versus"),
    **sums_over(Over.LABELLED_ROWS, "class_sweep"),  # those three again, with the class as the last axis
}
_UNDECIDABLE = "that value leaves a cost undefined, or no way was found to keep the bounds"
_REALIZED_KEYS = "realized", "always", "versus"
_REWEIGHTED_KEYS = "deploy_mean", "deploy_always", "deploy_versus"
_MOST_CONSTANTS = 3


class SweptValue(TypedDict):
    param: str
    value: float


class SweepStep(SweptValue):
    changed: int | None
    regret: float | None
    expected: float | None  # this and the rest are totals, with every row decided anew
    saving: float | None  # against today's expected total, where the param is a bound
    realized: float | None
    always: dict[ActionName, float | None] | None
    versus: dict[ChallengerName, float | None] | None
    deploy_mean: float | None  # those three again, for a row at the deploy priors
    deploy_always: dict[ActionName, float | None] | None
    deploy_versus: dict[ChallengerName, float | None] | None


class SettingKeys(TypedDict):
    sweep: list[SweptValue] | None


class Keys(TypedDict):
    sweep: list[SweepStep] | None


def _count(tally: Tally, rows: DecidedRows) -> None:
    decisions = rows.decisions
    own = [name for name in decisions if name.step is not None and name == Scenario(step=name.step)]
    steps = [decisions[name] for name in own]
    if not steps:
        return
    cases, add = written(decisions).cases, rows.add.overall()
    expected, recosted, rebounded = np.full((3, len(steps)), np.nan)
    for at, best in enumerate(steps):
        if best:
            expected[at] = add.total(best.cases.expected.of(best.actions))[0]
        if best and cases.uses:
            recosted[at] = np.count_nonzero((best.cases.expected.values != cases.expected.values).any(axis=0))
            pairs = zip(best.cases.uses.values(), cases.uses.values(), strict=True)
            rebounded[at] = sum(np.any(new.terms.bound != old.terms.bound) for new, old in pairs)
    regrets = np.array([regret(unexplored(decisions).actions, best) for best in steps])
    tally.overall |= {"regrets": regrets, "sweep_expected": expected}
    tally.overall |= {"sweep_recosted": recosted, "sweep_rebounded": rebounded}
    if cases.labels is not None:
        _count_realized(tally, decisions, len(steps), rows.extras.priors)


def _count_realized(tally: Tally, decisions: Decisions, steps: int, with_priors: bool) -> None:
    own = written(decisions).cases
    assert own.labels is not None
    # Only deploy priors need the classes apart. A product with these is far quicker than a count by class.
    (classes, actions), labels = own.costs.fixed.shape, own.labels.clip(0)
    unlabelled = np.flatnonzero(own.labels < 0)
    counts = own.labels == np.arange(classes)[:, None] if with_priors else own.labels[None] >= 0
    weights = (counts * (1.0 if own.weights is None else own.weights)).T
    keys = {s.challenger: f"versus/{s.challenger}" if s.challenger else "realized" for s in decisions}
    totals = {key: np.full((steps, len(counts)), np.nan) for key in keys.values()}
    totals["always"] = np.full((steps, actions, len(counts)), np.nan)
    for step in range(steps):
        each = {key: decided for name, key in keys.items() if (decided := contender(decisions, name, step))}
        if not each:
            continue
        costs = next(iter(each.values())).cases.costs
        cells = costs.given(labels)
        cells[:, unlabelled] = 0  # where the outcome is a number, they have no value
        totals["always"][step] = constant_costs(costs, cells) @ weights
        for key, decided in each.items():
            totals[key][step] = pick(cells, decided.actions) @ weights
    tally.overall |= {f"sweep_{key}": sums.sum(axis=-1) for key, sums in totals.items()}
    if with_priors:
        tally.overall |= {f"class_sweep/{key}": sums for key, sums in totals.items()}


def _figures(sample: Sample, _: Figures) -> Keys:
    sums, steps, bounds = sample.sums, list[SweepStep](), _bounds(sample)
    for at, value in enumerate(sample.setting["sweep"] or ()):
        changed, loss = sums["regrets"][at].tolist()
        reason = _why_no_regret(changed, loss, sample)
        sample.null(reason, f"sweep[{at}]" + ("" if math.isnan(changed) else ".regret"))
        if "sweep_expected" not in sums:
            sample.null(NOT_COUNTED, f"sweep[{at}].expected")
        found = {
            "changed": whole_number(changed),
            "regret": None if reason else figure(max(loss, 0)),
            "expected": figure(sums["sweep_expected"][at]) if "sweep_expected" in sums else None,
            "saving": figure(loss) if value["param"] in bounds else None,
        }
        outcomes = _outcomes(sample, at, is_reweighted=False) | _outcomes(sample, at, is_reweighted=True)
        steps.append(cast(SweepStep, {**value, **found, **outcomes}))
    return {"sweep": steps or None}


def _why_no_regret(changed: float, loss: float, sample: Sample) -> str | None:
    if math.isnan(changed):
        return _UNDECIDABLE
    if not math.isfinite(loss):
        return "that value rules some of these decisions out"
    # Limits share their slots out by rows, so deciding anew need not lower a weighted total.
    has_only_limits = sample.setting["limits"] and "constraints" not in sample.cost_file
    if changed and sample.context.is_weighted and has_only_limits:
        return "limits ignore the weights, so there is no weighted best to compare with"
    if loss < -1e-9 * abs(float(sample.sums["expected"])):
        return "these decisions cost less than any found for that value, whose bounds they may break"
    return None


def _bounds(sample: Sample) -> set[str]:
    """Give the params that move a constraint's bound and no cost."""
    steps = sample.setting["sweep"]
    if not (steps and sample.setting["constraints"] and "sweep_recosted" in sample.sums):
        return set()
    params, recosted = np.array([step["param"] for step in steps]), sample.sums["sweep_recosted"]
    rebounded = sample.sums.get("sweep_rebounded", recosted == 0)  # an older report knows only the costs
    return set(params[rebounded > 0].tolist()) - set(params[recosted > 0].tolist())


def _outcomes(sample: Sample, at: int, is_reweighted: bool) -> dict[str, object]:
    """Give what the labels say of a step: its totals, or else its means at the deploy priors."""
    own, always, versus = _REWEIGHTED_KEYS if is_reweighted else _REALIZED_KEYS
    sums, prefix = sample.sums, "class_sweep/" if is_reweighted else "sweep_"
    found, fair = dict.fromkeys([own, always, versus]), sample.apart_from_the_model()
    if is_reweighted and sample.context.deploy is None:
        return found
    reason = fair.not_reweighted if is_reweighted else fair.biased
    if reason or f"{prefix}realized" not in sums:
        sample.null(reason or NOT_COUNTED, *(f"sweep[{at}].{key}" for key in found))
        return found

    def costs(name: str) -> Floats:
        return sample.reweighted(sums[prefix + name][at]) if is_reweighted else sums[prefix + name][at]

    def of_model(challenger: str | None, *path: str) -> float | None:
        cost = figure(costs("realized" if challenger is None else f"versus/{challenger}"))
        reason = flattery(sums, challenger) or (_UNDECIDABLE if cost is None else None)
        return None if sample.withholds(reason, spell(("sweep", at, *path))) else cost

    return {
        own: of_model(None, own),
        always: dict(zip(sample.context.actions, map(figure, costs("always")), strict=True)),
        versus: {name: of_model(name, versus, name) for name in challengers_of(sums)} or None,
    }


class Curves(NamedTuple):
    param: str
    steps: Sequence[SweepStep]
    is_bound: bool
    is_benefit: bool  # then the lines are gains per labelled row, and otherwise costs
    is_reweighted: bool  # then they are for a row at the deploy priors
    lines: Sequence[Series]  # of realized figures, if the labels are fair. A constant action is a guide

    @property
    def place(self) -> str:
        return "bounds" if self.is_bound else "sweep"


def curves_of(report: Report) -> Iterator[Curves]:
    summary, whole = report
    is_reweighted = whole.measure == "deploy_mean"
    is_fair = is_reweighted or not whole.context.is_resampled
    for param in dict.fromkeys(step["param"] for step in summary["sweep"] or ()):
        steps = [step for step in summary["sweep"] or () if step["param"] == param]
        is_bound = any(step["saving"] is not None for step in steps)
        lines = list(_lines(summary, steps, is_reweighted)) if is_fair else []
        constants = [line for line in lines if line.role == "guide"]
        # A net benefit is counted from an action that is always free.
        has_free_action = any(not any(line.values) for line in constants)
        is_benefit = has_free_action and any((value or 0) < 0 for line in lines for value in line.values)
        lines = [line for line in lines if line.role != "guide"]
        if not (summary["limits"] or summary["constraints"]):  # which one action for all would ignore
            lines += _best_constants(constants)
        if is_benefit:
            weight = 1 if is_reweighted else whole.labelled_weight
            lines = [line._replace(values=[v and -v / weight for v in line.values]) for line in lines]
        yield Curves(param, steps, is_bound, is_benefit, is_reweighted, lines)


def _lines(summary: Summary, steps: Sequence[SweepStep], is_reweighted: bool) -> Iterator[Series]:
    own = [step["deploy_mean" if is_reweighted else "realized"] for step in steps]
    versus = [step["deploy_versus" if is_reweighted else "versus"] or {} for step in steps]
    always = [step["deploy_always" if is_reweighted else "always"] or {} for step in steps]
    if all(value is None for value in own):
        return
    yield Series(own_name(summary), own, "main")
    for name in versus[0]:
        yield Series(name, [each.get(name) for each in versus])
    for action in summary["actions"]:
        yield Series(f"Always {action}", [each.get(action) for each in always], "guide")


def _best_constants(lines: list[Series]) -> list[Series]:
    """Of many, only those that do best at the first, middle or last step are shown."""
    if len(lines) <= _MOST_CONSTANTS:
        return lines
    costs = np.nan_to_num(np.array([line.values for line in lines], float), nan=np.inf)
    return [lines[at] for at in np.unique(costs[:, [0, costs.shape[1] // 2, -1]].argmin(axis=0))]


def _words(report: Report, room: Room) -> Iterator[Passage]:
    for curves in curves_of(report):
        title = "What another bound would buy" if curves.is_bound else "What if a cost is wrong"
        yield Passage(curves.place, _blocks(report, curves, room.most_rows), title)


def _blocks(report: Report, curves: Curves, most_rows: int) -> Iterator[Block]:
    shown = _evenly(len(curves.steps), most_rows)
    steps = [curves.steps[at] for at in shown]
    names = [f"{curves.param} = {step['value']:,.10g}" for step in steps]
    changed = "Decisions to change", column(step["changed"] for step in steps)
    total = f"Expected {report.noun}, deciding anew", column(report.signed(s["expected"] for s in steps))
    if not curves.is_bound:
        loss = "Expected loss if they are not", column(step["regret"] for step in steps)
        yield from side_by_side("If really", names, [changed, loss, total])
    elif is_priced(report.whole.setting):
        text = "A priced bound keeps its price at every step. To see what it is worth, sweep without prices."
        yield Paragraph(text, "warning")
    else:
        saving = "Expected saving", column(step["saving"] for step in steps)
        yield from side_by_side("With", names, [changed, total, saving])
    yield from _dashes(report, curves)
    if curves.lines:
        yield from _realized(report, curves, shown, names)
    yield from rest(len(curves.steps) - len(shown), "step in between", "steps in between")


def _evenly(count: int, most: int) -> list[int]:
    """Give every nth position, and the last."""
    return sorted({*range(0, count, 1 if count <= most else -(-2 * count // most)), count - 1})


def _dashes(report: Report, curves: Curves) -> Iterator[Block]:
    keys = ("", ".expected") if curves.is_bound else ("", ".regret")
    places = (at for at, step in enumerate(report.summary["sweep"] or ()) if step["param"] == curves.param)
    reasons = (report.whole.undefined.get(f"sweep[{at}]{key}") for at in places for key in keys)
    yield from (Paragraph(f"A dash: {reason}.", "note") for reason in dict.fromkeys(filter(None, reasons)))


def _realized(report: Report, curves: Curves, shown: Sequence[int], names: Sequence[str]) -> Iterator[Block]:
    whole, lines = report.whole, curves.lines
    row = "labelled row" if whole.is_partly_labelled else "row"
    rows = f"per {row}" if curves.is_reweighted else f"of all {row}s"
    sign, what = report.sign, f"Realized {report.noun} {rows}"
    if curves.is_benefit:
        sign, what = 1, f"The decision curve: net benefit per {row}"
    where = " at priors.deploy" if curves.is_reweighted else ""
    yield Paragraph(f"{what}{where}, deciding anew at each value:")
    # Treating everybody loses so much at a high threshold that its digits would blur the others'.
    style = column_style(v for line in lines if line.role != "guide" for v in line.values)
    columns = [(line.name, [style((v := line.values[at]) and sign * v) for at in shown]) for line in lines]
    yield from side_by_side("With", names, columns)


def _merge(merge: Merge) -> SettingKeys:
    each = [setting["sweep"] for setting in merge.settings]
    if not all_agree(each):
        merge.notes.append("The sweep is left out, as the runs differ in --sweep")
    return {"sweep": common(each)}


TOPIC = Topic(sums=SUMS, count=_count, whole_figures=_figures, words=_words, merge=_merge)
