"""Text in SQL: a cell's `text_key`, and the number that it stands for."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import literal, one_if
from bayescost_cli.commands.sql.nodes import Sql, Value, node, sql
from bayescost_cli.commands.sql.stages import MOST_BRANCHES, MOST_NESTING, Keys, Stages
from bayescost_cli.commands.sql.times import TimeText
from bayescost_cli.core.texts import aliases_of, loose_key, yes_or_no
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.typed import cell_texts

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE = re.compile("0|-?[1-9][0-9]*")

# An engine may write a typed 7 as 7.0E0 or 7.000, and the text 7.0 is 7 too, unlike 07.0, 7.00 and v7.0.
# x is the number if it is typed, and bare is the text without its last zeros and point.
_WITHOUT_PADDING = """CASE
    WHEN STRPOS(t, 'e') > 0 AND whole = x THEN CAST(whole AS TEXT)
    WHEN x IS NOT NULL AND STRPOS(t, '.') > 0 AND STRPOS(t, 'e') <= 0 THEN bare
    WHEN t = bare || '.0' AND RTRIM(bare, '0123456789') IN ('', '-')
        AND (bare = '0' OR SUBSTRING(LTRIM(bare, '-'), 1, 1) NOT IN ('', '0')) THEN bare
    ELSE t END"""


def by_texts(
    stages: Stages, columns: Sequence[str], values: Mapping[tuple[str, ...], float], otherwise: float
) -> Value:
    """`values` is by the `text_key` of each column."""
    listed: dict[Keys, str] = {
        keys: _written(value) for keys, value in values.items() if _written(value) != _written(otherwise)
    }
    if not listed:
        return literal(otherwise)
    cells = [_key(stages, column, {keys[at] for keys in values}) for at, column in enumerate(columns)]
    is_test = len(cells) == 1 and otherwise == 0 and set(listed.values()) == {_written(1)}
    if is_test and len(listed) <= MOST_BRANCHES:
        names = [node(key) for [key] in listed]
        return one_if(exp.In(this=cells[0], expressions=names) if names[1:] else cells[0].eq(names[0]))
    # The numbers travel as text: as literals they would meet as DECIMALs, and be rounded.
    found = stages.look_up(cells, listed)
    number = sql("CAST(NULLIF(COALESCE(a, b), 'nan') AS DOUBLE)", a=found, b=_written(otherwise))
    sizes = [abs(number) or 1 for number in (*values.values(), otherwise) if not math.isnan(number)]
    return Value(number, literal(max(sizes)).most, min(sizes))


def _written(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _key(stages: Stages, column: str, named: Collection[str]) -> Sql:
    """Store a cell's `text_key`, leaving out each step that could not make it one of those `named`."""
    engine, cell = stages.engine, stages.cell(column)
    has_numbers = any(not isinstance(loose_key(key), str) for key in named)
    has_times = any(map(_DATE.match, named))
    has_answers = has_numbers or any(yes_or_no(key) is not None for key in named)
    text = engine.text(cell, has_times, has_answers)
    key = _with_small_letters(stages, stages.folded(text), "".join(named))
    if has_numbers:
        key = _number_key(stages, cell, key, named)
    if has_times:
        key = TimeText(stages, key).key(named)
    if "" in named and engine.has_nan:
        template = "CASE WHEN is_float IS NOT NULL AND t = 'nan' THEN '' ELSE t END"
        key = stages.compute("key", template, is_float=_is_of_type(stages, cell, engine.floats), t=key)
    return key


def _is_of_type(stages: Stages, cell: Sql, names: Sequence[str]) -> Sql:
    """Store 1 or NULL, since only the first stage can see the cell."""
    return stages.compute("typed", "CASE WHEN ok THEN 1.0 END", ok=stages.engine.has_type(cell, *names))


def _number_key(stages: Stages, cell: Sql, text: Sql, named: Collection[str]) -> Sql:
    """Spell a typed number as `decide` does."""
    engine = stages.engine
    is_typed = engine.has_type(cell, *engine.floats, *engine.decimals)
    written = engine.text(cell, may_be_answer=True)
    number = stages.compute("x", "CASE WHEN ok THEN CAST(t AS DOUBLE) END", ok=is_typed, t=written)
    whole = sql("CAST(CASE WHEN ABS(x) < 9e18 THEN x END AS BIGINT)", x=number)
    bare = stages.compute("text", "RTRIM(RTRIM(t, '0'), '.')", t=text)
    key = sql(_WITHOUT_PADDING, t=text, x=number, whole=whole, bare=bare)
    if fractions := _as_floats([name for name in named if not _WHOLE.fullmatch(name)]):
        key = sql("COALESCE(a, b)", a=stages.look_up([number], fractions), b=key)
    key = stages.store(key, "key")
    usual = aliases_of(named)
    scaled: dict[Keys, str] = {
        (bare,): name for bare, name in aliases_of(named, are_decimals=True).items() if bare not in usual
    }
    if scaled:
        parts = {"a": _is_of_type(stages, cell, engine.decimals), "b": stages.look_up([key], scaled)}
        key = stages.compute("key", "COALESCE(CASE WHEN a IS NOT NULL THEN b END, t)", t=key, **parts)
    return key


def _as_floats(names: Collection[str]) -> dict[Keys, str]:
    """Map floats to those of the names that are their keys: 0.5 is one, and 0.50 is not."""
    numbers = {name: float(value) for name in sorted(names) if not isinstance(value := loose_key(name), str)}
    texts = cell_texts(arrow.from_numpy(np.array(list(numbers.values()), np.float64))).to_pylist()
    return {(numbers[name],): name for name, text in zip(numbers, texts, strict=True) if name == text}


def _with_small_letters(stages: Stages, text: Sql, named: str) -> Sql:
    """LOWER knows only ASCII in SQLite, and in some Postgres locales."""
    letters = sorted(filter(_has_capital, set(named)))
    for count, letter in enumerate(letters, 1):
        text = sql("REPLACE(t, a, b)", t=text, a=letter.upper(), b=letter)
        if count % MOST_NESTING == 0 or count == len(letters):
            text = stages.store(text, "text")
    return text


def _has_capital(letter: str) -> bool:
    return len(letter.upper()) == 1 and letter.upper() != letter and not letter.upper().isascii()
