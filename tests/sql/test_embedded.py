"""The engines that need no server."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
from sql.contract import Contract, column_definitions


class Sqlite:
    def __init__(self, database):
        self.database = database

    def add_schema(self, schema):
        self.run(f"ATTACH ':memory:' AS {schema}")

    def load(self, table, rows):
        self.run(f"CREATE TABLE {table} ({column_definitions(rows)})")
        # SQLite has no booleans, so an import keeps them as words.
        cells = [
            [str(c).lower() if isinstance(c, bool) else c for c in row.values()] for row in rows.to_pylist()
        ]
        self.database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * rows.num_columns)})", cells)

    def run(self, query):
        return self.database.execute(query).fetchall()


class DuckDb:
    def __init__(self, database):
        self.database = database

    def add_schema(self, schema):
        self.run(f"CREATE SCHEMA {schema}")

    def load(self, table, rows):
        self.database.register("arrow_rows", rows)
        self.run(f"CREATE TABLE {table} AS SELECT * FROM arrow_rows")

    def run(self, query):
        return self.database.execute(query).fetchall()


class TestSqlite(Contract):
    dialect = "sqlite"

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
