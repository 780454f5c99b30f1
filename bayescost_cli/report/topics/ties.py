"""Rows that belong together: the sums by bucket that no other topic makes, and a word on them."""

from collections.abc import Iterator

import numpy as np

from bayescost_cli.core.arrays import pick
from bayescost_cli.core.errors import listed
from bayescost_cli.costs.amounts import LABEL, MEAN, AmountCosts
from bayescost_cli.inputs.buckets import ALONE
from bayescost_cli.report import buckets
from bayescost_cli.report.block import DecidedRows, LabelledRows
from bayescost_cli.report.buckets import COARSE_BUCKETS, MOST_LINES
from bayescost_cli.report.document import Paragraph
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topic import Merge, Passage, Report, Room, Topic, all_agree


def _count(tally: Tally, rows: DecidedRows) -> None:
    if (ways := rows.add.buckets) is None:
        return
    tally.overall[buckets.SIZES] = np.array([np.bincount(way, minlength=ALONE + 1) for way in ways], float)
    if rows.add.is_grouped:
        add, coarse = rows.add.unweighted(), np.where(ways == ALONE, COARSE_BUCKETS, ways % COARSE_BUCKETS)
        tally.by_group["bucket_rows"] = np.stack([add.by(each, COARSE_BUCKETS + 1) for each in coarse], 1)


def _count_labelled(tally: Tally, rows: LabelledRows) -> None:
    if rows.add.buckets is None:
        return
    add, labels, (classes, actions) = rows.add.overall(), rows.labels, rows.costs.fixed.shape
    watched = range(1 if classes == 2 else min(classes, MOST_LINES // 2))
    misses = [(labels == truth) - rows.posteriors[truth] for truth in watched]
    if isinstance(rows.costs, AmountCosts):  # an amount's class is whether it passed its forecast, or else 0
        outcomes = rows.costs.forecast.after(rows.actions)
        is_above = outcomes[LABEL] > np.where(np.isnan(rows.posteriors[LABEL]), 0, outcomes[MEAN])
        labels, classes, misses = is_above.astype(np.intp), 2, [is_above - 0.5]
    misses.append(rows.paid - pick(rows.expected, rows.actions))
    tally.overall |= {
        buckets.CLASSES: buckets.shares_by_bucket(add.unweighted(), labels, classes),
        buckets.CELLS: buckets.shares_by_bucket(add, labels * actions + rows.actions, classes * actions),
        buckets.MISSES: buckets.values_by_bucket(add, misses),
    }


def _words(report: Report, _: Room) -> Iterator[Passage]:
    summary = report.summary
    if not (group := summary["columns"].get("group")) or not summary["rows"]:
        return
    text = f"Rows with the same {listed(group)} count as one case in telling what could be chance"
    if "group" not in report.flags and not summary["merged"]:
        why = "that id repeats" if group == summary["columns"].get("id") else "they tend to share their label"
        text += f", since {why}. To go by another column, pass --group"
    yield Passage("answer/uncounted", [Paragraph(f"{text}.", "note")])


def _merge(merge: Merge) -> dict[str, object]:
    if not all_agree(setting["columns"].get("group") for setting in merge.settings):
        merge.notes.append("The runs differ in --group, so the intervals go by those that have one")
    return {}


TOPIC = Topic(sums=buckets.SUMS, count=_count, count_labelled=_count_labelled, words=_words, merge=_merge)
