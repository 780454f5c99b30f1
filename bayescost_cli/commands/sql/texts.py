"""Text in SQL: a cell's `text_key`, and the number that it stands for."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Value, literal, one_if
from bayescost_cli.commands.sql.nodes import (Sql, any_of, joined, all_of, as_double, as_text, binary, call, case, first_known, holds, is_among, is_known, left_trimmed, opposite, part_of, replaced, right_trimmed, text_of)
from bayescost_cli.commands.sql.stages import MOST_BRANCHES, MOST_NESTING, Keys, Stages
from bayescost_cli.commands.sql.times import time_key
from bayescost_cli.core.texts import loose_key, text_key, yes_or_no
from bayescost_cli.tables.cells.typed import cell_text

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE = re.compile("0|-?[1-9][0-9]*")
_DIGITS = "0123456789"
_LARGEST_BIGINT = 9e18


def by_texts(
    stages: Stages, columns: Sequence[str], values: Mapping[tuple[str, ...], float], otherwise: float
) -> Value:
    """`values` is by the `text_key` of each column."""
    listed = {keys: _written(value) for keys, value in values.items() if _written(value) != _written(otherwise)}
    if not listed:
        return literal(otherwise)
    cells = [_key(stages, column, {keys[at] for keys in values}) for at, column in enumerate(columns)]
    is_test = len(cells) == 1 and otherwise == 0 and set(listed.values()) == {_written(1)}
    if is_test and len(listed) <= MOST_BRANCHES:
        return one_if(is_among(cells[0], *(key for [key] in listed)))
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
    numbers = {key: float(value) for key in sorted(named) if not isinstance(value := loose_key(key), str)}
    has_times = any(map(_DATE.match, named))
    has_answers = bool(numbers) or any(yes_or_no(key) is not None for key in named)
    text = engine.text(cell, has_times, has_answers)
    key = _with_small_letters(stages, stages.folded(text), "".join(named))
    if numbers:
        key = _number_key(stages, cell, key, numbers)
    if has_times:
        key = time_key(stages, key, named)
    if "" in named and engine.has_nan:
        is_float = stages.store(case((engine.has_type(cell, *engine.doubles, *engine.singles), 1)), "typed")
        key = stages.store(case((all_of(is_known(is_float), is_among(key, "nan")), text_of("")), otherwise=key), "key")
    return key


def _number_key(stages: Stages, cell: Sql, text: Sql, named: Mapping[str, float]) -> Sql:
    """Spell a typed number as `decide` does, where an engine may write 7 as 7.000 or 7.0E0."""
    engine = stages.engine

    def if_typed(*types: str) -> Sql:
        return stages.store(case((engine.has_type(cell, *types), as_double(engine.text(cell, may_be_answer=True)))), "x")

    number = if_typed(*engine.doubles, *engine.singles, *engine.decimals)
    is_small = binary(exp.LT, call(exp.Abs, number), _LARGEST_BIGINT)
    whole = exp.Cast(this=case((is_small, number)), to=exp.DataType.build("bigint"))
    bare = stages.store(right_trimmed(right_trimmed(text, "0"), "."), "text")
    spelt = case(
        (all_of(holds(text, "e"), binary(exp.EQ, whole, number)), as_text(whole)),
        (all_of(is_known(number), holds(text, "."), exp.Not(this=holds(text, "e"))), bare),
        (_is_whole_with_point(text, bare), bare),
        otherwise=text,
    )
    others = {key: value for key, value in named.items() if math.isfinite(value) and not _WHOLE.fullmatch(key)}
    usual: dict[Keys, str] = {(value,): key for key, value in others.items() if text_key(cell_text(value)) == key}
    # A decimal has no spelling of its own, so it also matches 250.10 or 07.
    unusual: dict[Keys, str] = {(value,): key for key, value in others.items() if text_key(cell_text(value)) not in named}
    found = [stages.look_up([number], usual)] if usual else []
    if unusual:
        found.append(stages.look_up([if_typed(*engine.decimals)], unusual))
    return stages.store(first_known(*found, spelt) if found else spelt, "key")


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
