"""Each step of a sweep, from its sums."""

import math
from collections.abc import Sequence

from bayescost_cli.core.digits import figure, whole_number
from bayescost_cli.report.merging.parts import all_agree
from bayescost_cli.report.paths import spell
from bayescost_cli.report.sample import NOT_COUNTED, Sample, challengers_of
from bayescost_cli.report.schema import Setting, SweepStep, SweptValue

_UNDECIDABLE = "that value leaves a cost undefined, or no way to keep the limits and constraints"


def figures(sample: Sample, setting: Setting) -> list[SweepStep] | None:
    if not (values := setting["sweep"]):
        return None
    sums, steps, bounds = sample.sums, list[SweepStep](), _bounds(sample, setting)
    for at, value in enumerate(values):
        changed, loss = sums["regrets"][at].tolist()
        if reason := _why_no_regret(changed, loss, sample, setting):
            sample.null(reason, f"sweep[{at}]" + ("" if math.isnan(changed) else ".regret"))
        if "sweep_expected" not in sums:
            sample.null(NOT_COUNTED, f"sweep[{at}].expected")
        steps.append(
            {
                **value,
                "changed": whole_number(changed),
                "regret": None if reason else figure(max(loss, 0)),
                "expected": figure(sums["sweep_expected"][at]) if "sweep_expected" in sums else None,
                "saving": figure(loss) if value["param"] in bounds else None,
                "realized": None,
                "always": None,
                "versus": None,
            }
        )
        _add_realized(steps[at], at, sample)
    return steps


def _why_no_regret(changed: float, loss: float, sample: Sample, setting: Setting) -> str | None:
    if math.isnan(changed):
        return _UNDECIDABLE
    if not math.isfinite(loss):
        return "that value rules some of these decisions out"
    # Limits share their slots out by rows, so deciding anew need not lower a weighted total.
    is_weighted = setting["columns"].keys() & {"weight", "evidence"}
    if changed and is_weighted and setting["limits"] and "constraints" not in (setting["run"]["costs"] or {}):
        return "limits ignore the weights, so there is no weighted best to compare with"
    if loss < -1e-9 * abs(float(sample.sums["expected"])):
        return "these decisions cost less than any found for that value, whose bounds they may break"
    return None


def _bounds(sample: Sample, setting: Setting) -> set[str]:
    """The params that leave every cost as it is, and so act through the constraints alone."""
    if not setting["constraints"] or "sweep_recosted" not in sample.sums:
        return set()
    steps = list(zip(setting["sweep"] or (), sample.sums["sweep_recosted"].tolist(), strict=True))
    sparing, recosting = (
        {value["param"] for value, rows in steps if rows == 0},
        {value["param"] for value, rows in steps if rows > 0},
    )
    return sparing - recosting


def _add_realized(step: SweepStep, at: int, sample: Sample) -> None:
    sums = sample.sums
    if reason := sample.biased or ("sweep_realized" not in sums and NOT_COUNTED):
        sample.null(reason, *(f"sweep[{at}].{key}" for key in ("realized", "always", "versus")))
        return
    step["realized"] = figure(sums["sweep_realized"][at])
    step["always"] = dict(zip(sample.context.actions, map(figure, sums["sweep_always"][at]), strict=True))
    versus = {name: figure(sums[f"sweep_versus/{name}"][at]) for name in challengers_of(sums)}
    sample.null(_UNDECIDABLE, *(spell(("sweep", at, "versus", n)) for n in versus if versus[n] is None))
    step["versus"] = versus or None


def merged(settings: Sequence[Setting], notes: list[str]) -> list[SweptValue] | None:
    if all_agree(setting["sweep"] for setting in settings):
        return settings[0]["sweep"]
    notes.append("The sweep is left out, as the runs differ in --sweep")
    return None
