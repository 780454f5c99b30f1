"""However a table is walked, the rows, the bad rows and the warnings are the same."""

import pytest

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.bad_rows import BadRows
from bayescost_cli.inputs.doubts.features import Unknown
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.scan import Scan
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import Files

WALKS = {
    "loop": lambda scan: [read(rows) for rows in scan],
    "map": lambda scan: list(scan.map(read)),
    "steps": lambda scan: list(scan.map_in_steps(read, tuple, list)),
}


def read(rows):
    values = rows.numbers(0)
    rows.require(values % 40 != 0, 0, "welcome")
    rows.show(Unknown("n"), values > 10)
    return values.tolist()


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("n,name\n" + "".join(f"{n},x\n" for n in range(1, 101)))
    with Files([str(path)], ReadOptions()).open(lambda names: None) as opened:
        yield opened


@pytest.mark.parametrize("most_rows", [7, 1000])
@pytest.mark.parametrize("walk", WALKS)
def test_results_come_in_order_and_warnings_at_the_end(table, walk, most_rows):
    listener = Listener()
    batches = WALKS[walk](Scan(table, listener, bad_rows=BadRows(OnBad.SKIP, table), most_rows=most_rows))
    assert [value for batch in batches for value in batch] == list(range(1, 101))
    bad, watched = listener.warnings
    assert bad.startswith("2 bad rows left out")
    assert "line 41" in bad
    assert watched.startswith("in 88 of 98 rows")


@pytest.mark.parametrize("walk", WALKS)
def test_the_first_bad_row_stops_it(table, walk):
    with pytest.raises(BayescostError) as raised:
        WALKS[walk](Scan(table, bad_rows=BadRows(OnBad.STOP, table), most_rows=7))
    assert raised.value.place.line == 41


@pytest.mark.parametrize("walk", WALKS)
def test_without_bad_rows_it_only_looks(table, walk):
    listener = Listener()
    assert sum(map(len, WALKS[walk](Scan(table, listener)))) == 100
    assert listener.warnings == []
