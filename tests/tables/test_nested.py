import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import output, piped, refusal, run

from bayescost_cli import api

from support import parse_csv

COSTS = 'costs: {well: {wait: 0, treat: col("bill.net.eur")}, sick: {wait: 10, treat: 0}}\n'
ROWS = [
    {"who": {"id": 7, "ward": "a"}, "out": {"p": [0.5, 0.5], "y": "sick"}, "bill": {"net.eur": 4}},
    {"who": None, "out": {"p": [0.75, 0.25], "y": "well"}, "bill": {"net.eur": 8}},
]


def saved(suffix, rows=ROWS):
    if suffix == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows)
    buffer = pa.BufferOutputStream()
    pq.write_table(rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), buffer)
    return buffer.getvalue().to_pybytes()


@pytest.fixture(params=["jsonl", "parquet"])
def suffix(request):
    return request.param


def test_flags_formulas_and_keep_take_paths(work, suffix):
    written = output(work, saved(suffix), "--prob-vector out.p --keep who.id", f"in.{suffix}", COSTS)
    assert written == "who.id,decision,expected_cost\n7,treat,2\n,wait,2.5\n"


def test_a_field_that_is_read_is_not_written(work, suffix):
    written = output(work, saved(suffix), "--prob-vector OUT.P", f"in.{suffix}", COSTS)
    assert list(parse_csv(written)[0]) == ["who", "out", "bill", "decision", "expected_cost"]


def test_labels_and_groups_by_path_over_two_formats(work):
    work.write("a.jsonl", saved("jsonl"))
    work.write("b.parquet", saved("parquet", [dict(reversed(row.items())) for row in ROWS]))
    run(work, "report a.jsonl b.parquet --prob-vector out.p --label out.y --by who.ward -o r.json", COSTS)
    report = json.loads(work.read("r.json"))
    assert (report["rows"], report["realized"]["total"], len(report["groups"])) == (4, 0, 2)


def test_a_column_of_that_very_name_wins(work, suffix):
    rows = [{"out": {"p": 0.9}, "out.p": 0.001}]
    written = output(work, saved(suffix, rows), "--prob sick=out.p --keep out.p", f"in.{suffix}")
    assert parse_csv(written)[0]["out.p"] == "0.001"


def test_a_mistyped_path_lists_the_fields_there(work, suffix):
    message = refusal(work, saved(suffix), "--prob-vector out.q", f"in.{suffix}", COSTS)
    assert 'no column "out.q"' in message
    assert '"out.p"' in message


def test_a_row_without_the_field_is_bad_by_its_path(work, suffix):
    rows = [{"out": {"p": 0.5}}, {"out": None}]
    assert '2, column "out.p"' in refusal(work, saved(suffix, rows), "--prob sick=out.p", f"in.{suffix}")


def test_a_parquet_map_by_pattern_and_a_kept_field_s_type(work):
    kind = pa.map_(pa.string(), pa.float32())
    work.write(
        "in.parquet", saved("parquet", pa.table({"p": pa.array([{"sick": 0.75, "well": 0.25}], kind)}))
    )
    run(work, "decide in.parquet --prob-pattern p.{} --keep p.sick -q -o out.parquet")
    assert pq.read_table(work.folder / "out.parquet")["p.sick"].equals(pa.chunked_array([[0.75]], "float32"))


def test_paths_on_a_pipe(work):
    with piped(saved("jsonl").encode()) as path:
        run(work, f"decide {path} --input-format jsonl --prob-vector out.p -q -o out.csv", COSTS)
    assert [row["decision"] for row in parse_csv(work.read("out.csv"))] == ["treat", "wait"]


def test_a_frame_s_dicts_and_named_index(work):
    work.write("costs.yaml", COSTS)
    frame = pd.DataFrame(ROWS, pd.Index(["x", "y"], name="bed"))
    decided = api.decide(frame, work.folder / "costs.yaml", prob_vector="out.p")
    assert list(decided) == ["who", "out", "bill", "decision", "expected_cost"]
    assert list(decided["decision"]) == ["treat", "wait"]
    assert list(api.report(frame, work.folder / "costs.yaml", prob_vector="out.p", by="bed")["groups"]) == [
        "x",
        "y",
    ]
