"""A model's training rows, as the yardstick for its features."""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.features import Distribution, Feature, count_in_bins
from bayescost_cli.report.tally import Keyed, Over, Sums, Tally, declare
from bayescost_cli.report.topics.drift.histograms import as_table, scale_names

declare(Over.ALL_ROWS, "feature_bins")  # only until the run ends, when they become tables

_FEWEST_DIGITS = 4


def count(features: Sequence[Feature], matrix: Floats, weights: Floats | None) -> Sums:
    return {f"feature_bins/{name}": sums for name, sums in count_in_bins(features, matrix, weights).items()}


def make_tables(tally: Tally, features: Sequence[Feature]) -> None:
    for feature in {feature.name: feature for feature in features}.values():
        if known := feature.training:
            now = tally.overall.pop(f"feature_bins/{feature.name}")
            tally.tables[f"drift/features/{feature.name}"] = _table(feature, known, now)


def _table(feature: Feature, known: Distribution, now: Floats) -> Keyed:
    before = np.array(known.shares) * known.rows
    if feature.categories is None or feature.cells.is_time:
        names = scale_names(_distinct(known.cuts))
        return as_table([*names, "missing"], before, now, len(names))
    names = [f'"{feature.categories[int(code)]}"' for code in known.cuts]
    return as_table([*names, "a rarer category", "missing or never seen"], before, now)


def _distinct(cuts: Sequence[float]) -> list[str]:
    """With as few digits as tell them apart."""
    texts = (
        [np.format_float_positional(cut, digits, fractional=False, trim="-") for cut in cuts]
        for digits in range(_FEWEST_DIGITS, 18)
    )
    return next(each for each in texts if len(set(each)) == len(cuts))
