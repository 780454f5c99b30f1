"""Each challenger's figures on one set of rows."""

import math

from bayescost_cli.report.paths import spell
from bayescost_cli.report.sample import Sample, challengers_of
from bayescost_cli.report.schema import Challenger
from bayescost_cli.report.topics.calibration.verdict import judge
from bayescost_cli.report.topics.costs import savings
from bayescost_cli.report.topics.costs.figures import CostFigures
from bayescost_cli.report.topics.outcomes.figures import shares
from bayescost_cli.report.topics.outcomes.rates import rates
from bayescost_cli.report.topics.versus.names import pair_key

_INFEASIBLE = "no decisions by its scores keep the limits and constraints"


def figures(sample: Sample) -> dict[str, Challenger | None] | None:
    return {name: _challenger(sample, name) for name in challengers_of(sample.sums)} or None


def _challenger(ours: Sample, name: str) -> Challenger | None:
    path = spell(("versus", name))
    if math.isnan(changed := ours.sums[f"versus/changed/{name}"]):
        ours.null(_INFEASIBLE, path)
        return None
    theirs = _sample_of(ours, name)
    costs = CostFigures(theirs)
    found: Challenger = {
        "decisions": theirs.by_action("decisions"),
        "shares": shares(theirs),
        "changed": int(changed),
        "expected": costs.expected(),
        "realized": None,
        "calibration": None,
        "saving": None,
        "deploy_saving": None,
    }
    if ours.biased:
        theirs.null(ours.biased, "realized", "calibration", "saving", "deploy_saving")
    else:
        found["realized"], found["calibration"] = costs.realized(rates(theirs)), judge(theirs)
        found["saving"] = savings.saving(theirs, key := pair_key(None, name), "saving")
        if not theirs.not_reweighted and (by_class := theirs.sums.get(f"class_saving/{key}")) is not None:
            found["deploy_saving"] = savings.deploy_saving(theirs, by_class, "deploy_saving")
        elif theirs.context.deploy is not None:
            theirs.null(theirs.not_reweighted or theirs.why_no_cells(), "deploy_saving")
    ours.undefined |= {f"{path}.{key}": reason for key, reason in theirs.undefined.items()}
    return found


def _sample_of(ours: Sample, name: str) -> Sample:
    """The same rows and labels, with the challenger's sums in place of the champion's."""
    parts = ((key.split("/", 2), sums) for key, sums in ours.sums.items() if key.endswith(name))
    own = {key[1]: sums for key, sums in parts if key[0] in ("versus", "versus_labelled") and key[2] == name}
    return Sample(ours.sums | own, ours.context, ours.groups)
