"""Histograms of what a run reads besides its scores: a model's features, and the columns of the costs."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.models.features import Distribution, Feature, count_in_bins, names_periods
from bayescost_cli.report.block import DecidedRows
from bayescost_cli.report.tally import Keyed, Tally
from bayescost_cli.report.topics.drift.histograms import as_table, scale_names

NUMBERS, TEXTS = "column_bins/", "column_texts/"
OTHER_TEXT = "any other text"

_PER_DOUBLING = 4
_SMALLEST, _LARGEST = -96, 159  # the sizes that are told apart, in steps from 1
_SIZES = 2 ** (np.arange(_SMALLEST, _LARGEST + 1) / _PER_DOUBLING)
ENDS = np.r_[-_SIZES[::-1], 0, _SIZES]
"""A number's bins end at each of these, in every run. One more bin holds the rest, and the last the gaps."""

_FEWEST_DIGITS = 4
_MOST_CUTS_OF_A_CONSTANT = 2


def count(tally: Tally, rows: DecidedRows) -> None:
    if (inputs := rows.inputs) is None:
        return
    add = rows.add.overall()
    if inputs.features:
        matrix, good = inputs.rows.matrices[inputs.features], inputs.rows.good
        counts = count_in_bins(inputs.features, matrix if good is None else matrix[good], inputs.weights)
        tally.overall |= {f"feature_bins/{name}": sums for name, sums in counts.items()}
    if inputs.costs is None:
        return
    for name, values in inputs.costs.numbers(inputs.rows):
        tally.overall[NUMBERS + name] = add.by(_bins(values), len(ENDS) + 2)[0]
    for name, texts, positions in inputs.costs.named_texts(inputs.rows):
        names = [*(f'"{text}"' for text in texts), OTHER_TEXT]
        tally.tables[TEXTS + name] = Keyed.of(names, {"drift_now": add.by(positions, len(names))[0]})


def _bins(values: Floats) -> Indices:
    """Logarithms are far quicker than a search of `ENDS`."""
    with np.errstate(all="ignore"):
        steps = np.log2(np.abs(values)) * _PER_DOUBLING - _SMALLEST
    above = np.where(values > 0, np.ceil(steps).clip(0) + 1, -np.floor(steps).clip(-1) - 1)
    bins: Floats = np.nan_to_num((above + len(_SIZES)).clip(0, len(ENDS)), nan=len(ENDS) + 1)
    return bins.astype(np.intp)


def make_feature_tables(tally: Tally, features: Sequence[Feature]) -> None:
    has_reaches = any(each.training and each.training.reach for each in features)  # an older model has none
    for feature in {feature.name: feature for feature in features}.values():
        if known := feature.training:
            now = tally.overall.pop(f"feature_bins/{feature.name}")
            is_counter = has_reaches and not known.reach and len(known.cuts) > _MOST_CUTS_OF_A_CONSTANT
            runs_on = names_periods(feature) or (is_counter and not feature.categories)
            if feature.cells.is_time or not (runs_on and feature.categories):
                tally.tables[f"drift/features/{feature.name}"] = _feature_table(feature, known, now, runs_on)


def _feature_table(feature: Feature, known: Distribution, now: Floats, runs_on: bool) -> Keyed:
    """Later rows must have later years and counters, so only their gaps are compared."""
    before = np.array(known.shares) * known.rows
    if runs_on:
        return as_table(["present", "missing"], *(np.r_[each[:-1].sum(), each[-1]] for each in (before, now)))
    if feature.categories is None or feature.cells.is_time:
        names = scale_names(distinct(known.cuts))
        return as_table([*names, "missing"], before, now, len(names))
    names = [f'"{feature.categories[int(code)]}"' for code in known.cuts]
    return as_table([*names, "a rarer category", "missing or never seen"], before, now)


def distinct(cuts: Sequence[float]) -> list[str]:
    """Spell the cuts with as few digits as tell them apart."""
    texts = (
        [np.format_float_positional(cut, digits, fractional=False, trim="-") for cut in cuts]
        for digits in range(_FEWEST_DIGITS, 18)
    )
    return next(each for each in texts if len(set(each)) == len(cuts))
