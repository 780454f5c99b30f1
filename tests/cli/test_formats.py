"""Every format and codec, in and out, from files and pipes: none changes a row's result."""

import io
import json
import random

import pandas as pd
import pyarrow as pa
import pytest
from in_process import decided_file, output, piped, refusal, run

from bayescost_cli.core.errors import BayescostError, UsageError
from bayescost_cli.tables.io import source

from support import PATIENT_DECISIONS, PATIENTS, SICK_COSTS, decisions, parse_csv

KINDS = ["csv", "tsv", "jsonl", "parquet"]
CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}
FORMATS = [kind + codec for kind in KINDS for codec in ("", ".gz", ".bz2", ".zst")]
FRAME = pd.read_csv(io.StringIO(PATIENTS), dtype={"id": str})


def encode(frame, format):
    kind, _, codec = format.partition(".")
    buffer = io.BytesIO()
    {
        "csv": lambda: frame.to_csv(buffer, index=False),
        "tsv": lambda: frame.to_csv(buffer, index=False, sep="\t"),
        "jsonl": lambda: frame.to_json(buffer, orient="records", lines=True),
        "parquet": lambda: frame.to_parquet(buffer, index=False),
        "xlsx": lambda: frame.to_excel(buffer, index=False),
    }[kind]()
    return compress(buffer.getvalue(), codec) if codec else buffer.getvalue()


def compress(content, codec):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, CODECS[codec]) as stream:
        stream.write(content)
    return sink.getvalue().to_pybytes()


def decode(path):
    kind, _, codec = path.name.partition(".")[2].partition(".")
    buffer = io.BytesIO(pa.input_stream(path, CODECS.get(codec)).read())
    if kind == "jsonl":
        return [json.loads(line) for line in buffer]
    if kind == "parquet":
        return pd.read_parquet(buffer).to_dict("records")
    return parse_csv(buffer.getvalue().decode(), "\t" if kind == "tsv" else ",")


@pytest.mark.parametrize("format", [*FORMATS, "xlsx"])
def test_input_from_a_file_or_a_pipe(work, format):
    content = encode(FRAME, format)
    from_file = output(work, content, name=f"in.{format}")
    assert decisions(parse_csv(from_file)) == PATIENT_DECISIONS
    assert "\n001,0.9,0.1," in from_file
    with piped(content) as path:
        run(work, f"decide {path} --input-format {format} -q -o out")
    assert work.read("out") == from_file


@pytest.mark.parametrize("format", FORMATS)
def test_output(work, format):
    work.write("in.csv", PATIENTS)
    run(work, f"decide in.csv -q -o out.{format}")
    rows = decode(work.folder / f"out.{format}")
    assert (decisions(rows), rows[0]["id"]) == (PATIENT_DECISIONS, "001")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_an_input_without_rows(work, format, kind):
    work.write(f"in.{format}", encode(FRAME[:0], format))
    run(work, f"decide in.{format} -q -o out.{kind}")
    assert decode(work.folder / f"out.{kind}") == []


@pytest.mark.parametrize("format", [*KINDS, "xlsx", "csv.gz"])
def test_an_input_without_bytes(work, format):
    assert "the input is empty" in refusal(work, b"", name=f"in.{format}")


@pytest.mark.parametrize("codec", CODECS)
def test_archives_joined_end_to_end(work, codec):
    work.write(
        f"in.csv.{codec}", b"".join(compress(line.encode(), codec) for line in PATIENTS.splitlines(True))
    )
    assert decided_file(work, f"in.csv.{codec}") == PATIENT_DECISIONS


@pytest.mark.parametrize("lost", [1, 20])
@pytest.mark.parametrize("codec", CODECS)
def test_a_truncated_archive_is_never_a_short_table(work, codec, lost):
    content = encode(FRAME, f"csv.{codec}")[:-lost]
    assert "damaged or truncated" in refusal(work, content, "--on-bad skip", f"in.csv.{codec}")


@pytest.mark.parametrize("flags", ["-o out.xlsm", "-o out.zip", "--output-format xml", "in.xls"])
def test_other_formats_are_refused(work, flags):
    work.write("in.csv", PATIENTS)
    with pytest.raises(UsageError, match=r"not (be written|supported|a table format)"):
        run(work, f"decide in.csv {flags}")


