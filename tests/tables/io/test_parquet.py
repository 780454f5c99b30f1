import datetime
import json
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import batches, decided, output, refusal, run

from bayescost_cli.core.errors import BayescostError

from support import parse_csv

DAY = datetime.date(2024, 2, 29)
# Each with a value, and that value's text.
TYPES = {
    "small": (pa.int8(), -3, "-3"),
    "huge": (pa.uint64(), 2**64 - 1, "18446744073709551615"),
    "single": (pa.float32(), 0.1, "0.1"),
    "money": (pa.decimal128(9, 2), Decimal("1.50"), "1.50"),
    "flag": (pa.bool_(), True, "true"),
    "category": (pa.dictionary(pa.int32(), pa.string()), "007", "007"),
    "long": (pa.large_string(), 'a,"b"', 'a,"b"'),
    "view": (pa.string_view(), "x", "x"),
    "bytes": (pa.binary(), b"\xff\x00", "ff00"),
    "uuid": (pa.uuid(), bytes(16), "00000000-0000-0000-0000-000000000000"),
    "day": (pa.date32(), DAY, "2024-02-29"),
    "moment": (pa.timestamp("ms", "UTC"), 1500, "1970-01-01 00:00:01.500Z"),
    "span": (pa.duration("ms"), 5, "5ms"),
    "list": (pa.list_(pa.float32()), [0.1, None], "[0.1,null]"),
    "map": (pa.map_(pa.string(), pa.int8()), [("a", 1)], '[["a",1]]'),
    "struct": (pa.struct({"on": pa.list_(pa.date32())}), {"on": [DAY]}, '{"on":["2024-02-29"]}'),
    "nothing": (pa.null(), None, ""),
}
TYPED = pa.table(
    {"well": [0.9, None, 0.2], "sick": [0.1, None, 0.8]}
    | {name: pa.array([value, value, None], kind) for name, (kind, value, _) in TYPES.items()}
)


def parquet(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(table), sink, **options)
    return sink.getvalue().to_pybytes()


def test_types_are_kept_through_to_parquet(work):
    original = pq.read_table(work.write("in.parquet", parquet(TYPED)))
    run(work, "decide in.parquet -q -o out.parquet --on-bad skip --rejects bad.parquet")
    for name, rows in {"out.parquet": [0, 2], "bad.parquet": [1]}.items():
        written = pq.read_table(work.folder / name).select(original.column_names)
        assert written.schema == original.schema
        assert written.to_pylist() == [original.to_pylist()[row] for row in rows]


def test_every_type_has_a_text(work):
    first, last = parse_csv(output(work, parquet(TYPED), "--on-bad skip", "in.parquet"))
    assert {name: first[name] for name in TYPES} == {name: text for name, (_, _, text) in TYPES.items()}
    assert {last[name] for name in TYPES} == {""}


def test_every_type_has_a_json_value(work):
    written = output(work, parquet(TYPED), "--on-bad skip --output-format jsonl", "in.parquet")
    first, last = map(json.loads, written.splitlines())
    assert [first[name] for name in ("money", "flag", "category", "long")] == [1.5, True, "007", 'a,"b"']
    assert (first["list"], first["struct"]) == ([0.1, None], {"on": ["2024-02-29"]})
    assert {last[name] for name in TYPES} == {None}


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64(), pa.decimal128(5, 3), pa.string()])
def test_a_tie_falls_as_in_the_csv(work, kind):
    costs = "miss_cost: {well: 1, sick: 9}"
    scores = pa.array(["0.9", "0.1"]).cast(kind)
    columns, vector = (
        {"well": scores[:1], "sick": scores[1:]},
        {"p": pa.ListArray.from_arrays([0, 2], scores)},
    )
    assert decided(work, parquet(columns), "", "in.parquet", costs) == [("well", 0.9)]
    assert decided(work, parquet(vector), "--prob-vector p", "in.parquet", costs) == [("well", 0.9)]


def test_spark_vectors(work):
    dense = {"type": 1, "size": None, "indices": None, "values": [0.6, 0.4]}
    sparse = {"type": 0, "size": 2, "indices": [1], "values": [1.0]}
    found = decided(work, parquet({"p": [dense, sparse]}), "--prob-vector p", "in.parquet")
    assert found == [("treat", 1.6), ("treat", 1)]


