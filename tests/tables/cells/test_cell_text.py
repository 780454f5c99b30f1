import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from in_process import batches, cells, output, run

from bayescost_cli import api
from bayescost_cli.core.texts import text_key
from bayescost_cli.tables.cells.typed import cell_texts
from bayescost_cli.tables.io.frame import Frame
from bayescost_cli.tables.io.options import ReadOptions

from support import parse_csv

TIMES = pd.to_datetime(["2026-03-01", "2026-03-01 12:30:00.25", None], format="ISO8601")
COLUMNS = {
    "day": pd.to_datetime(["2026-03-01", "2026-03-02", None]),
    "time": TIMES,
    "zoned": TIMES.tz_localize("Asia/Kolkata"),
    "utc": TIMES.tz_localize("UTC"),
    "date": [datetime.date(2026, 3, 1), datetime.date(1999, 12, 31), None],
    "clock": [datetime.time(0), datetime.time(9, 5, 1), None],
    "month": pd.PeriodIndex(["2026-03", "1969-12", None], freq="M"),
    "quarter": pd.PeriodIndex(["2026Q1", "2026Q4", None], freq="Q"),
    "band": pd.arrays.IntervalArray.from_tuples([(0, 1.5), (1.5, 3), None]),
    "days": pd.to_timedelta(["3D", "-1D", None]),
    "span": pd.to_timedelta(["90min", "-2s", None]),
    "tier": [1, -20, None],
    "id": [12345678901.0, 2.0**53, None],
    "large": [12345678901.5, 1e300, None],
    "price": [Decimal("1.50"), Decimal("250.10"), None],
    "flag": [True, False, None],
    "kind": pd.Categorical([7.0, 12345678901.0, None]),
}
NOT_IN_WORKBOOKS = ["zoned", "utc", "days", "span", "price"]
# pandas changes their values, and older versions those of decimals too.
NOT_IN_JSON = ["zoned", "month", "quarter", "band", "days", "span", "large", "price"]


def as_compared(batch):
    rows = [[text_key(cell) for cell in row] for row in cells(batch)]
    return dict(zip(batch.layout.columns, zip(*rows, strict=True), strict=True))


@pytest.mark.parametrize("format", ["parquet", "xlsx", "jsonl", "frame"])
def test_a_frame_reads_as_its_csv_in_every_format(work, format):
    frame = pd.DataFrame({"row": "x"} | COLUMNS)
    frame = frame.drop(columns={"xlsx": NOT_IN_WORKBOOKS, "jsonl": NOT_IN_JSON}.get(format, []))
    path = work.folder / f"in.{format}"
    match format:
        case "parquet":
            frame.to_parquet(path)
        case "xlsx":
            frame.to_excel(path, index=False, engine="openpyxl")
        case "jsonl":
            frame.to_json(path, orient="records", lines=True, date_format="iso")
    [batch] = (
        [block() for block in Frame(frame, ReadOptions()).blocks()] if format == "frame" else batches(path)
    )
    frame.to_csv(work.folder / "in.csv", index=False)
    assert as_compared(batch) == as_compared(*batches(work.folder / "in.csv"))


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        (pa.array(TIMES), ["2026-03-01", "2026-03-01 12:30:00.250", ""]),
        (pa.array([500, 1], pa.timestamp("ns")), [f"1970-01-01 00:00:00.000000{n:03}" for n in (500, 1)]),
        (pa.array([0], pa.timestamp("s", "-05:00")), ["1969-12-31 19:00:00-05:00"]),
        (pa.array([1e19, -1e16, 0.5, np.nan, np.inf]), ["1" + "0" * 19, "-1" + "0" * 16, "0.5", "", "inf"]),
        (pa.array([1e10, 0.1], pa.float32()), ["10000000000", "0.1"]),
        (pa.array(pd.cut([1, 7], [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
    ],
)
def test_the_text_of_a_typed_cell(values, texts):
    assert cell_texts(values).to_pylist() == texts


def test_different_cells_stay_apart():
    texts = ["01", "1", "250.10", "250.1", "2026-03-01", "2026-03-01 00:00:00.1", "2026-03-01 00:00:00Z"]
    assert len(set(map(text_key, texts))) == len(texts)


def test_an_output_keeps_one_width_for_times_and_spells_periods_and_ids(work):
    frame = pd.DataFrame({"sick": 0.5} | {name: COLUMNS[name] for name in ("time", "month", "id")})
    content = frame.astype({"time": "datetime64[ms]"}).to_parquet()
    [first, *_] = parse_csv(output(work, content, "--prob sick=sick", "in.parquet"))
    assert list(first.values())[1:4] == ["2026-03-01 00:00:00.000", "2026-03", "12345678901"]


def test_periods_are_read_where_pandas_is_not_loaded(work):
    pd.DataFrame({"well": 0.5, "sick": 0.5, "month": COLUMNS["month"]}).to_parquet(work.folder / "in.parquet")
    run(work, "decide in.parquet -q -o out.csv")
    assert work.run("decide in.parquet -c costs.yaml").out == work.read("out.csv")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_lone_surrogates_in_json_are_written_as_their_escapes(work, suffix):
    work.write("in.jsonl", json.dumps({"well": 0.5, "sick": 0.5, "k\udc00": "a\ud800", "o": {"\ud800": 1}}))
    run(work, f"decide in.jsonl --by o -q -o out.{suffix} --report r.html")
    [batch] = batches(work.folder / f"out.{suffix}")
    assert cells(batch)[0][2] == "a\\ud800"


def test_lone_surrogates_in_a_frame():
    names = pd.Index(["a", "b", "k", "o", "\udc00"], dtype=object)
    frame = pd.DataFrame([[0.5, 0.5, "a\ud800", {"\ud800": 1}, 0]], columns=names, dtype=object)
    report = api.report(frame, {"classes": ["a", "b"], "costs": "zero-one"}, by=["k", "o"])
    assert list(report["groups"]) == ['a\\ud800 / {"\\ud800":1}']
