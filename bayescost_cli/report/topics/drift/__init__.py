"""Drift: how far the scores, decisions and features lie from those of earlier rows. It needs no labels."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict, cast

import numpy as np

from bayescost_cli.core.digits import chance, figure, percent
from bayescost_cli.core.errors import counted, printable, quoted
from bayescost_cli.core.texts import as_spelled_in
from bayescost_cli.report.document import Block, Paragraph, TextTable, capitalized, rest
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import FeatureName, Figures, GroupName
from bayescost_cli.report.tally import Sums
from bayescost_cli.report.topic import Merge, Passage, Report, Room, Topic, all_agree
from bayescost_cli.report.topics.bins import GROUP_EDGES, effective_rows
from bayescost_cli.report.topics.drift.histograms import (
    LARGE,
    SUMS,
    Histograms,
    ReferenceFacts,
    as_table,
    group_worth,
    pooled,
    quantile_edges,
    scale_names,
)
from bayescost_cli.report.topics.drift.inputs import count

# The chance of a false alarm that each kind of test may take, over all its features, columns or groups.
_FALSE_ALARMS = {"scores": 0.01, "decisions": 0.01, "features": 0.01, "columns": 0.0025, "groups": 0.005}
_FEWEST_IN_GROUP = 30  # so far out in its tail, the test of scores takes more
_GROUP_PARTS = 5
_MOST_WARNINGS = 3
_NO_RECORD = {
    "columns": "the reference has no record of a column that the costs read",
    "features": "there is no model of features that describes its training rows, or not one for all rows",
}

_Measure = Literal["scores", "decisions"]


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
    found = cast(Drift, dict.fromkeys(_FALSE_ALARMS) | {"alarms": 0, "moved": []})
    found["bins"] = {"scores": None, "decisions": None, "features": {}, "columns": {}}
    if not sample.sums["weight"]:
        sample.null("there are no rows that count", *(f"drift.{key}" for key in _FALSE_ALARMS))
        return found
    if reference := sample.setting["reference"]:
        _add_whole(found, sample, reference)
        _add_named(found, sample, "columns", reference["file"])
        _add_groups(found, sample, reference["file"])
    else:
        reason = "there is no --reference, or not the same one for all rows"
        sample.null(reason, "drift.scores", "drift.decisions", "drift.columns", "drift.groups")
    _add_named(found, sample, "features", "training")
    return {**found, "alarms": len(found["moved"])}


def _add_whole(found: Drift, sample: Sample, reference: ReferenceFacts) -> None:
    for key in ("scores", "decisions"):
        if not (table := sample.context.tally.tables.get(f"drift/{key}")):
            sample.null(reference["incomparable"].get(key, "there are no scores"), f"drift.{key}")
            continue
        rows = effective_rows(sample.sums) if key == "scores" else sample.rows / sample.ties.rows
        pair = Histograms.of(table, rows)
        found[key], found["bins"][key] = pair.index, _shares(pair)
        if what := _change(key, pair, _FALSE_ALARMS[key], sample):
            found["moved"].append(f"{what} in {reference['file']}")


def _change(key: str, pair: Histograms, false_alarms: float, sample: Sample) -> str | None:
    """Say how the scores or the decisions have moved, if they have."""
    if key == "scores":
        subject = claim_name(sample.context.classes)
        return _along_the_scale(pair, subject) if pair.moved(false_alarms) else None
    at = int(pair.terms.argmax()) if pair.moved(false_alarms / 2) else pair.jump(false_alarms / 2)
    return None if at is None else f"{quoted(pair.names[at])} is decided for {_rows_in(pair, at)}"


def _add_named(found: Drift, sample: Sample, kind: Literal["features", "columns"], earlier: str) -> None:
    tables, prefix, rows = sample.context.tally.tables, f"drift/{kind}/", effective_rows(sample.sums)
    names = [name.removeprefix(prefix) for name in tables if name.startswith(prefix)]
    if not (pairs := {name: Histograms.of(tables[prefix + name], rows) for name in names}):
        sample.null(_NO_RECORD[kind], f"drift.{kind}")
        return
    found[kind] = {name: pair.index for name, pair in pairs.items()}
    for name, pair in sorted(pairs.items(), key=lambda item: -item[1].terms.sum()):
        if pair.moved(_FALSE_ALARMS[kind] / len(pairs)):
            subject, at = f"the {kind.removesuffix('s')} {quoted(name)}", int(pair.terms.argmax())
            what = f"{subject} is {printable(pair.names[at])} in {_rows_in(pair, at)}"
            if pair.ranked > max(at, 1) and pair.now[: pair.ranked].any():
                what = _along_the_scale(pair, subject)
            found["moved"].append(f"{what} in {earlier}")
            found["bins"][kind][name] = _shares(pair)


def _add_groups(found: Drift, sample: Sample, earlier: str) -> None:
    tally = sample.context.tally
    table = tally.tables.get("drift/groups")
    if not table or not table.groups or "by" not in sample.setting["columns"]:
        sample.null("the reference has none of these groups of --by", "drift.groups")
        return
    found["groups"] = groups = dict[str, Indices]()
    moved = {}
    for name, ours in zip(table.groups, as_spelled_in(tally.grouped.groups, table.groups), strict=True):
        groups[name] = {"scores": None, "decisions": None}
        for key, pair in _group_pairs(table.group(name), tally.grouped.group(ours), sample):
            groups[name][key] = pair.index
            if what := _change(key, pair, _FALSE_ALARMS["groups"] / 2 / len(table.groups), sample):
                moved[f"in the group {quoted(name)}, {what} in {earlier}"] = -pair.terms.sum()
    found["moved"] += sorted(moved, key=moved.__getitem__)


def _group_pairs(before: Sums, now: Sums, whole: Sample) -> Iterator[tuple[_Measure, Histograms]]:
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
    return f"the score for {quoted(classes[1]) if len(classes) == 2 else 'the likeliest class'}"


def _shares(pair: Histograms) -> dict[str, Shares]:
    both = zip(pair.names, pair.before.tolist(), pair.now.tolist(), strict=True)
    return {name: {"before": figure(before), "now": figure(now)} for name, before, now in both}


def _along_the_scale(pair: Histograms, subject: str) -> str:
    """Give the point where the two cumulative shares are furthest apart."""
    before, now = (np.cumsum(s[: pair.ranked] / s[: pair.ranked].sum())[:-1] for s in (pair.before, pair.now))
    gaps = now - before
    way, at = "fallen" if gaps.max() > -gaps.min() else "risen", int(np.abs(gaps).argmax())
    if min(gaps.max(), -gaps.min()) > abs(gaps[at]) / 2:
        way = "spread out" if gaps.argmax() < gaps.argmin() else "bunched up"
    side, shares = pair.names[at], np.array([now[at], before[at]])
    if way == "risen":
        side, shares = side.replace("up to", "over"), 1 - shares
    return f"{subject} has {way}: {percent(shares[0])} of values are {side}, against {percent(shares[1])}"


def _rows_in(pair: Histograms, at: int) -> str:
    return f"{percent(pair.now[at])} of rows, against {percent(pair.before[at])}"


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
    """An alarm is a warning already, so only the all-clear that was asked for is more than a detail."""
    summary, most_rows, reference = report.summary, room.most_rows // 3, report.summary["reference"]
    if not (drift := summary["drift"]):
        return
    features = sorted((drift["features"] or {}).items(), key=lambda pair: -(pair[1] or 0))
    whole = [("Scores", drift["scores"]), ("Decisions", drift["decisions"])]
    rows = [(*each, reference["file"]) for each in (*whole, *(drift["columns"] or {}).items()) if reference]
    rows += [(*each, "training rows") for each in features[:most_rows]]
    if not (cells := [(name, against, f"{index:.3f}") for name, index, against in rows if index is not None]):
        return
    quiet = "Nothing has plainly drifted" if reference else "No feature is plainly unlike the training rows"
    if any((index or 0) > LARGE for _, index, _ in rows):
        quiet += f", though {counted(summary['rows'], 'row')} can show only a great change"
    all_clear = [] if drift["alarms"] else [Paragraph(f"{quiet}.")]
    yield Passage("drift" if reference else "drift/detail", all_clear, "Drift")
    if reference or drift["alarms"]:
        moved = (Paragraph(f"{capitalized(text)}.", "warning") for text in drift["moved"][:most_rows])
        note = Paragraph(f"An index under 0.1 is commonly read as stable, and over {LARGE} as drift.", "note")
        blocks: list[Block] = [*moved, TextTable(["", "Against", "Stability index"], cells, 2), note]
        yield Passage("drift/detail", [*blocks, *rest(len(features) - most_rows, "steadier feature")])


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


TOPIC = Topic(sums=SUMS, count=count, whole_figures=_figures, words=_words, warnings=_warnings, merge=_merge)
