"""The query on PostgreSQL and on Spark."""

import pyarrow.parquet as pq
import pytest
from commands.sql.contract import Contract, column_definitions


class Postgres:
    def __init__(self, link):
        self.link = link

    def add_schema(self, schema):
        self.link.execute(f"CREATE SCHEMA {schema}")

    def load(self, table, rows):
        self.link.execute(f"CREATE TABLE {table} ({column_definitions(rows)})")
        with self.link.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows.to_pylist():
                copy.write_row(list(row.values()))

    def run(self, query):
        return self.link.execute(query).fetchall()


class Spark:
    def __init__(self, session, folder):
        self.session = session
        self.folder = folder

    def add_schema(self, schema):
        self.session.sql(f"CREATE SCHEMA {schema}")

    def load(self, table, rows):
        # From a file, so that Spark compiles the query as it would on a cluster.
        path = self.folder / "spark.parquet"
        pq.write_table(rows, path)
        kind = "VIEW" if "." in table else "TEMPORARY VIEW"
        self.session.sql(f"CREATE OR REPLACE {kind} {table} AS SELECT * FROM parquet.`{path}`")

    def run(self, query):
        return self.session.sql(query).collect()


class TestPostgres(Contract):
    dialect = "postgres"

    @pytest.fixture
    def engine(self, postgres):
        with postgres.transaction(force_rollback=True):
            yield Postgres(postgres)


class TestSpark(Contract):
    dialect = "spark"

    @pytest.fixture
    def engine(self, spark, tmp_path):
        return Spark(spark, tmp_path)
