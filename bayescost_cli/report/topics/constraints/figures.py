"""Each constraint's figures, from its sums."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from bayescost_cli.core.digits import figure
from bayescost_cli.report.intervals import Z, wilson_interval
from bayescost_cli.report.sample import FEWEST_CASES, Sample, as_interval
from bayescost_cli.report.schema import Setting
from bayescost_cli.report.tally import Keyed, Sums, Tally
from bayescost_cli.report.topic import all_agree
from bayescost_cli.report.topics.constraints.counting import Expected, Seen
from bayescost_cli.report.topics.constraints.schema import (
    ConstraintFacts,
    ConstraintFigures,
    ConstraintsCost,
    GroupFigures,
    Measured,
)
from bayescost_cli.report.topics.constraints.standing import Standing
from bayescost_cli.report.topics.limits import cost


def measured(sample: Sample, whole: Sums, setting: Setting) -> dict[str, Measured] | None:
    """Over the whole input, or one group of --by."""
    found = {}
    for name, facts in (setting["constraints"] or {}).items():
        sums = {
            kind: sample.sums[key] for kind in ("use", "use_seen") if (key := f"{kind}/{name}") in sample.sums
        }
        found[name], reasons = _measure(sums, facts, sample.no_labels or _why_biased(name, sample, whole))
        for key, reason in reasons.items():
            sample.null(reason, f"constraints.{name}.{key}")
    return found or None


def figures(tally: Tally, sample: Sample, setting: Setting) -> dict[str, ConstraintFigures] | None:
    found: dict[str, ConstraintFigures] = {}
    for name, totals in (measured(sample, sample.sums, setting) or {}).items():
        facts, table = (setting["constraints"] or {})[name], tally.tables.get(f"constraint/{name}")
        found[name] = {**totals, "bound": None, **facts, "exploring": None, "groups": None}
        if (unexplored := sample.sums.get(f"use_unexplored/{name}")) is not None:
            before = _measure({"use": unexplored}, facts, None)[0]["expected"]
            if before is not None and totals["expected"] is not None:
                found[name]["exploring"] = figure(totals["expected"] - before)
        if table and "use" in table.sums:
            unusable = sample.no_labels or _why_biased(name, sample, sample.sums)
            groups = dict(_groups(table, facts, unusable))
            verdicts = [group["met"] for group in groups.values()]
            found[name]["met"] = None if None in verdicts else all(verdicts)
            found[name]["group_count"] = len(groups) if facts["per"] else None
            found[name]["groups"] = dict(sorted(groups.items())) if facts["per"] else None
            if groups and all_agree(bounds := [group["bound"] for group in groups.values()]):
                found[name]["bound"] = bounds[0]
    return found or None


def total_cost(whole: Sums, setting: Setting) -> ConstraintsCost | None:
    proof = setting["constraints_cost"]
    return None if proof is None else {**cost(whole), "gap": proof["gap"]}


def warnings(tables: Mapping[str, Keyed], constraints: Mapping[str, ConstraintFacts] | None) -> Iterator[str]:
    for name, facts in (constraints or {}).items():
        if (table := tables.get(f"constraint/{name}")) and "use" in table.sums:
            with np.errstate(all="ignore"):
                message = Standing(facts, table).warning(name)
            if message:
                yield message


def _groups(table: Keyed, facts: ConstraintFacts, unusable: str | None) -> Iterator[tuple[str, GroupFigures]]:
    standing, prices = Standing(facts, table), facts["groups"] or {}
    for name, bound, met in zip(table.groups, standing.bounds.tolist(), standing.met.tolist(), strict=True):
        yield (
            name,
            {
                **_measure(table.group(name), facts, unusable)[0],
                "bound": figure(bound),
                "met": met if standing.is_known else None,
                "price": prices[name]["price"] if name in prices else None,
            },
        )


def _why_biased(name: str, sample: Sample, whole: Sums) -> str | None:
    """Hidden outcomes matter only under the actions that the constraint counts."""
    if (counts := whole.get(f"use_actions/{name}")) is None or not sample.biased:
        return None
    is_starved = (sample.context.unlabelled_actions & (counts > 0) & (sample.sums["decisions"] > 0)).any()
    return sample.biased if is_starved or Seen(*sample.sums[f"use_seen/{name}"]).hidden else None


def _measure(sums: Sums, facts: ConstraintFacts, unusable: str | None) -> tuple[Measured, dict[str, str]]:
    """Also gives the reason for each null. `unusable` says why the labels cannot be used, if so."""
    use, is_mean, reasons = Expected(*sums["use"]), facts["kind"] == "mean", {}
    found: Measured = {
        "expected": figure(use.value / use.among if is_mean else use.value),
        "realized": None,
        "interval": None,
        "among": figure(use.among) if is_mean else None,
    }
    if found["expected"] is None:
        reasons["expected"] = "there are no scores" if np.isnan(use.value) else "it is a mean among no rows"
    seen = Seen(*sums.get("use_seen", np.zeros(len(Seen._fields))))
    if unusable or not seen.among > 0:
        return found, reasons | dict.fromkeys(
            ("realized", "interval"), unusable or "no row that counts has a label"
        )
    found["realized"] = figure(seen.value / seen.among if is_mean else seen.value)
    if facts["is_share"]:
        found["interval"] = as_interval(_share_interval(seen), may_be_negative=False)
    elif seen.value_squares and np.square(seen.value) / seen.value_squares >= FEWEST_CASES:
        found["interval"] = as_interval(_normal_interval(seen, is_mean), may_be_negative=True)
    else:
        reasons["interval"] = "too few labelled rows carry it"
    return found, reasons


def _share_interval(seen: Seen) -> tuple[float, float]:
    """Wilson's, at the number of equal rows that would tell as much as these weighted ones."""
    share, rows = float(seen.value / seen.among), float(seen.among**2 / seen.among_squares)
    if 0 < share < 1:
        rows = min(rows, share * (1 - share) * float(seen.among**2) / _residual_squares(seen))
    low, high = wilson_interval(np.array(share), np.array(rows))
    return float(low), float(high)


def _normal_interval(seen: Seen, is_mean: bool) -> tuple[float, float]:
    reach, scale = Z * math.sqrt(_residual_squares(seen)), float(seen.among) if is_mean else 1
    return (float(seen.value) - reach) / scale, (float(seen.value) + reach) / scale


def _residual_squares(seen: Seen) -> float:
    mean = seen.value / seen.among
    return max(float(seen.value_squares - 2 * mean * seen.products + mean**2 * seen.among_squares), 1e-300)
