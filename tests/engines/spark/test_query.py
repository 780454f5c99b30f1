"""The query on Spark."""

import pyarrow.parquet as pq
import pytest
from commands.sql.contract import Contract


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


class TestSpark(Contract):
    dialect = "spark"

    @pytest.fixture
    def engine(self, spark, tmp_path):
        return Spark(spark, tmp_path)
