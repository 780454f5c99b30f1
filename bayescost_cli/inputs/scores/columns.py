"""Finding each class's score column by name, never by position."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from bayescost_cli.core.errors import BayescostError, UsageError, choices, listed, quoted, shell_word
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import NO, YES, yes_or_no
from bayescost_cli.inputs.output_columns import COST_OF
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.tables.header import Header

SCORE_WORD = re.compile(r"(?<![a-z])(p|pred|prob[a-z]*|scores?|logits?|logp[a-z]*|posterior)(?![a-z])")


class NoScoresError(BayescostError):
    """No flag names the score columns, and none were found."""


@frozen
class ScoreColumns:
    by_class: dict[int, int]  # one entry for a lone column, none for a vector
    vector: int | None = None
    classes: int | None = None  # the column that names the classes of the vector's scores
    strays: tuple[str, ...] = ()  # columns that fit the pattern, but no class

    @property
    def positions(self) -> list[int]:
        return [*self.by_class.values(), *(at for at in (self.vector, self.classes) if at is not None)]


def find_score_columns(
    header: Header, classes: Sequence[str], options: ScoreOptions, taken: Collection[int]
) -> ScoreColumns:
    """`taken` are the columns that the job reads for other purposes."""
    if options.prob_vector is not None:
        named = None if options.prob_classes is None else header.find(options.prob_classes, "--prob-classes")
        return ScoreColumns({}, header.find(options.prob_vector, "--prob-vector"), named)
    if options.prob:
        found = ScoreColumns(_named_columns(header, classes, options))
    else:
        classes = _as_spelled(header, classes, options.prob_pattern)
        pattern = options.prob_pattern or _only_pattern(header, classes, taken)
        by_class = _pattern_columns(header, classes, pattern)
        found = ScoreColumns(by_class, strays=_strays(header, pattern, {*by_class.values(), *taken}))
    if len(set(found.positions)) < len(found.positions):
        raise UsageError("two classes would get their score from the same column", hint="check --prob")
    if len(found.positions) == 1 and options.kind.is_likelihood:
        raise UsageError("one likelihood does not imply the other", hint="name a column for each class")
    return found


def is_named_as_score_of(name: str, column: str) -> bool:
    """The class and a word such as `prob`, and nothing else: `p_not_fraud` is no score of `fraud`."""
    before, found, after = column.lower().rpartition(name.lower())
    return bool(found and SCORE_WORD.fullmatch((before + after).strip(" _.()[]")))


def sibling_column(header: Header, classes: Sequence[str], scores: ScoreColumns) -> int | None:
    """The column that is named for the other class as a lone score is for its own."""
    if len(scores.by_class) != 1:
        return None
    ((owner, column),) = scores.by_class.items()
    patterns = _patterns_around(classes[owner], header.columns[column])
    names = (pattern.replace("{}", classes[1 - owner]) for pattern in patterns)
    return next((at for name in names for at in header.positions(name)), None)


def _named_columns(header: Header, classes: Sequence[str], options: ScoreOptions) -> dict[int, int]:
    names, columns = Vocabulary(classes, "classes"), dict[int, str]()
    for name, column in options.prob.items():
        index = names.code(name)
        if index < 0:
            message = f"--prob names {quoted(name)}, which is not a class with a score"
            raise UsageError(message, hint="write --prob CLASS=COLUMN; " + choices(name, classes, "classes"))
        if index in columns:
            raise UsageError(f"--prob names the class {quoted(classes[index])} twice")
        columns[index] = column
    if 2 < len(classes) != len(columns):
        missing = listed(name for index, name in enumerate(classes) if index not in columns)
        raise UsageError(f"--prob gives no column for {missing}", hint="repeat it for every class")
    return {index: header.find(columns[index], "--prob") for index in sorted(columns)}


def _as_spelled(header: Header, classes: Sequence[str], pattern: str | None) -> Sequence[str]:
    """Classes that mean yes and no, in the words of the score columns: `p_True` is the score of `1`."""
    answers = [yes_or_no(name) for name in classes]
    if len(classes) != 2 or set(answers) != {False, True}:
        return classes

    def patterns(names: Sequence[str]) -> list[str]:
        if pattern:
            return [pattern] if any(header.has(pattern.replace("{}", name)) for name in names) else []
        around = (each for column in header.columns for each in _patterns_around(names[0], column))
        return [each for each in around if header.has(each.replace("{}", names[1]))]

    if patterns(classes):
        return classes
    for words in zip(NO[:3], YES, strict=False):  # a mere letter would match too much
        names = [words[bool(answer)] for answer in answers]
        # Any other pair, such as sex_0 and sex_1, is more likely a feature.
        if any(each in (pattern, "{}") or SCORE_WORD.search(each.lower()) for each in patterns(names)):
            return names
    return classes


def _pattern_columns(header: Header, classes: Sequence[str], pattern: str) -> dict[int, int]:
    names = {index: pattern.replace("{}", name) for index, name in enumerate(classes)}
    if len(classes) == 2:  # the pattern says whose a lone column is
        names = {index: name for index, name in names.items() if header.has(name)} or names
    return {index: header.find(name, f"the class {quoted(classes[index])}") for index, name in names.items()}


def _patterns_around(name: str, column: str) -> Iterator[str]:
    column = column.strip()
    for found in re.finditer(f"(?=({re.escape(name.strip())}))", column, re.IGNORECASE):
        before, after = column[: found.start(1)], column[found.end(1) :]
        # The class 1 is no part of x11.
        splits_a_number = (before[-1:] + name[0]).isdigit() and before
        if not (splits_a_number or ((name[-1] + after[:1]).isdigit() and after) or "{}" in column):
            yield f"{before}{{}}{after}"


def _only_pattern(header: Header, classes: Sequence[str], taken: Collection[int]) -> str:
    fitting: dict[tuple[int, ...], str] = {}
    for pattern in ["{}", *(p for column in header.columns for p in _patterns_around(classes[0], column))]:
        is_own_output = pattern.endswith(COST_OF + "{}")
        if not is_own_output and all(header.has(pattern.replace("{}", name)) for name in classes):
            columns = tuple(header.select(pattern.replace("{}", name))[0] for name in classes)
            serves_otherwise = pattern != "{}" and set(columns) <= set(taken)  # as cost_ok and cost_fraud
            if len(set(columns)) == len(classes) and not serves_otherwise:
                fitting.setdefault(columns, pattern)
    patterns = list(fitting.values())
    if not patterns:
        raise _no_scores(header, classes, taken)
    if len(patterns) > 1:
        example = next((each for each in patterns if SCORE_WORD.search(each.lower())), patterns[0])
        hint = f"choose the probabilities, as in --prob-pattern {shell_word(example)}"
        raise BayescostError(f"several sets of columns could be the scores: {listed(patterns)}", hint=hint)
    return patterns[0]


def _no_scores(header: Header, classes: Sequence[str], taken: Collection[int]) -> BayescostError:
    message = f"found no score columns for the classes {listed(classes)} among {listed(header.columns)}"
    example = f"{classes[-1]}=COLUMN"
    if len(classes) == 2:
        free = [column for position, column in enumerate(header.columns) if position not in taken]
        likely = [pair for pair in product(classes, free) if is_named_as_score_of(*pair)]
        example = "=".join(likely[0]) if len(likely) == 1 else example
    flag = f"--prob {shell_word(example)}" + ("" if len(classes) == 2 else " for each class")
    hint = f"pass {flag}, --prob-pattern 'p_{{}}', --prob-vector COLUMN or --model"
    return NoScoresError(message, hint=hint)


def _strays(header: Header, pattern: str, known: Collection[int]) -> tuple[str, ...]:
    before, after = pattern.lower().split("{}")
    if len(before + after) < 2:  # too little to tell a score from any other column
        return ()
    others = (column for position, column in enumerate(header.columns) if position not in known)
    return tuple(name for name in others if name.lower().startswith(before) and name.lower().endswith(after))
