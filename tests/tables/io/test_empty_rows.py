"""A row without a value, as pandas writes a NaN prediction, is counted and can be kept in its place."""

import json

import pytest
from in_process import batches, cells, output

from bayescost_cli.tables.io import source

GAPPY = 'well,sick\r\n,\r\n1,0\r\n\r\n"",""\r\n,,,\r\n0,1\r\n,\r\n\r\n,\r\n'


@pytest.mark.parametrize("size", [1, 4, 11, 999])
def test_wherever_a_block_ends(work, monkeypatch, size):
    monkeypatch.setattr(source, "CHUNK_BYTES", size)
    plain = batches(work.write("in.csv", GAPPY))
    assert [row for batch in plain for row in cells(batch)] == [["1", "0"], ["0", "1"]]
    whole = batches(work.folder / "in.csv", with_empty_rows=True)
    lines = [
        (batch.line(row), batch.is_empty is not None and batch.is_empty[row])
        for batch in whole
        for row in range(batch.size)
    ]
    assert lines == [(2, True), (3, False), (5, True), (6, True), (7, False)]
    assert sum(batch.empty_rows for batch in plain) == sum(batch.empty_rows for batch in whole) == 5
    assert not any(batch.faults for batch in whole)


@pytest.mark.parametrize(
    ("on_bad", "decisions"), [("stop", ["wait", "treat"]), ("blank", ["", "wait", "", "", "treat"])]
)
def test_the_report_counts_them_and_blank_keeps_them(work, on_bad, decisions):
    lines = output(work, GAPPY, f"--on-bad {on_bad} --report r.json").splitlines()
    assert [line.split(",")[2] for line in lines[1:]] == decisions
    assert {line.count(",") for line in lines} == {3}
    report = json.loads(work.read("r.json"))
    assert (report["rows"], report["empty_rows"], report["bad_rows"]) == (2, 5, 0)
