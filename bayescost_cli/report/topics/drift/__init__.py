"""Drift: how far the scores, decisions and features lie from those of earlier rows. It needs no labels."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np

from bayescost_cli.core.digits import chance, figure, percent
from bayescost_cli.core.errors import counted, printable, quoted
from bayescost_cli.core.texts import as_spelled_in
from bayescost_cli.report.document import Block, Paragraph, TextTable, rest
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import FeatureName, Figures, GroupName, Summary
from bayescost_cli.report.tally import Sums
from bayescost_cli.report.topic import Merge, Passage, Report, Room, Topic, all_agree
from bayescost_cli.report.topics.bins import GROUP_EDGES, effective_rows
from bayescost_cli.report.topics.drift import inputs
from bayescost_cli.report.topics.drift.histograms import (
    SUMS,
    Histograms,
    ReferenceFacts,
    as_table,
    group_worth,
    pooled,
    quantile_edges,
    scale_names,
)

_LARGE = 0.25
# The chance of a false alarm that each kind of test may take, over all its features, columns or groups.
_FALSE_ALARMS = {"scores": 0.01, "decisions": 0.01, "features": 0.01, "columns": 0.0025, "groups": 0.005}
_FEWEST_ROWS = 10  # or one odd row would be a drift
_FEWEST_IN_GROUP = 30  # so far out in its tail, the test of scores takes more
_GROUP_PARTS = 5
_MOST_WARNINGS = 5


class Shares(TypedDict):
    before: float | None
    now: float | None


class DriftBins(TypedDict):
    scores: dict[str, Shares] | None
    decisions: dict[str, Shares] | None
    features: dict[FeatureName, dict[str, Shares]]  # only those that moved
    columns: dict[str, dict[str, Shares]]  # likewise


class Indices(TypedDict):
    """Population stability indices."""

    scores: float | None
    decisions: float | None


class Drift(Indices):
    features: dict[FeatureName, float | None] | None
    columns: dict[str, float | None] | None  # those that the costs read
    groups: dict[GroupName, Indices] | None
    alarms: int  # how many are large, and beyond chance
    moved: list[str]  # a sentence for each of those
    bins: DriftBins


class SettingKeys(TypedDict):
    reference: ReferenceFacts | None


class Keys(SettingKeys):
    drift: Drift | None


def _figures(whole: Sample, _: Figures) -> Keys:
    setting = whole.setting
    is_asked = setting["reference"] or setting["run"]["model"] or "features" in setting["columns"]
    return {"drift": _drift(whole) if is_asked else None, "reference": setting["reference"]}


def _drift(sample: Sample) -> Drift:
    found: Drift = {
        "scores": None,
        "decisions": None,
        "features": None,
        "columns": None,
        "groups": None,
        "alarms": 0,
        "moved": [],
        "bins": {"scores": None, "decisions": None, "features": {}, "columns": {}},
    }
    if not sample.sums["weight"]:
        sample.null("there are no rows that count", *(f"drift.{key}" for key in _FALSE_ALARMS))
        return found
    _add_reference(found, sample)
    _add_named(found, sample, "features", "training")
    if reference := sample.setting["reference"]:
        _add_named(found, sample, "columns", reference["file"])
        _add_groups(found, sample, reference["file"])
    found["alarms"] = len(found["moved"])
    return found


def _add_reference(found: Drift, sample: Sample) -> None:
    if not (reference := sample.setting["reference"]):
        reason = "there is no --reference, or not the same one for all rows"
        sample.null(reason, "drift.scores", "drift.decisions", "drift.columns", "drift.groups")
        return
    for key in ("scores", "decisions"):
        if not (table := sample.context.tally.tables.get(f"drift/{key}")):
            sample.null(reference["incomparable"].get(key, "there are no scores"), f"drift.{key}")
            continue
        pair = Histograms.of(
            table, effective_rows(sample.sums) if key == "scores" else sample.rows / sample.ties.rows
        )
        found[key], found["bins"][key] = figure(pair.terms.sum()), _shares(pair)
        if what := _change(key, pair, _FALSE_ALARMS[key], sample):
            found["moved"].append(f"{what} in {reference['file']} {_index(pair)}")


def _change(key: str, pair: Histograms, false_alarms: float, sample: Sample) -> str | None:
    """Says how the scores or the decisions have moved, if they have."""
    if key == "scores":
        has_moved = _has_moved(pair, false_alarms)
        return _along_the_scale(pair, claim_name(sample.context.classes)) if has_moved else None
    if _has_moved(pair, false_alarms / 2):
        return _action(pair, int(pair.terms.argmax()))
    at = pair.jump(false_alarms / 2) if pair.rows_now >= _FEWEST_ROWS else None
    return None if at is None else _action(pair, at)


def _add_named(found: Drift, sample: Sample, kind: Literal["features", "columns"], earlier: str) -> None:
    pairs = {
        name.removeprefix(f"drift/{kind}/"): Histograms.of(table, effective_rows(sample.sums))
        for name, table in sample.context.tally.tables.items()
        if name.startswith(f"drift/{kind}/")
    }
    if not pairs:
        sample.null(_why_no_named(kind, sample), f"drift.{kind}")
        return
    found[kind] = indices = {name: figure(pair.terms.sum()) for name, pair in pairs.items()}
    for name in sorted(pairs, key=lambda name: -(indices[name] or 0)):
        if _has_moved(pair := pairs[name], _FALSE_ALARMS[kind] / len(pairs)):
            what = _values(pair, f"the {kind.removesuffix('s')} {quoted(name)}")
            found["moved"].append(f"{what} in {earlier} {_index(pair)}")
            found["bins"][kind][name] = _shares(pair)


def _why_no_named(kind: str, sample: Sample) -> str:
    if kind == "columns":
        return "the reference has no record of a column that the costs read"
    if "features" in sample.setting["columns"]:
        return "no model file describes its training rows, or not the same one for all rows"
    return "no model reads features"


def _add_groups(found: Drift, sample: Sample, earlier: str) -> None:
    tally = sample.context.tally
    table = tally.tables.get("drift/groups")
    if not table or not table.groups or "by" not in sample.setting["columns"]:
        sample.null("the reference has none of these groups of --by", "drift.groups")
        return
    found["groups"] = groups = dict[str, Indices]()
    for name, ours in zip(table.groups, as_spelled_in(tally.grouped.groups, table.groups), strict=True):
        groups[name] = {"scores": None, "decisions": None}
        for key, pair in _group_pairs(table.group(name), tally.grouped.group(ours), sample):
            groups[name][key] = figure(pair.terms.sum())
            if what := _change(key, pair, _FALSE_ALARMS["groups"] / 2 / len(table.groups), sample):
                found["moved"].append(f"in the group {quoted(name)}, {what} in {earlier} {_index(pair)}")


def _group_pairs(
    before: Sums, now: Sums, whole: Sample
) -> Iterator[tuple[Literal["scores", "decisions"], Histograms]]:
    of_row, of_weight = group_worth(now, whole.sums, whole.ties)
    scores, rows = before.get("drift_before/scores"), float(now["weight"] * of_weight)
    if scores is not None and "group_bins" in now and min(scores.sum(), rows) >= _FEWEST_IN_GROUP:
        edges = quantile_edges(scores, _GROUP_PARTS)
        names = scale_names([chance(edge) for edge in GROUP_EDGES[edges].tolist()])
        table = as_table(names, pooled(scores, edges), pooled(now["group_bins"], edges), len(names))
        yield "scores", Histograms.of(table, rows)
    decisions, rows = before.get("drift_before/decisions"), float(now["decisions"].sum() * of_row)
    if decisions is not None and decisions.any() and rows:
        yield "decisions", Histograms.of(as_table(whole.context.actions, decisions, now["decisions"]), rows)


def claim_name(classes: Sequence[str]) -> str:
    return f"the posterior of {quoted(classes[1]) if len(classes) == 2 else 'the likeliest class'}"


def _has_moved(pair: Histograms, false_alarms: float) -> bool:
    return pair.rows_now >= _FEWEST_ROWS and bool(pair.terms.sum() > _LARGE) and pair.chance < false_alarms


def _shares(pair: Histograms) -> dict[str, Shares]:
    both = zip(pair.names, pair.before.tolist(), pair.now.tolist(), strict=True)
    return {name: {"before": figure(before), "now": figure(now)} for name, before, now in both}


def _index(pair: Histograms) -> str:
    return f"(stability index {pair.terms.sum():.2f})"


def _along_the_scale(pair: Histograms, subject: str) -> str:
    """Gives the point where the two cumulative shares are furthest apart."""
    before, now = (np.cumsum(s[: pair.ranked] / s[: pair.ranked].sum())[:-1] for s in (pair.before, pair.now))
    gaps = now - before
    way, at = "fallen" if gaps.max() > -gaps.min() else "risen", int(np.abs(gaps).argmax())
    if min(gaps.max(), -gaps.min()) > abs(gaps[at]) / 2:
        way = "spread out" if gaps.argmax() < gaps.argmin() else "bunched up"
    change = f"{percent(now[at])} of values are {pair.names[at]}, against {percent(before[at])}"
    return f"{subject} has {way}: {change}"


def _bin_change(pair: Histograms, at: int) -> tuple[str, str, str]:
    change = f"{percent(pair.now[at])} of rows, against {percent(pair.before[at])}"
    return pair.names[at], "more" if pair.now[at] > pair.before[at] else "less", change


def _action(pair: Histograms, at: int) -> str:
    name, way, change = _bin_change(pair, at)
    return f"{quoted(name)} is decided {way} often: for {change}"


def _values(pair: Histograms, subject: str) -> str:
    if pair.ranked > 1 and pair.terms.argmax() < pair.ranked and pair.now[: pair.ranked].any():
        return _along_the_scale(pair, subject)
    value, way, change = _bin_change(pair, int(pair.terms.argmax()))
    return f"{subject} is {way} often {printable(value)}: in {change}"


def _warnings(report: Report) -> Iterator[str]:
    summary = report.summary
    for key, reason in summary["reference"]["incomparable"].items() if summary["reference"] else ():
        if summary["classes"] or key != "scores":
            yield f"drift.{key} cannot be measured: {reason}"
    moved = summary["drift"]["moved"] if summary["drift"] else []
    yield from (f"drift: {text}" for text in moved[:_MOST_WARNINGS])
    if others := moved[_MOST_WARNINGS:]:
        yield f"drift: {len(others):,} more moved; the JSON report lists them"


def _words(report: Report, room: Room) -> Iterator[Passage]:
    """An alarm is a warning already, so only the all-clear is more than a detail."""
    if drift := report.summary["drift"]:
        blocks = list(_blocks(report.summary, drift, room.most_rows // 3))
        all_clear = 0 if drift["alarms"] else 1
        yield Passage("drift", blocks[:all_clear], "Drift")
        yield Passage("drift/detail", blocks[all_clear:])


def _blocks(summary: Summary, drift: Drift, most_rows: int) -> Iterator[Block]:
    indices = ((name, index or 0) for name, index in (drift["features"] or {}).items())
    reference, features = summary["reference"], sorted(indices, key=lambda pair: -pair[1])[:most_rows]
    whole = [("Scores", drift["scores"]), ("Decisions", drift["decisions"])]
    whole += (drift["columns"] or {}).items()
    rows = [(name, reference["file"], index) for name, index in whole if reference and index is not None]
    if not rows and features and not drift["alarms"]:
        name, index = features[0]
        yield Paragraph(
            f"No feature is plainly unlike the training rows; the largest index is {index:.3f}, of {name}."
        )
        return
    rows += [(name, "training rows", index) for name, index in features]
    if not rows:
        return
    yield from (Paragraph(f"{text[0].upper()}{text[1:]}.", "warning") for text in drift["moved"][:most_rows])
    if not drift["alarms"]:
        is_large = any(index > _LARGE for _, _, index in rows)
        excuse = f": with {counted(summary['rows'], 'row')}, chance can give these indices" * is_large
        yield Paragraph(f"Nothing has plainly drifted{excuse}.")
    yield TextTable(["", "Against", "Stability index"], [(*row[:2], f"{row[2]:.3f}") for row in rows], 2)
    yield Paragraph(f"An index under 0.1 is commonly read as stable, and over {_LARGE} as drift.", "note")
    yield from rest(len(drift["features"] or ()) - len(features), "steadier feature")


def _merge(merge: Merge) -> SettingKeys:
    """Rows add up only against the same earlier rows, so this also drops the tables that had several."""
    if not all_agree((model := each["run"]["model"]) and model["sha256"] for each in merge.settings):
        merge.tally.drop(*(name for name in merge.tally.tables if name.startswith("drift/features/")))
    if all_agree(each["reference"] and each["reference"]["checksum"] for each in merge.settings):
        return {"reference": merge.settings[0]["reference"]}
    merge.notes.append("The drift of scores and decisions is left out, as the runs differ in their reference")
    merge.tally.drop("drift/scores", "drift/decisions", "drift/groups")
    merge.tally.drop(*(name for name in merge.tally.tables if name.startswith("drift/columns/")))
    return {"reference": None}


TOPIC = Topic(
    sums=SUMS,
    count=inputs.count,
    whole_figures=_figures,
    words=_words,
    warnings=_warnings,
    merge=_merge,
)