def test_several_inputs_in_mixed_formats_orders_and_marks(work):
    work.write("a.csv", PATIENTS)
    work.write("b.csv", "Ward 3\nSick;ID;well\n0,1;001;0,9\n0,4;002;0,6\n0,8;003;0,2\n")
    work.write("c.parquet", encode(FRAME[["well", "sick", "id"]], "parquet"))
    work.write("d.jsonl.gz", encode(FRAME[["sick", "well", "id"]], "jsonl.gz"))
    work.write("e.csv", "id,well,sick\n")
    assert decided_file(work, "a.csv b.csv c.parquet d.jsonl.gz e.csv") == PATIENT_DECISIONS * 4
    assert [row["id"] for row in parse_csv(work.read("out"))] == ["001", "002", "003"] * 4


def test_an_input_with_other_columns_fails_before_any_output(work):
    work.write("other.csv", "name,well,sick\nx,1,0\n")
    message = work.refusal(PATIENTS, flags="other.csv")
    assert message.startswith("bayescost: other.csv")
    assert 'lacks "id" and adds "name"' in message


def test_a_bad_row_is_placed_in_its_own_input(work):
    work.write("a.csv", PATIENTS)
    work.write("b.csv", "sick,well,id\nx,1,004\n")
    with pytest.raises(BayescostError, match=r'b\.csv, line 2, column "sick"'):
        decided_file(work, "a.csv b.csv")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx"])
def test_bad_rows_are_blanked_and_written_out(work, format, kind):
    work.write(f"in.{format}", encode(FRAME.assign(sick=[0.1, -4, 0.8]), format))
    run(work, f"decide in.{format} -q --on-bad blank -o out.{kind} --rejects bad.{kind}")
    actions = [row["decision"] for row in decode(work.folder / f"out.{kind}")]
    assert actions[::2] == ["wait", "treat"]
    assert actions[1] == "" or pd.isna(actions[1])
    [bad] = decode(work.folder / f"bad.{kind}")
    line = 3 if format in ("csv", "xlsx") else 2
    assert (bad["id"], bad["file"], int(bad["line"])) == ("002", f"in.{format}", line)
    assert "not a probability" in bad["reason"]


def test_short_and_long_rows_lose_no_text(work):
    output(work, "id,well,sick\na,1\nb,1,0,x\nc,1,0\n", "--on-bad skip --rejects bad.csv")
    assert [(row["id"], row["sick"]) for row in decode(work.folder / "bad.csv")] == [("a", ""), ("b", "0,x")]


@pytest.mark.parametrize(
    "setting",
    ["", "limits: {treat: 20%}", "priors: {train: {well: 0.5, sick: 0.5}, deploy: estimate}"],
    ids=["plain", "limits", "estimated priors"],
)
def test_block_size_format_and_pipe_are_invisible(work, monkeypatch, setting):
    rng = random.Random(1)
    sick = [rng.choice([0.05, 0.3, 0.5, 0.9, -1]) for _ in range(150)]
    frame = pd.DataFrame({"id": [f"{row:03}" for row in range(150)], "sick": sick})
    flags, costs = "--prob sick=sick --on-bad blank --add margin --keep id", SICK_COSTS + setting
    expected = output(work, encode(frame, "csv"), flags, costs=costs)
    for format, size in [("csv", 31), ("csv.gz", 200), ("jsonl", 300), ("parquet", 99), ("xlsx", 99)]:
        monkeypatch.setattr(source, "CHUNK_BYTES", size)
        with piped(encode(frame, format)) as path:
            run(work, f"decide {path} --input-format {format} -q -o out {flags}", costs)
        assert work.read("out") == expected, format


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_deciding_never_imports_pandas(work, kind):
    """It would double the time of a small run."""
    frame = FRAME.assign(note=["a,b", None, 'é"'], seen=[[1], [], None], truth="sick", sick=[0.1, None, 0.8])
    work.write(f"in.{kind}", encode(frame, kind))
    work.write("costs.yaml", SICK_COSTS)
    flags = f"--label truth --by note --on-bad blank --rejects bad.{kind} --add margin,costs,realized"
    other = "jsonl" if kind == "parquet" else "parquet"
    result = work.shell(
        f"PYTHONPROFILEIMPORTTIME=1 bayescost decide in.{kind} -c costs.yaml {flags} -o out.{other}"
    )
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert (result.status, "pyarrow" in imported, "pandas" in imported) == (0, True, False)


@pytest.mark.parametrize(
    "text", ['{"sick":1}', ' { "sick": 1, "a": "b"}', '[{"sick":1}]', '{\n"sick":1}', "[\n{}]"]
)
def test_json_that_is_taken_for_csv_names_the_flag(work, text):
    assert "--input-format jsonl" in refusal(work, text, name="in")
