import gzip
import json
import resource

import pandas as pd
import pyarrow.parquet as pq
import pytest
from in_process import run

from bayescost_cli.core.errors import BayescostError

from support import parse_csv


def put(work, files):
    for name, content in files.items():
        path = work.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def part(id):
    return f"id,well,sick\n{id},0.5,0.5\n"


def rows_of(work, flags=""):
    run(work, f"decide in -q -o out.csv {flags}")
    return parse_csv(work.read("out.csv"))


def test_table_files_in_name_order_and_nothing_else(work):
    tables = {
        "in/b.csv.gz": gzip.compress(part("b").encode()),
        "in/a.csv": part("a"),
        "in/c/d.csv": part("d"),
    }
    others = ["in/_old.csv", "in/.a.csv.crc", "in/_temporary/0/e.csv", "in/README.md", "in/a.csv.bak"]
    empty = {"in/0.csv": "", "in/1.parquet": "", "in/2.csv.gz": gzip.compress(b"")}
    put(work, tables | dict.fromkeys(others, part("no")) | empty)
    assert [row["id"] for row in rows_of(work)] == ["a", "b", "d"]


def test_parts_without_a_suffix(work):
    put(work, {"in/000000_0": part("a"), "in/000001_0": part("b"), "in/_SUCCESS": "x"})
    assert [row["id"] for row in rows_of(work)] == ["a", "b"]


def test_partitions_are_columns_for_flags_and_formulas(work):
    put(
        work,
        {
            "in/_fee=1.5/city=K%C3%B6ln%2FS%3Dx/a.csv": "id;well;sick\na;0,5;0,5\n",
            "in/_fee=20/city=__HIVE_DEFAULT_PARTITION__/a.jsonl": '{"sick":0.5,"well":0.5,"id":"b"}\n',
        },
    )
    costs = "costs: {well: {wait: 0, treat: _fee}, sick: {wait: 10, treat: 0}}\n"
    run(work, "decide in -q -o out.jsonl --keep id,city", costs)
    assert [list(json.loads(line).values()) for line in work.read("out.jsonl").splitlines()] == [
        ["a", "Köln/S=x", "treat", 0.75],
        ["b", None, "wait", 5],
    ]


def test_a_part_of_json_lacks_the_keys_that_are_null_in_all_its_rows(work):
    put(work, {"in/0.json": '{"p":0.5}\n', "in/1.json": '{"who":{"id":7},"p":0.5}\n'})
    assert [row["who.id"] for row in rows_of(work, "--prob sick=p --keep who.id")] == ["", "7"]


def test_a_file_s_own_column_wins_over_its_folder(work):
    put(work, {"in/ID=x/a.csv": part("a")})
    assert [list(row.items())[:2] for row in rows_of(work)] == [[("id", "a"), ("well", "0.5")]]
    assert "ID" not in rows_of(work)[0]


def test_partitioned_parquet_with_a_nested_field_goes_back_to_pandas(work):
    frame = pd.DataFrame({"out": [{"p": 0.01}, {"p": 0.9}], "ward": pd.array([3, 12], "Int64")})
    frame.to_parquet(work.folder / "in", partition_cols=["ward"])
    run(work, "decide in --prob sick=out.p -q -o out.parquet")
    assert pq.read_schema(work.folder / "out.parquet").names == ["out", "ward", "decision", "expected_cost"]
    back = pd.read_parquet(work.folder / "out.parquet")
    assert back[["ward", "decision"]].to_numpy().tolist() == [["12", "treat"], ["3", "wait"]]


def test_labels_in_a_folder(work):
    put(work, {"in/a.csv": part("a"), "late/y=sick/0.csv": "id\na\n", "late/y=well/0.csv": "id\nb\n"})
    run(work, "report in --labels late --id id --label y -o r.json")
    assert json.loads(work.read("r.json"))["labels"]["matched"] == 1
    with pytest.raises(BayescostError, match="lies in the input folder late"):
        run(work, "report in --labels late --id id --label y -o late/r.json")


@pytest.mark.parametrize(
    ("files", "read", "words"),
    [
        (["in/_delta_log/0.json", "in/d=1/a.csv"], "in", "Delta Lake"),
        (["in/_delta_log/0.json", "in/d=1/a.csv"], "in/d=1", "Delta Lake"),
        (["in/metadata/v1.metadata.json", "in/data/a.csv"], "in/data", "Iceberg"),
        (["in/t/.hoodie/x", "in/t/a.csv"], "in", "Hudi"),
        (["in/_SUCCESS"], "in", "holds no table file"),
        (["in/a.csv", "in/b.orc"], "in", "b.orc"),
        (["in/d=1/a.csv", "in/e.csv"], "in", 'lacks "d"'),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(work, files, read, words):
    put(work, dict.fromkeys(files, part("a")))
    with pytest.raises(BayescostError, match=words):
        run(work, f"decide {read} -o out.csv")


def test_a_link_in_a_circle(work):
    put(work, {"in/a.csv": part("a")})
    (work.folder / "in/again").symlink_to(".")
    with pytest.raises(BayescostError, match="a folder that holds it"):
        rows_of(work)


@pytest.mark.parametrize("flags", ["-o in/a.csv", "-o in/new.csv", "-o out --report in/r.json", "-o b.csv"])
def test_no_output_may_become_or_replace_a_part(work, flags):
    put(work, {"in/a.csv": part("a"), "b.csv": part("b")})
    (work.folder / "in/b.csv").symlink_to("../b.csv")
    with pytest.raises(BayescostError, match=r"lies in the input folder|would destroy the input in/b"):
        run(work, f"decide in {flags}")
    assert [path.read_text() for path in sorted((work.folder / "in").iterdir())] == [part("a"), part("b")]


def test_an_output_that_the_folder_hides_is_fine(work):
    put(work, {"in/a.csv": part("a")})
    for _ in range(2):
        run(work, "decide in -q -o in/_out.csv")
    assert len(parse_csv(work.read("in/_out.csv"))) == 1


def test_more_parts_than_descriptors(work):
    parquet = pd.DataFrame({"id": ["p"], "well": 0.5, "sick": 0.5}).to_parquet()
    put(
        work,
        {f"in/{n}.{kind}": data for n in range(150) for kind, data in [("csv", part(n)), ("pq", parquet)]},
    )
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        assert len(rows_of(work)) == 300
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_text_file_is_a_table_if_it_has_the_tables_header(work):
    put(work, {"in/a.csv": part(1), "in/a.csv.bak": part(1), "in/b.txt": part(2), "in/README": "Scores\n"})
    assert [row["id"] for row in rows_of(work)] == ["1", "2"]
