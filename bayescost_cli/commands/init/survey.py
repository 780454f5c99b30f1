"""A first look at the user's data: its classes, and where its scores are."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from bayescost_cli.commands.init.score_cells import MOST_CLASSES, ScoreCell, find_score_cell, reach_fields
from bayescost_cli.commands.init.score_sets import ScoreSet, are_shares, score_sets, sum_to_one
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import loose_key, without_point_zero
from bayescost_cli.inputs.amount_labels import check_classes
from bayescost_cli.inputs.doubts.scores import header_as_row
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.inputs.scores.columns import find_score_columns, is_named_as_score_of
from bayescost_cli.inputs.scores.cross_checks import are_numbered, doubtful_cells
from bayescost_cli.inputs.scores.hints import Scale, guess_scale
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.vocabulary import MISSING, UNKNOWN, Vocabulary
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, BlankBatch, Layout
from bayescost_cli.tables.cells.numbers import dots_among_numbers
from bayescost_cli.tables.header import Columns, Header
from bayescost_cli.tables.io.table import Table, TableSource

_SAMPLE_ROWS = 1000
_NAME_THE_CLASSES = "pass --label COLUMN for the column of true classes, or --classes a,b"


@frozen
class Survey:
    classes: Sequence[str]
    scores: ScoreOptions | None = None  # what `decide` must be told; None if no scores were found


def survey(source: TableSource, label: str | None, classes: Sequence[str], is_sure: bool = False) -> Survey:
    """`classes` are those that the user named, and `is_sure` is whether they passed `--truth class`."""

    def check(columns: list[str]) -> None:
        header = Header(columns)
        if label is not None:
            header.find(label, "--label")
        elif len(columns) < 2 and not classes and not isinstance(columns, Columns):  # a title line
            raise BayescostError("one column cannot show the classes", hint=_NAME_THE_CLASSES)
        reach_fields(header)

    with source.open(check) as table:
        header, place = Header(table.layouts[0].columns), Place(table.layouts[0].file)
        taken = [] if label is None else [header.find(label, "--label")]
        first = next(iter(Scan(table, again=True, most_rows=_SAMPLE_ROWS)), None)
        batch = first.batch if first else BlankBatch(table.layouts[0])
        sample = _sample(batch, [*taken, *header.columns.fields])
        all_sets = score_sets(sample)
        for found in all_sets:
            if not taken and (cells := doubtful_cells(batch.layout, found.columns, ScoreOptions())):
                _require_header(cells, batch.layout)
        cell = find_score_cell(batch, taken) if batch.size and not all_sets else None
        stated = cell.classes(table) if cell else []
        may_be_amounts = not (is_sure or cell or all_sets)
        labels = _label_values(table, taken[0], classes, may_be_amounts) if taken else []

    if cell:
        return Survey(_classes_of_cell(cell, stated, classes, labels, place), cell.options(header.columns))
    known = list(classes) or labels
    sets = [found for found in all_sets if _fits(found, known, exactly=bool(classes))]
    if len(sets) == 1 and not classes:
        known = _spelled_as(labels, sets[0].classes)
    if len(known) < 2:
        message, hint = _no_classes(sets, labels, label)
        raise BayescostError(message, place, hint)
    return Survey(known, _score_options(header, known, taken, sample, sets))


def _classes_of_cell(
    cell: ScoreCell, stated: Sequence[str], given: Sequence[str], labels: Sequence[str], place: Place
) -> Sequence[str]:
    if cell.names is not None:
        scored = Vocabulary(stated, "classes")
        classes = given or [*stated, *(label for label in labels if scored.code(label) < 0)]
        if len(classes) < 2:
            raise BayescostError("the scores do not show the classes", place, _NAME_THE_CLASSES)
        return classes
    are_positions = [loose_key(label) for label in labels] == list(range(cell.length))
    classes = stated or given or (labels if are_positions else [])
    if len(classes) != cell.length:
        message = f"each vector holds {cell.length} scores, but nothing says whose they are"
        raise BayescostError(message, place, "list their classes in that order, as in --classes a,b")
    return classes


def _sample(batch: Batch, taken: Sequence[int]) -> dict[str, Floats]:
    """Each column that is mostly numbers."""
    names = batch.layout.columns if batch.size else []
    numbers = {name: batch.numbers(column) for column, name in enumerate(names) if column not in taken}
    return {name: each for name, each in numbers.items() if name.strip() and np.isnan(each).mean() <= 0.5}


def _fits(found: ScoreSet, known: Sequence[str], exactly: bool) -> bool:
    """The labels of a sample may lack a class that the scores have."""
    scored = Vocabulary(found.classes, "classes")
    covers = all(scored.code(name) >= 0 for name in known)
    return covers and (len(known) == len(found.classes) or not exactly)


def _spelled_as(labels: Sequence[str], classes: Sequence[str]) -> list[str]:
    """The labels' case is the better guide (`Fraud`, `p_fraud`); the columns' digits are (`1.0`, `p1`)."""
    by_key = {loose_key(label): label for label in labels if isinstance(loose_key(label), str)}
    return [by_key.get(loose_key(name), name) for name in classes]


def _no_classes(sets: Sequence[ScoreSet], labels: Sequence[str], label: str | None) -> tuple[str, str]:
    if label is not None:
        held = f"only the label {quoted(labels[0])}" if labels else "no label"
        return f"the column {quoted(label)} holds {held}", "name the classes with --classes a,b"
    if sets:
        columns = listed(", ".join(found.columns) for found in sets)
        return f"several sets of columns could be the scores: {columns}", _NAME_THE_CLASSES
    return "found no score columns that would show the classes", _NAME_THE_CLASSES


def _score_options(
    header: Header,
    classes: Sequence[str],
    taken: Sequence[int],
    sample: Mapping[str, Floats],
    sets: Sequence[ScoreSet],
) -> ScoreOptions | None:
    """The fewest flags with which `decide` reads these scores."""
    for pattern in (None, *(found.pattern for found in sets)):
        options = ScoreOptions(prob_pattern=pattern)
        try:
            positions = find_score_columns(header, classes, options, taken).positions
        except BayescostError:
            continue
        columns = [header.columns[position] for position in positions]
        # Without a set to go by, the features x1 and x2 would pass for scores of the classes 1 and 2.
        is_plausible = sets or not any(map(str.isdigit, classes))
        if is_plausible and all(column in sample for column in columns):
            scores = [sample[column] for column in columns]
            if sum_to_one(scores):
                return options
            scale = guess_scale(np.array(scores), columns)
            if scale is Scale.LOGITS or all("logit" in column.lower() for column in columns):
                return replace(options, scores=ScoreKind.LOGIT)
            if scale is not Scale.RESIDUALS and not any((values < 0).any() for values in scores):
                return replace(options, normalize=True)
    return _lone_score(classes, sample) if len(classes) == 2 else None


def _lone_score(classes: Sequence[str], sample: Mapping[str, Floats]) -> ScoreOptions | None:
    """Only a column whose name says whose probability it is, such as p_fraud."""
    fitting = [
        {name: column}
        for column, values in sample.items()
        for name in classes
        if is_named_as_score_of(name, column) and are_shares(values)
    ]
    return ScoreOptions(prob=fitting[0]) if len(fitting) == 1 else None


def _label_values(table: Table, column: int, classes: Sequence[str], may_be_amounts: bool) -> list[str]:
    """Numbers in their order, or names with the most frequent first, each in its usual spelling.

    If `classes` are given, any other label is an error.
    """
    layout, counts, vocabulary = table.layouts[0], Counter[str](), Vocabulary(classes, "classes")
    for rows in Scan(table, needed=[column]):
        batch = rows.batch
        for text, count, row in _distinct(batch, column):
            code = vocabulary.code(text, batch.style(column))
            if classes and code == UNKNOWN and text not in dots_among_numbers([*classes, text]):
                place = batch.place(row, layout.columns[column])
                raise BayescostError(f"{quoted(text)} is not among --classes", place, "add it there")
            if code != MISSING:
                counts[text.strip()] += count
        if len(counts) > MOST_CLASSES:
            break
    if not classes:
        sizes = np.array(list(counts.values()), np.intp)
        check_classes(layout.columns[column], list(counts), sizes, MOST_CLASSES, may_be_amounts)
    for gap in dots_among_numbers(counts):
        del counts[gap]
    spellings: dict[str | Decimal, str] = {}
    for text, _ in counts.most_common():
        spellings.setdefault(loose_key(text), text)
    are_numbers = all(isinstance(key, Decimal) for key in spellings)
    return [spellings[key] for key in (sorted(spellings) if are_numbers else spellings)]


def _distinct(batch: Batch, column: int) -> Iterator[tuple[str, int, int]]:
    """Each text of the sound rows, with its count and its first row."""
    texts, positions = arrow.distinct(batch.text(column))
    rows = np.delete(np.arange(batch.size), list(batch.faults))
    present, first, counts = np.unique(positions[rows], return_index=True, return_counts=True)
    return zip((texts[position] for position in present), counts.tolist(), rows[first].tolist(), strict=True)


def _require_header(cells: list[str], layout: Layout) -> None:
    """Whole numbers may well name classes, and `decide` weighs those for itself."""
    if not (all(map(str.isdigit, cells)) or are_numbered([without_point_zero(cell) for cell in cells])):
        evidence = header_as_row(cells, Place(layout.file, layout.header_line))
        raise BayescostError(evidence.message, evidence.place, "name the columns with --header")
