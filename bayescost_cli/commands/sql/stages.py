"""A query as a chain of stages, each adding columns, so that no value is written or computed twice."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

from sqlglot import ErrorLevel, exp

from bayescost_cli.commands.sql.engines import Engine
from bayescost_cli.commands.sql.nodes import Sql
from bayescost_cli.core.errors import BayescostError, UsageError, quoted

MOST_COLUMNS = 1600  # as in a Postgres table
MOST_NESTING = 4  # of one expression; SQLite's parser has a small stack

_TABLE_PART = re.compile(r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*')


class Stages:
    def __init__(self, table: str, columns: Sequence[str], engine: Engine) -> None:
        self.engine = engine
        self._table = _table_parts(table)
        self._columns = columns
        self._prefix = _unused_prefix([*columns, *self._table])
        self._stages: list[list[Sql]] = []
        self._stage_of: dict[str, int] = {}
        self._stored: dict[Sql, Sql] = {}
        self._stems = Counter[str]()

    def cell(self, name: str) -> Sql:
        """Return a column of the table, for a value that uses no stored one.

        It is qualified because SQLite would take an unknown "name" for a text.
        """
        return exp.column(exp.to_identifier(name, quoted=True), f"{self._prefix}in")

    def store(self, value: Sql, stem: str) -> Sql:
        """Compute a value in the earliest stage that can, and return its column."""
        if value not in self._stored:
            if len(self._columns) + len(self._stored) >= MOST_COLUMNS:
                message = f"the query would need more columns than the limit of {MOST_COLUMNS:,}"
                raise BayescostError(message, hint="use decide, or list fewer --columns")
            inputs = (column.name for column in value.find_all(exp.Column) if not column.table)
            stage = max((self._stage_of[name] + 1 for name in inputs), default=0)
            self._stems[stem] += 1
            name = f"{self._prefix}{stem}{self._stems[stem]}"
            if stage == len(self._stages):
                self._stages.append([])
            self._stages[stage].append(exp.Alias(this=value, alias=exp.to_identifier(name)))
            self._stage_of[name] = stage
            self._stored[value] = exp.column(name)
        return self._stored[value]

    def select(self, added: dict[str, Sql]) -> str:
        """Write the query that gives the table's columns and these."""
        catalog, schema, table = [None, None, *self._table][-3:]
        source = exp.table_(table, schema, catalog, quoted=True, alias=f"{self._prefix}in")
        carried, steps = [self.cell(column) for column in self._columns], []
        for number, values in enumerate(self._stages, 1):
            step = self.engine.fence(exp.Select(expressions=[*carried, *values]).from_(source, copy=False))
            step_name = exp.to_identifier(f"{self._prefix}step{number}")
            steps.append(exp.CTE(this=step, alias=exp.TableAlias(this=step_name)))
            source, carried = exp.table_(step_name), [exp.Star()]
        outputs: list[Sql] = [exp.column(column, quoted=True) for column in self._columns]
        outputs += [exp.alias_(value, name, quoted=True) for name, value in added.items()]
        select = exp.Select(expressions=outputs, with_=exp.With(expressions=steps)).from_(source, copy=False)
        dialect = self.engine.dialect
        text = select.sql(dialect, pretty=True, max_text_width=110, unsupported_level=ErrorLevel.RAISE)
        if self.engine.expands_variables and "${" in text:
            message = f'a name or text holds "${{", which {dialect} would replace with a variable'
            raise BayescostError(message, hint="rename it")
        return text


def _table_parts(table: str) -> list[str]:
    parts = _TABLE_PART.findall(table)
    if not 1 <= len(parts) <= 3 or ".".join(parts) != table:
        hint = (
            'write table, schema.table or catalog.schema.table, with "quotes" around a part that holds a dot'
        )
        raise UsageError(f"{quoted(table)} is not a table's name", hint=hint)
    return [part[1:-1].replace(2 * part[0], part[0]) if part[0] in '"`' else part for part in parts]


def _unused_prefix(names: Sequence[str]) -> str:
    prefixes = (f"bc{number or ''}_" for number in count())
    return next(prefix for prefix in prefixes if not any(name.lower().startswith(prefix) for name in names))
