"""A query as a chain of stages, each adding columns, so that no value is written or computed twice."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from sqlglot import Dialect, ErrorLevel, exp

from bayescost_cli.commands.sql.engines import Engine
from bayescost_cli.commands.sql.nodes import Part, Sql, all_of, as_double, case, node, sql
from bayescost_cli.core.errors import BayescostError, UsageError, quoted

MOST_COLUMNS = 1600  # as in a Postgres table
MOST_NESTING = 4  # of one expression; SQLite's parser has a small stack
MOST_BRANCHES = 100  # a longer CASE is slow on every engine, and overflows Trino's stack

Keys = tuple[str | float, ...]

_TABLE_PART = re.compile(r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*')


@dataclass
class _Stage:
    values: list[Sql] = field(default_factory=list)
    joins: list[exp.Join] = field(default_factory=list)


class Stages:
    def __init__(self, table: str, columns: Sequence[str], engine: Engine) -> None:
        self.engine = engine
        self._table = _table_parts(table)
        self._columns = columns
        self._prefix = _unused_prefix([*columns, *self._table])
        self._stages: list[_Stage] = []
        self._lookups: dict[str, str] = {}  # the name of each, by its definition
        self._stage_of: dict[str, int] = {}
        self._stored: dict[Sql, Sql] = {}
        self._stems = Counter[str]()
        self.kept: tuple[Sql, Sql] | None = None  # which rows the query gives, and in what order

    def cell(self, name: str) -> Sql:
        """Return a column of the table, for a value that uses no stored one.

        It is qualified because SQLite would take an unknown "name" for a text.
        """
        return exp.column(exp.to_identifier(name, quoted=True), f"{self._prefix}in")

    def folded(self, text: Sql) -> Sql:
        """Store a text in lower case, without outer spaces, and empty for NULL."""
        spaces = exp.Var(this=self.engine.spaces_sql)
        return self.compute("text", "LOWER(TRIM(COALESCE(t, ''), spaces))", t=text, spaces=spaces)

    def compute(self, stem: str, template: str, /, **parts: Part) -> Sql:
        return self.store(sql(template, **parts), stem)

    def store(self, value: Sql, stem: str, join: exp.Join | None = None) -> Sql:
        """Compute a value in the earliest stage that can, and return its column."""
        if value not in self._stored:
            if len(self._columns) + len(self._stored) >= MOST_COLUMNS:
                message = f"the query would need more columns than the limit of {MOST_COLUMNS:,}"
                raise BayescostError(message, hint="use decide, or list fewer --columns")
            inputs = (column.name for column in (join or value).find_all(exp.Column) if not column.table)
            stage = max((self._stage_of[name] + 1 for name in inputs), default=0)
            self._stems[stem] += 1
            name = f"{self._prefix}{stem}{self._stems[stem]}"
            if stage == len(self._stages):
                self._stages.append(_Stage())
            self._stages[stage].values.append(exp.Alias(this=value, alias=exp.to_identifier(name)))
            if join:
                self._stages[stage].joins.append(join)
            self._stage_of[name] = stage
            self._stored[value] = exp.column(name)
        return self._stored[value]

    def look_up(self, columns: Sequence[Sql], texts: Mapping[Keys, str]) -> Sql:
        """Store the text under these stored columns' values, or NULL. Many texts are joined as a table."""
        if len(texts) <= MOST_BRANCHES or self.engine.table_sql is None:
            branches = ((_are(columns, keys), text) for keys, text in texts.items())
            return self.store(case(*branches), "found")
        *key_names, value_name = names = [f"{self._prefix}part{n}" for n in range(len(columns) + 1)]
        table = self._lookup_table(names, [(*keys, text) for keys, text in texts.items()])
        alias = "_".join([table, *(column.name for column in columns)])
        is_same = _are(columns, (exp.column(name, alias) for name in key_names))
        join = exp.Join(this=exp.table_(table, alias=alias), side="LEFT", on=is_same)
        return self.store(exp.column(value_name, alias), "found", join)

    def repeat(self, table: Sequence[Keys]) -> tuple[Sql, list[Sql]]:
        """Number the rows, and repeat each for every line of a table. Return the number and its columns."""
        # These engines insist on an order, and any will do.
        is_ordered = self.engine.dialect in ("spark", "databricks", "snowflake")
        order = exp.Order(expressions=[sql("0.0 + 0.0")]) if is_ordered else None
        row = self.store(exp.Window(this=exp.RowNumber(), order=order), "row")
        names = [f"{self._prefix}action{n}" for n in range(len(table[0]))]
        lines = self._lookup_table(names, table)
        self._stages.append(stage := _Stage(joins=[exp.Join(this=exp.table_(lines), kind="CROSS")]))
        for name, example in zip(names, table[0], strict=True):
            cell = exp.column(name, lines)
            stage.values.append(exp.alias_(cell if isinstance(example, str) else as_double(cell), name))
            self._stage_of[name] = len(self._stages) - 1
        return row, [exp.column(name) for name in names]

    def select(self, added: dict[str, Sql]) -> str:
        """Write the query that gives the table's columns and these."""
        catalog, schema, table = [None, None, *self._table][-3:]
        source = exp.table_(table, schema, catalog, quoted=True, alias=f"{self._prefix}in")
        carried, steps = [self.cell(column) for column in self._columns], []
        for number, stage in enumerate(self._stages, 1):
            if number > 1:
                carried = [exp.column(exp.Star(), source.name) if stage.joins else exp.Star()]
            step = exp.Select(expressions=[*carried, *stage.values], joins=stage.joins)
            step.from_(source, copy=False)
            source = exp.table_(f"{self._prefix}step{number}")
            fenced = self.engine.fence(step) if self.engine.fence else step
            steps.append(exp.CTE(this=fenced, alias=exp.TableAlias(this=source.this)))
        outputs: list[Sql] = [exp.column(column, quoted=True) for column in self._columns]
        outputs += [exp.alias_(value, name, quoted=True) for name, value in added.items()]
        select = exp.Select(expressions=outputs, with_=exp.With(expressions=steps)).from_(source, copy=False)
        if self.kept:
            select = select.where(self.kept[0], copy=False).order_by(self.kept[1], copy=False)
        text = select.sql(
            self.engine.dialect, pretty=True, max_text_width=110, unsupported_level=ErrorLevel.RAISE
        )
        tables = [name + definition for definition, name in self._lookups.items()]
        return "WITH " + ", ".join([*tables, text.removeprefix("WITH ")])

    def _lookup_table(self, columns: Sequence[str], rows: Sequence[Keys]) -> str:
        """Write a table out once, and return its name. As a tree, a long one would take sqlglot minutes."""
        assert self.engine.table_sql
        writer = Dialect.get_or_raise(self.engine.dialect).generator()
        lines = (",".join(writer.generate(node(cell), copy=False) for cell in row) for row in rows)
        types = ("STRING" if isinstance(cell, str) else "FLOAT64" for cell in rows[0])
        definition = self.engine.table_sql.format(
            columns=", ".join(columns),
            typed_columns=", ".join(map(" ".join, zip(columns, types, strict=True))),
            rows=",\n".join(f"({line})" for line in lines),
        )
        return self._lookups.setdefault(definition, f"{self._prefix}lookup{len(self._lookups) + 1}")


def _are(columns: Sequence[Sql], keys: Iterable[Part]) -> Sql:
    return all_of(*(sql("a = b", a=column, b=key) for column, key in zip(columns, keys, strict=True)))


def _table_parts(table: str) -> list[str]:
    parts = _TABLE_PART.findall(table)
    if not 1 <= len(parts) <= 3 or ".".join(parts) != table:
        hint = 'write table, schema.table or catalog.schema.table, with "quotes" around a part with a dot'
        raise UsageError(f"{quoted(table)} is not a table's name", hint=hint)
    return [part[1:-1].replace(2 * part[0], part[0]) if part[0] in '"`' else part for part in parts]


def _unused_prefix(names: Sequence[str]) -> str:
    prefixes = (f"bc{number or ''}_" for number in count())
    return next(prefix for prefix in prefixes if not any(name.lower().startswith(prefix) for name in names))
