"""Text in SQL: a cell as formulas compare it, and the number that it stands for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from bayescost_cli.names import without_point_zero
from bayescost_cli.sql.arithmetic import Value, literal, one_if
from bayescost_cli.sql.nodes import Sql, as_double, as_text, binary, call, case
from bayescost_cli.sql.stages import MOST_NESTING, Stages

_OTHER_SPACES = "\t\n\r\u00a0"


def trimmed(stages: Stages, column: str) -> Sql:
    """A cell's text without outer spaces, and empty for NULL."""
    cell = exp.Coalesce(this=as_text(stages.cell(column)), expressions=[exp.Literal.string("")])
    spaces: Sql = exp.Literal.string(" ")
    for space in _OTHER_SPACES:
        character = exp.Anonymous(this=stages.engine.character, expressions=[exp.Literal.number(ord(space))])
        spaces = exp.DPipe(this=spaces, expression=character)
    return exp.Trim(this=cell, expression=spaces)


def by_text(stages: Stages, column: str, values: Mapping[str, float], otherwise: float) -> Value:
    """`values` is by `text_key`."""
    spelt = {text: value for key, value in values.items() for text in _spellings(key)}
    return chosen(_folded(stages, column, spelt), spelt, otherwise)


def chosen(text: Sql, values: Mapping[str, float], otherwise: float) -> Value:
    texts = defaultdict[float | None, list[str]](list)
    for key, value in values.items():
        texts[None if math.isnan(value) else value].append(key)
    texts.pop(None if math.isnan(otherwise) else otherwise, None)
    if not texts:
        return literal(otherwise)
    if list(texts) == [1] and otherwise == 0:
        return one_if(_is_among(text, texts[1]))
    results = [literal(math.nan if value is None else value) for value in (*texts, otherwise)]
    tests = (_is_among(text, keys) for keys in texts.values())
    doubles = [as_double(result.sql) for result in results]  # or they would meet as DECIMALs, and be rounded
    choice = case(*zip(tests, doubles, strict=False), otherwise=doubles[-1])
    return Value(choice, max(result.most for result in results), min(result.least for result in results))


def _spellings(key: str) -> tuple[str, ...]:
    return (key, f"{key}.0") if without_point_zero(f"{key}.0") == key else (key,)


def _is_among(text: Sql, keys: Sequence[str]) -> Sql:
    literals = list(map(exp.Literal.string, keys))
    return binary(exp.EQ, text, literals[0]) if len(keys) == 1 else exp.In(this=text, expressions=literals)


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
