"""Text in SQL: a cell as formulas compare it, and the number that it stands for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Value, literal, one_if
from bayescost_cli.commands.sql.nodes import Sql, all_of, as_double, as_text, binary, call, case
from bayescost_cli.commands.sql.stages import MOST_NESTING, Stages
from bayescost_cli.core.texts import text_key

_OTHER_SPACES = "\t\n\r\u00a0"


def trimmed(stages: Stages, column: str) -> Sql:
    """A cell's text without outer spaces, and empty for NULL."""
    cell = exp.Coalesce(this=as_text(stages.cell(column)), expressions=[exp.Literal.string("")])
    spaces: Sql = exp.Literal.string(" ")
    for space in _OTHER_SPACES:
        character = exp.Anonymous(this=stages.engine.character, expressions=[exp.Literal.number(ord(space))])
        spaces = exp.DPipe(this=spaces, expression=character)
    return exp.Trim(this=cell, expression=spaces)


def by_texts(
    stages: Stages, columns: Sequence[str], values: Mapping[tuple[str, ...], float], otherwise: float
) -> Value:
    """`values` is by the `text_key` of each column."""
    # The last column's keys are listed together wherever the others and the value agree.
    branches = defaultdict[tuple[tuple[str, ...], float | None], list[str]](list)
    for keys, value in values.items():
        if _known(value) != _known(otherwise):
            branches[keys[:-1], _known(value)].append(keys[-1])
    if not branches:
        return literal(otherwise)
    texts = [_folded(stages, column, (keys[at] for keys in values)) for at, column in enumerate(columns)]
    tests = [
        all_of(*map(_is_among, texts, [*([key] for key in firsts), lasts]))
        for (firsts, _), lasts in branches.items()
    ]
    if list(branches) == [((), 1)] and otherwise == 0:
        return one_if(tests[0])
    results = [*(literal(math.nan if value is None else value) for _, value in branches), literal(otherwise)]
    doubles = [as_double(result.sql) for result in results]  # or they would meet as DECIMALs, and be rounded
    choice = case(*zip(tests, doubles, strict=False), otherwise=doubles[-1])
    return Value(choice, max(result.most for result in results), min(result.least for result in results))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


def _spellings(key: str) -> list[str]:
    """The texts that engines make of a cell with this key."""
    usual = key, f"{key}.0", f"{key} 00:00:00", f"{key}t00:00:00", key.replace(" ", "t")
    return [text for text in dict.fromkeys(usual) if text_key(text) == key]


def _is_among(text: Sql, keys: Sequence[str]) -> Sql:
    literals = [exp.Literal.string(spelling) for key in keys for spelling in _spellings(key)]
    return (
        binary(exp.EQ, text, literals[0]) if len(literals) == 1 else exp.In(this=text, expressions=literals)
    )


def _folded(stages: Stages, column: str, texts: Iterable[str]) -> Sql:
    folded = stages.store(call(exp.Lower, trimmed(stages, column)), "text")
    # LOWER knows only ASCII in SQLite, and in some Postgres locales.
    letters = sorted(filter(_has_capital, set("".join(texts))))
    for count, letter in enumerate(letters, 1):
        capital, small = exp.Literal.string(letter.upper()), exp.Literal.string(letter)
        folded = exp.Replace(this=folded, expression=capital, replacement=small)
        if count % MOST_NESTING == 0 or count == len(letters):
            folded = stages.store(folded, "text")
    return folded


def _has_capital(letter: str) -> bool:
    return len(letter.upper()) == 1 and letter.upper() != letter and not letter.upper().isascii()
