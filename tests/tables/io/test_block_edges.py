"""Wherever a block ends, the cells and line numbers are those that Python's csv module finds."""

import csv
import io
import random

import pytest
from in_process import batches, cells, output, refusal

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables.io import source

PIECES = ["a", "0.5", " ", ",", ";", "\t", '"', '""', "\n", "\r\n", "\r", "é", "€", "😀", ""]


def random_cell(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 4)))


def spelled(rng, cell, delimiter):
    """A quote that does not start its cell may stand bare."""
    must_quote = cell.lstrip(" ").startswith('"') or any(special in cell for special in delimiter + "\r\n")
    return '"' + cell.replace('"', '""') + '"' if must_quote or rng.random() < 0.2 else cell


def random_table(rng, delimiter, widths):
    lines = [delimiter.join("abc")]
    for number in range(rng.randint(1, 12)):
        row = [random_cell(rng) for _ in range(rng.choice(widths) if number else 3)]
        if {"\n", "\r"} & set("".join(row)):  # with tabs too, it may pass for swallowed rows
            row = [cell.replace("\t", "") for cell in row]
        row[rng.randrange(len(row))] += str(number)
        lines += [delimiter.join(spelled(rng, cell, delimiter) for cell in row)]
        lines += rng.choices([[], [""], [delimiter * 2]], [8, 1, 1])[0]
    end = rng.choice(["\n", "\r\n", "\r"])
    return end.join(lines) + rng.choice([end, ""])


def oracle(text, delimiter):
    """The filled rows below the header, each with its first line."""
    reader, line, rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), 1, []
    for row in reader:
        if any(row):
            rows.append((line, row))
        line = reader.line_num + 1
    return rows[1:]


@pytest.mark.parametrize("seed", range(120))
def test_cells_lines_and_faults(work, monkeypatch, seed):
    rng = random.Random(seed)
    delimiter = rng.choice(",;\t")
    text = random_table(rng, delimiter, [3] if seed % 2 else [1, 2, 3, 3, 3, 4, 6])
    path = work.write("in.csv", rng.choice(["", "\ufeff"]) + text)
    expected = [(line, row if len(row) == 3 else "faulty") for line, row in oracle(text, delimiter)]
    for size, most_rows in [(1, 99), (rng.randint(2, 9), 99), (rng.randint(10, 80), 2), (9999, 99)]:
        monkeypatch.setattr(source, "CHUNK_BYTES", size)
        found = [
            (batch.line(index), "faulty" if index in batch.faults else row)
            for batch in batches(path, most_rows)
            for index, row in enumerate(cells(batch))
        ]
        assert found == expected, size


@pytest.mark.parametrize("seed", range(40))
def test_an_unclosed_quote_is_placed_on_its_own_line(work, monkeypatch, seed):
    rng = random.Random(seed)
    above = random_table(rng, ",", [3]) + "\r\n"
    line = len(io.StringIO(above, newline="").readlines()) + 1
    broken = rng.choice(['"x,2,3\n', '1,"x,3\n', '1,2,"x\n'])
    below = rng.choice(["", "4,5,6\n" * 3, '4,5,6\n7,8,"y"\n'])
    monkeypatch.setattr(source, "CHUNK_BYTES", rng.choice([1, 7, 50, 9999]))
    with pytest.raises(BayescostError, match="a quote opens on this line") as caught:
        batches(work.write("in.csv", above + broken + below))
    assert caught.value.place.line == line


@pytest.mark.parametrize("seed", range(40))
def test_text_passes_through_with_quotes_only_where_needed(work, monkeypatch, seed):
    rng = random.Random(seed)
    notes = [random_cell(rng) for _ in range(30)]
    table = "note,well,sick\r\n" + "".join(f"{spelled(rng, note, ',')},1,0\r\n" for note in notes)
    expected = "note,well,sick,decision,expected_cost\n"
    for note in notes:
        line = io.StringIO(newline="")
        csv.writer(line).writerow([note, 1, 0, "wait", 0])
        expected += line.getvalue().removesuffix("\r\n") + "\n"
    monkeypatch.setattr(source, "CHUNK_BYTES", rng.choice([5, 40, 100, 9999]))
    assert output(work, table) == expected


@pytest.mark.parametrize("size", [1, 4, 9, 9999])
def test_spaces_may_stand_before_a_quoted_cell(work, monkeypatch, size):
    monkeypatch.setattr(source, "CHUNK_BYTES", size)
    lines = ['a, "b"', ' "1,",  "x, "", y" ', '"p, "",q", "big" tv', '"two\n, ""\nlines", "open']
    found = batches(work.write("in.csv", "\r\n".join(lines)))
    assert found[0].layout.columns == ["a", " b"]
    expected = [[" 1,", '  x, ", y '], ['p, ",q', ' "big" tv'], ['two\n, "\nlines', ' "open']]
    assert [row for batch in found for row in cells(batch)] == expected


def test_a_cell_whose_lines_look_like_rows_is_read_once_it_is_trusted(work):
    table = 'id,note,well,sick\n1,"sent,1,0\n2,paid",0,1\n'
    assert "--trust quotes" in refusal(work, table, "--on-bad skip")
    assert output(work, table, "--trust quotes --keep note").startswith(
        'note,decision,expected_cost\n"sent,1,0\n2,paid",treat'
    )


@pytest.mark.parametrize("size", [1, 2, 3, 5, 99])
def test_one_column_keeps_blank_lines_except_at_its_end(work, monkeypatch, size):
    monkeypatch.setattr(source, "CHUNK_BYTES", size)
    path = work.write("in.csv", 'p\r\n\r\n1\r\n""\r\n\r\n2\r\n\r\n""\r\n \r\n')
    assert [row for batch in batches(path) for [row] in cells(batch)] == ["", "1", "", "", "2"]


@pytest.mark.parametrize("size", [1, 3, 99])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "gb18030"])
def test_a_named_encoding_survives_block_edges(work, monkeypatch, encoding, size):
    monkeypatch.setattr(source, "CHUNK_BYTES", size)
    path = work.write("in.csv", "sep=;\r\na;b\r\n😀é;€\r\n".encode(encoding))
    assert [row for batch in batches(path, encoding=encoding) for row in cells(batch)] == [["😀é", "€"]]
