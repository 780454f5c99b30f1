"""The engines that need no server."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa
import pytest
from commands.sql.contract import Contract, column_definitions


class Sqlite:
    def __init__(self, database):
        self.database = database

    def add_schema(self, schema):
        self.run(f"ATTACH ':memory:' AS {schema}")

    def load(self, table, rows):
        self.run(f"CREATE TABLE {table} ({column_definitions(rows)})")
        cells = [list(row.values()) for row in rows.to_pylist()]
        self.database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * rows.num_columns)})", cells)

    def run(self, query):
        return self.database.execute(query).fetchall()


class DuckDb:
    def __init__(self, database):
        self.database = database

    def add_schema(self, schema):
        self.database.execute(f"CREATE SCHEMA {schema}")

    def load(self, table, rows):
        self.database.register("arrow_rows", rows)
        self.database.execute(f"CREATE TABLE {table} AS SELECT * FROM arrow_rows")

    def run(self, query):
        return [tuple(row.values()) for row in pa.table(self.database.sql(query)).to_pylist()]


class TestSqlite(Contract):
    dialect = "sqlite"

    def as_held(self, rows):
        """SQLite has only text, whole numbers and doubles, so an import keeps the others as written."""
        is_native = pa.types.is_float64, pa.types.is_int64
        kinds = (
            field.type if any(test(field.type) for test in is_native) else pa.string()
            for field in rows.schema
        )
        return rows.cast(pa.schema(zip(rows.column_names, kinds, strict=True)))

    @pytest.fixture
    def engine(self):
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
            yield Sqlite(database)


class TestDuckDb(Contract):
    dialect = "duckdb"

    @pytest.fixture
    def engine(self):
        with duckdb.connect() as database:
            yield DuckDb(database)
