"""Text in SQL: a cell's `text_key`, and the number that it stands for."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Value, literal, one_if
from bayescost_cli.commands.sql.nodes import (
    Sql,
    all_of,
    any_of,
    as_double,
    as_text,
    binary,
    call,
    case,
    first_known,
    holds,
    is_among,
    is_known,
    joined,
    left_trimmed,
    opposite,
    part_of,
    replaced,
    right_trimmed,
    text_of,
)
from bayescost_cli.commands.sql.stages import MOST_BRANCHES, MOST_NESTING, Keys, Stages
from bayescost_cli.commands.sql.times import time_key
from bayescost_cli.core.texts import aliases_of, loose_key, yes_or_no
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.typed import cell_texts

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE = re.compile("0|-?[1-9][0-9]*")
_DIGITS = "0123456789"
_LARGEST_BIGINT = 9e18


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
        return one_if(is_among(cells[0], *(str(key) for [key] in listed)))
    # The numbers travel as text: as literals they would meet as DECIMALs, and be rounded.
    found = first_known(stages.look_up(cells, listed), text_of(_written(otherwise)))
    sizes = [abs(number) or 1 for number in (*values.values(), otherwise) if not math.isnan(number)]
    number = as_double(exp.Nullif(this=found, expression=text_of(_written(math.nan))))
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
        key = time_key(stages, key, named)
    if "" in named and engine.has_nan:
        is_float = stages.store(case((engine.has_type(cell, *engine.floats), 1)), "typed")
        key = stages.store(
            case((all_of(is_known(is_float), is_among(key, "nan")), text_of("")), otherwise=key), "key"
        )
    return key


def _number_key(stages: Stages, cell: Sql, text: Sql, named: Collection[str]) -> Sql:
    """Spell a typed number as `decide` does, where an engine may write 7 as 7.000 or 7.0E0."""
    engine = stages.engine
    is_typed = engine.has_type(cell, *engine.floats, *engine.decimals)
    number = stages.store(case((is_typed, as_double(engine.text(cell, may_be_answer=True)))), "x")
    is_small = binary(exp.LT, call(exp.Abs, number), _LARGEST_BIGINT)
    whole = exp.Cast(this=case((is_small, number)), to=exp.DataType.build("bigint"))
    bare = stages.store(right_trimmed(right_trimmed(text, "0"), "."), "text")
    key = case(
        (all_of(holds(text, "e"), binary(exp.EQ, whole, number)), as_text(whole)),
        (all_of(is_known(number), holds(text, "."), opposite(holds(text, "e"))), bare),
        (_is_whole_with_point(text, bare), bare),
        otherwise=text,
    )
    if fractions := _as_floats([name for name in named if not _WHOLE.fullmatch(name)]):
        key = first_known(stages.look_up([number], fractions), key)
    key = stages.store(key, "key")
    usual = aliases_of(named)
    scaled: dict[Keys, str] = {
        (bare,): name for bare, name in aliases_of(named, are_decimals=True).items() if bare not in usual
    }
    if scaled:
        is_decimal = stages.store(case((engine.has_type(cell, *engine.decimals), 1)), "typed")
        key = stages.store(
            first_known(case((is_known(is_decimal), stages.look_up([key], scaled))), key), "key"
        )
    return key


def _as_floats(names: Collection[str]) -> dict[Keys, str]:
    """Map floats to those of the names that are their keys: 0.5 is one, and 0.50 is not."""
    numbers = {name: float(value) for name in sorted(names) if not isinstance(value := loose_key(name), str)}
    texts = cell_texts(arrow.from_numpy(np.array(list(numbers.values()), np.float64))).to_pylist()
    return {(numbers[name],): name for name, text in zip(numbers, texts, strict=True) if name == text}


def _is_whole_with_point(text: Sql, bare: Sql) -> Sql:
    """Tell 7.0 from 07.0, 7.00 and v7.0. `bare` is the text without its last zeros and point."""
    first_digit = part_of(left_trimmed(bare, "-"), 1, 1)
    return all_of(
        binary(exp.EQ, text, joined(bare, ".0")),
        is_among(right_trimmed(bare, _DIGITS), "", "-"),
        exp.Paren(this=any_of(is_among(bare, "0"), opposite(is_among(first_digit, "", "0")))),
    )


def _with_small_letters(stages: Stages, text: Sql, named: str) -> Sql:
    """LOWER knows only ASCII in SQLite, and in some Postgres locales."""
    letters = sorted(filter(_has_capital, set(named)))
    for count, letter in enumerate(letters, 1):
        text = replaced(text, letter.upper(), letter)
        if count % MOST_NESTING == 0 or count == len(letters):
            text = stages.store(text, "text")
    return text


def _has_capital(letter: str) -> bool:
    return len(letter.upper()) == 1 and letter.upper() != letter and not letter.upper().isascii()
