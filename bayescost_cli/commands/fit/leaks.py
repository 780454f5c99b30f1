"""Noticing what makes a model look better on held-out rows than on new ones: leaks, groups and copies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.commands.fit.feature_choice import FeatureChoice
from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import Warn, listed, quoted, shell_word
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.keys import is_named_like_an_id
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fitting.sample import count_repeats, hash_rows
from bayescost_cli.tables import arrow

_FEWEST_CHANCE_DISAGREEMENTS = 10
_SHARE_OF_CHANCE = 0.02
_SHARE_OF_CHANCE_IN_GROUPS = 0.5
_SHARE_OF_CHANCE_IN_TRAITS = 0.2  # two customers may have the same income
_LEAST_SHARE_MARKED = 0.5
_FEWEST_GROUPS = 20
_LEAST_SHARE_OF_COPIES = 0.1
_MOST_SHARE_OF_CONFLICTS = 0.01
_COPIES_PER_COINCIDENCE = 10
_LEAST_SHARE_OF_REPEATS = 0.2
_MOST_SHARE_OF_ONE_GROUP = 0.1
_MOST_COLUMNS_KEPT = 10
_MOST_ROWS_PER_SMALL_GROUP = 50


@frozen(eq=False)
class Groups:
    """Rows that belong together, though no flag says so."""

    numbers: Indices  # in the order of their first rows
    reason: str
    are_sure: bool = True  # enough to keep each in one fold

    @staticmethod
    def of(codes: NDArray[Any], reason: str) -> "Groups":
        _, firsts, positions = np.unique(codes, return_index=True, return_inverse=True, equal_nan=False)
        return Groups(np.unique(firsts[positions], return_inverse=True)[1], reason)

    @property
    def are_small(self) -> bool:
        """Few and large groups are likely shops or products, which come again and should be learnt."""
        sizes = np.bincount(self.numbers)
        return bool(sizes.mean() <= min(_MOST_ROWS_PER_SMALL_GROUP, len(sizes) / 4))


class GroupFinder:
    """Keeps which cells are equal in the ids and in the unused columns, since those may name groups."""

    def __init__(self, names: Sequence[str], choice: FeatureChoice) -> None:
        ids = [c for c in sorted({*choice.columns, *choice.unused}) if is_named_like_an_id(names[c])]
        self.columns = list(dict.fromkeys([*ids, *choice.unused]))[:_MOST_COLUMNS_KEPT]
        self._names = names
        self._parts: list[list[Floats]] = []

    def read(self, rows: Rows) -> None:
        self._parts.append([_fingerprints(rows, column) for column in self.columns])

    def find(
        self, features: Sequence[Feature], matrix: Floats, labels: Indices, is_training: Mask, warn: Warn
    ) -> Groups | None:
        suspects = {
            self._names[column]: np.concatenate(parts)[is_training]
            for column, parts in zip(self.columns, zip(*self._parts, strict=True), strict=True)
        }
        used = {f.name: values for f, values in zip(features, matrix.T, strict=True) if not f.cells.is_time}
        doubtful = None
        for name, codes in (suspects | used).items():
            if not _is_grouping(codes, labels):
                continue
            groups = Groups.of(codes, f"rows with the same {quoted(name)} tend to share their label")
            is_id, is_settled = is_named_like_an_id(name), _is_grouping(codes, labels, is_strict=True)
            if groups.are_small and (
                name not in used
                or (is_settled if is_id else _is_one_of_several_traits(name, used, groups.numbers))
            ):
                return groups
            if doubtful is None and (is_id or is_settled or name not in used):
                doubtful = name, groups
        if count_copies(matrix, labels):
            return Groups.of(hash_rows(matrix.T), "many rows repeat another exactly")
        if doubtful is None:
            return None
        name, groups = doubtful
        cure = f"if the model is to decide for new ones, it is too sure: pass --group {shell_word(name)}"
        if name in used and not is_named_like_an_id(name):
            cure += "; if it is known only after the outcome, pass it to --exclude"
        warn(f"{groups.reason}; {cure}")
        return replace(groups, are_sure=False)


def _fingerprints(rows: Rows, column: int) -> Floats:
    texts, positions = arrow.distinct(rows.text(column))
    return np.array([hash(text) if text else np.nan for text in texts], np.float64)[positions]


def _is_one_of_several_traits(name: str, features: Mapping[str, Floats], groups: Indices) -> bool:
    """Tells whether another feature stays the same within the groups too, as a customer's traits do."""
    others = (np.unique(features[other], return_inverse=True)[1] for other in features.keys() - {name})
    return any(_neighbours_agree(*_in_order(groups, codes), _SHARE_OF_CHANCE_IN_TRAITS) for codes in others)