def test_sparks_end_of_time_does_not_overflow(work):
    table = {"until": [datetime.datetime(9999, 12, 31)], "well": [1], "sick": [0]}
    content = parquet(table, use_deprecated_int96_timestamps=True)
    assert "\n9999-12-31 00:00:00" in output(work, content, name="in.parquet")


def test_a_frames_index_comes_back(work):
    frame = pd.DataFrame({"well": [0.9], "sick": [0.1]}, pd.Index(["ann"], name="patient"))
    frame.to_parquet(work.folder / "in.parquet")
    run(work, "decide in.parquet -q -o out.parquet")
    assert pd.read_parquet(work.folder / "out.parquet").loc["ann", "decision"] == "wait"


def test_rows_are_counted_across_row_groups(work):
    content = parquet({"well": [1.0] * 99 + [None], "sick": [0.0] * 100}, row_group_size=7)
    assert refusal(work, content, name="in.parquet").startswith('in.parquet, row 100, column "well"')


def test_inputs_whose_types_differ_cannot_share_a_parquet_file(work):
    work.write("a.parquet", parquet({"id": [1], "well": [1], "sick": [0]}))
    work.write("b.parquet", parquet({"id": ["x"], "well": [1], "sick": [0]}))
    with pytest.raises(BayescostError, match=r'b\.parquet: the column "id" is string here, but int64'):
        run(work, "decide a.parquet b.parquet -o out.parquet")


def test_a_truncated_file(work):
    assert "not a whole Parquet file" in refusal(work, parquet(TYPED)[:-20], name="in.parquet")


def test_a_named_range_index_is_a_column_and_an_index_again(work):
    index = pd.RangeIndex(1001, 1007, 2, name="bed")
    pd.DataFrame({"well": [0.9, None, 0.2], "sick": 0.1}, index).to_parquet(work.folder / "in.parquet")
    flags = "decide in.parquet --normalize --on-bad skip -q"
    run(work, f"{flags} --keep bed -o out.csv")
    assert [row["bed"] for row in parse_csv(work.read("out.csv"))] == ["1001", "1005"]
    run(work, f"{flags} -o out.parquet")
    back = pd.read_parquet(work.folder / "out.parquet").index
    assert (back.name, list(back)) == ("bed", [1001, 1005])


@pytest.mark.parametrize("names", [[0, 1], [0.5, 1.5], pd.MultiIndex.from_tuples([("p", 0), ("p", 1)])])
def test_pandas_reads_back_columns_that_were_not_named_by_text(work, names):
    pd.DataFrame([[0.2, 0.8]], columns=names).to_parquet(work.folder / "in.parquet")
    name = pq.read_schema(work.folder / "in.parquet").names[1]
    run(work, f'decide in.parquet --prob "sick={name}" -q -o out.parquet')
    assert list(pd.read_parquet(work.folder / "out.parquet")["decision"]) == ["treat"]


def test_int96_timestamps_stay_so(work):
    end = datetime.datetime(9999, 12, 31, 1, 2, 3, 4)
    table = pa.table({"o": [{"a": 1, "b": 2}], "well": [0.9], "sick": [0.1], "at": [end], "all": [[end]]})
    pq.write_table(
        table, work.folder / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    run(work, "decide in.parquet -q -o out.parquet")
    file = pq.ParquetFile(work.folder / "out.parquet", coerce_int96_timestamp_unit="us")
    assert [column.physical_type for column in file.schema][4:6] == ["INT96", "INT96"]
    assert file.read()["at"].to_pylist() == [end]
    assert not file.schema_arrow.field("at").metadata


@pytest.mark.parametrize("short_rows", [0, 3000])
@pytest.mark.parametrize("storage", ["dictionary", "delta", "category", "list"])
def test_batches_follow_the_decoded_size(work, storage, short_rows):
    notes = pa.DictionaryArray.from_arrays([0] * short_rows + [1] * 500, ["", "x" * 70_000])
    if storage != "category":
        notes = notes.dictionary_decode()
    if storage == "list":
        notes = pa.ListArray.from_arrays(range(len(notes) + 1), notes)
    delta = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"} if storage == "delta" else {}
    pq.write_table(pa.table({"note": notes}), work.folder / "in.parquet", **delta)
    sizes = [batch.text(0).nbytes for batch in batches(work.folder / "in.parquet")]
    assert sum(sizes) > 500 * 70_000
    assert max(sizes) < 16 << 20
