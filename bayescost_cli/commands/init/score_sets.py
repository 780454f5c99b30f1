"""Recognizing score columns, and so the classes, where there is no cost file yet to name them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from os.path import commonprefix

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.scores.columns import SCORE_WORD
from bayescost_cli.rule.posteriors import SUM_TOLERANCE

_WORD_EDGE = re.compile(r"(?<=[\W_])|(?=[\W_])|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])|^|$")
_OUTCOME_WORD = re.compile("outcome|actual|result|observed|truth", re.IGNORECASE)
MOST_ODD_ROWS = 0.25  # as a share; a few bad rows should not hide the scores


@frozen
class ScoreSet:
    pattern: str  # as for --prob-pattern
    classes: list[str]
    columns: list[str]


def score_sets(sample: Mapping[str, Floats]) -> list[ScoreSet]:
    """Numeric columns that sum to 1 row by row, or failing that are named like scores."""
    forecasts = {column: values for column, values in sample.items() if not _are_outcomes(values)}
    found = _summing_sets(sample) or _summing_sets(forecasts)
    if not found:
        named = (each for each in _named_alike(list(sample)) if SCORE_WORD.search(each.pattern.lower()))
        found = [each for each in named if not any(map(_OUTCOME_WORD.search, {*each.columns} - {*forecasts}))]
    return [each for each in found if not any(set(each.columns) < set(other.columns) for other in found)]


def _summing_sets(sample: Mapping[str, Floats]) -> list[ScoreSet]:
    alike = [each for each in _named_alike([*sample]) if _are_posteriors([sample[c] for c in each.columns])]
    return alike or [each for columns in _summing_runs(sample) if (each := _score_set(columns))]


def sum_to_one(columns: Sequence[Floats]) -> bool:
    scores = np.array(columns)
    scores = scores[:, np.isfinite(scores).all(axis=0)]
    is_odd = (np.abs(scores.sum(axis=0) - 1) > SUM_TOLERANCE) | (scores < 0).any(axis=0)
    return bool(is_odd.size and is_odd.mean() <= MOST_ODD_ROWS)


def _are_posteriors(columns: Sequence[Floats]) -> bool:
    """One-hot features and outcomes sum to 1 too, but hold no fractions other than a draw's."""
    has_fractions = any(((values > 0) & (values < 1)).any() for values in columns)
    return sum_to_one(columns) and has_fractions and not all(map(_are_outcomes, columns))


def _are_outcomes(values: Floats) -> bool:
    """They are 0 or 1, but for a few draws."""
    known = values[np.isfinite(values)]
    is_certain = np.isin(known, (0, 1))
    return len(set(known[~is_certain].tolist())) <= 1 and is_certain.sum() > (1 - MOST_ODD_ROWS) * len(known)


def _edges(name: str) -> list[int]:
    return [found.start() for found in _WORD_EDGE.finditer(name)]


def _named_alike(columns: Sequence[str]) -> list[ScoreSet]:
    """The sets of columns that start or end with the same words."""
    groups = defaultdict[tuple[str, str], list[str]](list)
    for column in columns:
        for edge in _edges(column)[1:-1]:
            groups[column[:edge], ""].append(column)
            groups["", column[edge:]].append(column)
    distinct = dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1)
    return [each for group in distinct if (each := _score_set(group))]


def _summing_runs(sample: Mapping[str, Floats]) -> Iterator[list[str]]:
    """Neighbours that sum to 1, for scores that are named after their classes and nothing else."""
    columns = [column for column, values in sample.items() if are_shares(values)]
    means = [float(np.nan_to_num(sample[column]).clip(0, 1).mean()) for column in columns]
    reached = 0  # a run inside another is of no interest
    for start in range(len(columns)):
        fitting = np.abs(np.cumsum(means[start:]) - 1) < 2 * MOST_ODD_ROWS
        for end in start + 1 + np.flatnonzero(fitting)[::-1]:
            if end > max(start + 1, reached) and _are_posteriors([sample[c] for c in columns[start:end]]):
                yield _trimmed(columns[start:end], sample)
                reached = end


def are_shares(values: Floats) -> bool:
    return sum_to_one([values, 1 - values])


def _trimmed(run: list[str], sample: Mapping[str, Floats]) -> list[str]:
    """A rare flag or a small rate beside the scores hardly spoils their sum, but it is no class."""

    def error(columns: list[str]) -> float:
        return float(np.nanmean(np.abs(np.sum([sample[column] for column in columns], axis=0) - 1)))

    while len(run) > 2:
        shorter = min(run[1:], run[:-1], key=error)
        if error(shorter) > error(run):
            break
        run = shorter
    return run


def _score_set(columns: Sequence[str]) -> ScoreSet | None:
    """The classes are what is left between the words that all the names share."""
    both_ways = columns, [column[::-1] for column in columns]
    shared_start, shared_end = (len(commonprefix(names)) for names in both_ways)  # noqa: RUF071
    starts = set.intersection(*(set(_edges(column)[:-1]) for column in columns))
    start = max((start for start in starts if start <= shared_start), default=0)
    ends = set.intersection(*({len(c) - e for e in _edges(c) if e > start} for c in columns))
    end = max((end for end in ends if end <= shared_end), default=0)
    classes = [column[start : len(column) - end] for column in columns]
    if not all(name.strip() for name in classes) or any("{}" in column for column in columns):
        return None
    return ScoreSet(f"{columns[0][:start]}{{}}{columns[0][len(columns[0]) - end :]}", classes, list(columns))