def warn_of_leaks(
    features: Sequence[Feature], matrix: Floats, labels: Indices, groups: Indices | None, warn: Warn
) -> None:
    """Looks at one row of each group, or all that a group shares would seem to give its label away."""
    rows = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
    leaks = dict.fromkeys(
        feature.name
        for feature, column in zip(features, matrix.T, strict=True)
        if gives_label_away(column[rows], labels[rows], is_categorical=feature.categories is not None)
    )
    if leaks:
        subject = listed(leaks) if len(leaks) == 1 else f"each of {listed(leaks)}"
        warn(f"{subject} gives the label away; if it is known only afterwards, pass it to --exclude")


def count_copies(matrix: Floats, labels: Indices) -> int:
    """How many rows repeat another, label and all; 0 if they are few, or may be alike by coincidence."""
    columns = [*matrix.T, labels.astype(np.float64)]
    copies = count_repeats(columns)
    if copies < _LEAST_SHARE_OF_COPIES * len(labels):
        return 0
    if count_repeats(matrix.T) - copies > _MOST_SHARE_OF_CONFLICTS * copies:  # copies never disagree
        return 0
    coincidences = count_repeats(map(np.random.default_rng(0).permutation, columns))
    return copies if copies > _COPIES_PER_COINCIDENCE * (coincidences + 1) else 0


def gives_label_away(column: Floats, labels: Indices, *, is_categorical: bool) -> bool:
    """Whether rows that are alike in this feature, or in lacking it, nearly always share their label."""
    shuffled = np.random.default_rng(0).permutation(len(labels))  # the table may be sorted by label
    column, labels = np.nan_to_num(column[shuffled], nan=np.inf), labels[shuffled]
    is_gap = np.isinf(column).astype(np.float64)
    if _equals_agree(column, labels) or _equals_agree(is_gap, labels) or _marks_one_class(column, labels):
        return True
    everyone, borders = np.ones(len(labels) - 1, np.bool_), len(np.unique(labels)) - 1
    return not is_categorical and _neighbours_agree(_in_order(column, labels)[0], everyone, but=borders)


def _is_grouping(codes: Floats, labels: Indices, *, is_strict: bool = False) -> bool:
    """Whether the codes name many small groups, within which labels differ far less than by chance."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(codes)))
    sizes = np.unique(codes[rows], return_counts=True)[1]
    if len(sizes) < _FEWEST_GROUPS or sizes.max() > _MOST_SHARE_OF_ONE_GROUP * len(rows):
        return False
    labels, is_tie = _in_order(codes[rows], labels[rows])
    if is_tie.mean() < _LEAST_SHARE_OF_REPEATS:
        return False
    if not is_strict:
        return _neighbours_agree(labels, is_tie, _SHARE_OF_CHANCE_IN_GROUPS)
    # Where neighbouring values agree as well, this is a quantity that predicts the label.
    return _neighbours_agree(labels, is_tie) and not _neighbours_agree(labels, ~is_tie, 0.5)


def _marks_one_class(column: Floats, labels: Indices) -> bool:
    """Tells whether a usual value, such as 0, gives way in most rows of one class and hardly in any other."""
    values, counts = np.unique(column, return_counts=True)
    sizes = np.bincount(labels)
    for usual in values[np.argsort(-counts)[:2]]:
        marked = np.bincount(labels[column != usual], minlength=len(sizes))
        label = marked.argmax()
        by_chance = marked.sum() * (1 - sizes[label] / len(labels))
        is_pure = marked.sum() - marked[label] <= _SHARE_OF_CHANCE * by_chance
        is_most = marked[label] > _LEAST_SHARE_MARKED * sizes[label]
        if is_pure and is_most and by_chance >= _FEWEST_CHANCE_DISAGREEMENTS:
            return True
    return False


def _equals_agree(column: Floats, labels: Indices) -> bool:
    labels, is_tie = _in_order(column, labels)
    return bool(is_tie.mean() >= 0.5) and _neighbours_agree(labels, is_tie)  # a few repeats prove nothing


def _in_order(column: NDArray[Any], labels: Indices) -> tuple[Indices, Mask]:
    """Sort the labels by the column, and tell which rows have the value of the row before."""
    order = np.argsort(column, kind="stable")
    return labels[order], column[order[1:]] == column[order[:-1]]


def _neighbours_agree(labels: Indices, among: Mask, share: float = _SHARE_OF_CHANCE, but: int = 0) -> bool:
    """Whether these rows, `but` for so many, differ from the row before in at most a share of chance's."""
    later = labels[1:][among]
    shares = np.bincount(later) / len(later)
    by_chance, changes = len(later) * (1 - shares @ shares), np.count_nonzero(later != labels[:-1][among])
    return bool(by_chance >= _FEWEST_CHANCE_DISAGREEMENTS and changes - but <= share * by_chance)
