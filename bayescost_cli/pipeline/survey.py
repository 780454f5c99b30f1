"""A first look at the user's data: its classes, and where its scores are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.decision.posteriors import ScoreKind
from bayescost_cli.errors import BayescostError, Place, listed, quoted
from bayescost_cli.names import Names, loose_key
from bayescost_cli.pipeline.options import ScoreOptions
from bayescost_cli.pipeline.score_columns import find_score_columns
from bayescost_cli.pipeline.score_sets import ScoreSet, is_named_as_score_of, score_sets, sum_to_one
from bayescost_cli.pipeline.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.table import Table, TableSource

MOST_CLASSES = 3000  # whose matrix is within the limit on cells

_FEW_CLASSES = 20  # with more, and most of them seen once, the column is probably an id or an amount
_SAMPLE_ROWS = 1000
_NAME_THE_CLASSES = "pass --label COLUMN for the column of true classes, or --classes a,b"


@dataclass(frozen=True)
class Survey:
    classes: Sequence[str]
    scores: ScoreOptions | None = None  # what `decide` must be told; None if no scores were found


def survey(source: TableSource, label: str | None, classes: Sequence[str]) -> Survey:
    """`classes` is empty unless the user named them."""

    def check(columns: list[str]) -> None:
        if label is not None:
            Header(columns).find(label, "--label")
        elif len(columns) < 2 and not classes:
            raise BayescostError("one column cannot show the classes", hint=_NAME_THE_CLASSES)

    with source.open(check) as table:
        header, place = Header(table.layouts[0].columns), Place(table.layouts[0].file)
        taken = [] if label is None else [header.find(label, "--label")]
        sample = _sample(table, taken)
        labels = _labels(table, taken[0], classes) if taken else []

    known = list(classes) or labels
    sets = [found for found in score_sets(sample) if _fits(found, known, exactly=bool(classes))]
    if len(sets) == 1 and not classes:
        known = _spelled_as(labels, sets[0].classes)
    if len(known) < 2:
        raise _no_classes(sets, labels, label, place)
    return Survey(known, _score_options(header, known, taken, sample, sets))


def _sample(table: Table, taken: Sequence[int]) -> dict[str, Floats]:
    """The first rows of each column that is mostly numbers."""
    block = next(table.blocks(_SAMPLE_ROWS, again=True), None)
    if block is None or not (batch := block()).size:
        return {}
    names = table.layouts[0].columns
    numbers = {name: batch.numbers(column) for column, name in enumerate(names) if column not in taken}
    return {
        name: values for name, values in numbers.items() if name.strip() and np.isnan(values).mean() <= 0.5
    }


def _labels(table: Table, column: int, classes: Sequence[str]) -> list[str]:
    """Numbers in their order, and names with the most frequent first. Each has its usual spelling."""
    counts, vocabulary = Counter[str](), Vocabulary(classes, "classes")
    for block in table.blocks(needed=[column]):
        batch = block()
        for text, (count, row) in _distinct(batch, column).items():
            if vocabulary.code(text) == MISSING:
                continue
            counts[text.strip()] += count
            place = batch.place(row, table.layouts[0].columns[column])
            if classes and vocabulary.code(text) < 0:
                raise BayescostError(
                    f"{quoted(text)} is not among --classes", place, "add it, or drop --classes"
                )
            if len(counts) > MOST_CLASSES:
                message = f"there are more different labels than the limit of {MOST_CLASSES:,}"
                raise BayescostError(message, place, "--label names the column of true classes")
    if len(counts) > max(_FEW_CLASSES, counts.total() / 2) and not classes:
        message = f"there are {len(counts):,} different labels in {counts.total():,} rows"
        hint = "--label names the column of true classes; if this is it, list them with --classes"
        raise BayescostError(
            message, Place(table.layouts[0].file, column=table.layouts[0].columns[column]), hint
        )
    spellings: dict[str | Decimal, str] = {}
    for text, _ in counts.most_common():
        spellings.setdefault(loose_key(text), text)
    are_numbers = all(isinstance(key, Decimal) for key in spellings)
    return [spellings[key] for key in (sorted(spellings) if are_numbers else spellings)]


def _distinct(batch: Batch, column: int) -> dict[str, tuple[int, int]]:
    """How often each text occurs in the sound rows, and where first."""
    texts, positions = arrow.distinct(batch.text(column))
    rows = np.delete(np.arange(batch.size), list(batch.flaws))
    present, first, counts = np.unique(positions[rows], return_index=True, return_counts=True)
    return {
        texts[p]: (int(count), int(rows[row])) for p, row, count in zip(present, first, counts, strict=True)
    }


def _fits(found: ScoreSet, known: Sequence[str], exactly: bool) -> bool:
    """The labels of a sample may lack a class that the scores have."""
    names = Names(found.classes)
    covers = all(names.find(name) is not None for name in known)
    return covers and (len(known) == len(found.classes) or not exactly)


def _spelled_as(labels: Sequence[str], classes: Sequence[str]) -> list[str]:
    """The labels' case is the better guide (`Fraud`, `p_fraud`); the columns' digits are (`1.0`, `p1`)."""
    by_key = {loose_key(label): label for label in labels if isinstance(loose_key(label), str)}
    return [by_key.get(loose_key(name), name) for name in classes]


def _no_classes(
    sets: Sequence[ScoreSet], labels: Sequence[str], label: str | None, place: Place
) -> BayescostError:
    if label is not None:
        held = f"only the label {quoted(labels[0])}" if labels else "no label"
        return BayescostError(
            f"the column {quoted(label)} holds {held}", place, "name the classes with --classes a,b"
        )
    if sets:
        patterns = listed(", ".join(found.columns) for found in sets)
        return BayescostError(
            f"several sets of columns could be the scores: {patterns}", place, _NAME_THE_CLASSES
        )
    return BayescostError("found no score columns that would show the classes", place, _NAME_THE_CLASSES)


def _score_options(
    header: Header,
    classes: Sequence[str],
    taken: Sequence[int],
    sample: Mapping[str, Floats],
    sets: Sequence[ScoreSet],
) -> ScoreOptions | None:
    """The fewest flags with which `decide` reads these scores."""
    for pattern in (None, *(found.pattern for found in sets)):
        with suppress(BayescostError):
            positions = find_score_columns(
                header, classes, ScoreOptions(prob_pattern=pattern), taken
            ).positions
            columns = [header.columns[position] for position in positions]
            # Without a set to go by, the features x1 and x2 would pass for scores of the classes 1 and 2.
            is_plausible = sets or not any(map(str.isdigit, classes))
            if is_plausible and all(column in sample for column in columns):
                scores = [sample[column] for column in columns]
                if any((values < 0).any() for values in scores) and not sum_to_one(scores):
                    return ScoreOptions(prob_pattern=pattern, scores=ScoreKind.LOGIT)
                return ScoreOptions(prob_pattern=pattern, normalize=not sum_to_one(scores))
    return _lone_score(classes, sample) if len(classes) == 2 else None


def _lone_score(classes: Sequence[str], sample: Mapping[str, Floats]) -> ScoreOptions | None:
    """Only a column whose name says whose probability it is, such as p_fraud."""
    fitting = [
        {name: column}
        for column, values in sample.items()
        for name in classes
        if is_named_as_score_of(name, column) and sum_to_one([values, 1 - values])
    ]
    return ScoreOptions(prob=fitting[0]) if len(fitting) == 1 else None
