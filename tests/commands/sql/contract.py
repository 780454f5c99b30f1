"""What must hold on every engine. A subclass names its dialect and supplies the `engine` fixture."""

import csv
import io
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands.sql.cases import CASES, EXTREMES, SEVEN_TO_THREE, Case, crossed
from sqlglot import exp

from bayescost_cli.cli.app import run_app

TYPES = {
    "double": "DOUBLE PRECISION",
    "int64": "BIGINT",
    "string": "TEXT",
    "bool": "BOOLEAN",
    "float": "REAL",
    "date32[day]": "DATE",
    "decimal128(38, 9)": "DECIMAL(38, 9)",
    "timestamp[us]": "TIMESTAMP(6)",
    "timestamp[us, tz=UTC]": "TIMESTAMPTZ(6)",
    "timestamp[us, tz=Europe/Paris]": "TIMESTAMPTZ(6)",
}
NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def type_of(kind, dialect):
    name = exp.DataType.build(TYPES[str(kind)], "postgres").sql(dialect)
    return name.partition("(")[0] if dialect == "bigquery" else name


def as_texts(rows):
    """Each row's cells, as texts that an engine can cast to their types."""

    singles = (
        (field.name, pa.string() if field.type == pa.float32() else field.type) for field in rows.schema
    )

    def text(cell):
        if isinstance(cell, Decimal):
            return f"{cell:f}"
        if isinstance(cell, float):
            return NOT_FINITE.get(repr(cell), repr(cell))
        return None if cell is None else str(cell)

    return [[text(cell) for cell in row.values()] for row in rows.cast(pa.schema(singles)).to_pylist()]


def quoted(name, dialect):
    return exp.to_identifier(name, quoted=True).sql(dialect)


def column_definitions(rows):
    return ", ".join(f"{quoted(field.name, 'postgres')} {TYPES[str(field.type)]}" for field in rows.schema)


def command(name, case, folder, output, *arguments):
    """In this process, as the cases are many."""
    (folder / "costs.yaml").write_text(case.costs, encoding="utf-8")
    flags = ["-c", f"{folder}/costs.yaml", *case.flags, *arguments, "-o", f"{folder}/{output}"]
    if case.model:
        (folder / "model.json").write_text(json.dumps(case.model))
        flags += ["--model", f"{folder}/model.json"]
    assert run_app([name, *flags]) == 0
    return folder / output


def query(case, rows, folder, dialect, table):
    columns = io.StringIO()
    csv.writer(columns, lineterminator="").writerow(rows.column_names)
    flags = "--table", table, "--columns", columns.getvalue(), "--dialect", dialect
    return command("sql", case, folder, "query.sql", *flags).read_text(encoding="utf-8")


def decided(case, rows, folder):
    pq.write_table(rows, folder / "rows.parquet")
    flags = f"{folder}/rows.parquet", "--on-bad", "blank", "--quiet"
    result = pq.read_table(command("decide", case, folder, "decided.parquet", *flags))
    return [(row["decision"] or None, row["expected_cost"]) for row in result.to_pylist()]


def is_same(found, expected):
    if None in (found[1], expected[1]):
        return found == expected
    return found[0] == expected[0] and found[1] == pytest.approx(expected[1], rel=1e-11, abs=1e-280)


class Contract:
    """An engine has `add_schema(name)`, `load(table, rows)` and `run(query)`. Names are in its own SQL."""

    dialect: str

    def as_held(self, rows):
        return rows

    def outcomes(self, engine, case, folder):
        """For each row: its cells, the query's answer and that of `decide`."""
        rows = self.as_held(case.rows).add_column(0, "row_id", [range(len(case.rows))])
        engine.load("scores", rows)
        found = sorted(engine.run(query(case, rows, folder, self.dialect, "scores")), key=lambda row: row[0])
        assert {len(row) for row in found} == {rows.num_columns + 2}
        return list(
            zip(
                rows.to_pylist(), [tuple(row[-2:]) for row in found], decided(case, rows, folder), strict=True
            )
        )

    @pytest.mark.parametrize("name", CASES)
    def test_the_query_agrees_with_decide(self, engine, name, tmp_path):
        outcomes = self.outcomes(engine, CASES[name], tmp_path)
        wrong = [outcome for outcome in outcomes if not is_same(*outcome[1:])]
        assert not wrong, f"(row, query, decide): {wrong[:5]}"
        assert any(decision for _, (decision, _), _ in outcomes)

    def test_extreme_numbers_raise_nothing_and_are_right_or_null(self, engine, tmp_path):
        outcomes = self.outcomes(engine, EXTREMES, tmp_path)
        if self.dialect == "postgres":  # where a number this near to zero counts as 0
            outcomes = [outcome for outcome in outcomes if 5e-324 not in outcome[0].values()]
        answered = [outcome for outcome in outcomes if outcome[1] != (None, None)]
        wrong = [outcome for outcome in answered if not is_same(*outcome[1:])]
        assert not wrong, f"(row, query, decide): {wrong[:5]}"
        assert len(answered) > len(outcomes) / 2

    def test_a_table_in_a_schema_keeps_its_columns(self, engine, tmp_path):
        case = Case(SEVEN_TO_THREE, crossed(decision=["007"], ok__bad=[(0.5, 0.5)]), ("--prefix", "my "))
        engine.add_schema(quoted("select", self.dialect))
        engine.load(f"{quoted('select', self.dialect)}.bc_step1", case.rows)
        text = query(case, case.rows, tmp_path, self.dialect, "select.bc_step1")
        assert [tuple(row) for row in engine.run(text)] == [("007", 0.5, 0.5, "stop", 1.5)]
        outer = f"SELECT {quoted('my decision', self.dialect)} FROM ({text}) AS decided"
        assert [tuple(row) for row in engine.run(outer)] == [("stop",)]

    def test_a_column_that_the_table_lacks_is_an_error(self, engine, tmp_path):
        case = Case(SEVEN_TO_THREE, crossed(ok__bad=[(0.5, 0.5)], typo=[1]))
        engine.load("scores", case.rows.drop_columns("typo"))
        text = query(case, case.rows, tmp_path, self.dialect, "scores")
        with pytest.raises(Exception, match="typo"):
            engine.run(text)
