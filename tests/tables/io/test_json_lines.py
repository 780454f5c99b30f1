import json
import random

import pytest
from in_process import batches, cells, decided, output, refusal

from bayescost_cli.tables.io.jsonl import reader as jsonl_reader
from bayescost_cli.tables.io.jsonl.batch import UniformJsonBatch

ROW = '{"well":0.9,"sick":0.1}\n'
TEXTS = ["", " ", "a", "null", ": ", ", ", "}", "[1, 2]", "é😀", "\\", "a/b\n", "n"]
VALUES = [*TEXTS, None, True, False, 0, -1.5, 1e-30, 10**25, [1], [0.25, -3e40]]


def seen(path):
    return [
        (
            cells(batch),
            [batch.json(column).to_pylist() for column in range(len(batch.layout.columns))],
            batch.json_objects().to_pylist(),
            [batch.line(row) for row in range(batch.size)],
        )
        for batch in batches(path, most_rows=7)
    ]


@pytest.mark.parametrize("seed", range(30))
def test_uniform_lines_are_read_as_the_json_module_reads_them(work, monkeypatch, seed):
    rng = random.Random(seed)
    keys = rng.sample(["a", "P (y=1)", "", "p.*[", ": ", "x\\", "$|^"], rng.randint(1, 5))
    separators, end = rng.choice([(",", ":"), (", ", ": ")]), rng.choice(["\n", "\r\n"])
    records = [{key: rng.choice(VALUES) for key in keys} for _ in range(20)]
    lines = [json.dumps(record, separators=separators, ensure_ascii=seed % 2) + end for record in records]
    path = work.write("in.jsonl", "".join(lines))
    assert all(isinstance(batch, UniformJsonBatch) for batch in batches(path))
    fast = seen(path)
    monkeypatch.setattr(jsonl_reader, "is_uniform", lambda records, keys: False)
    assert fast == seen(path)


@pytest.mark.parametrize(
    ("line", "naming"),
    [
        ('{"well":0.9,"sick":0.1', "not valid JSON"),
        ('{"well":0.9,"sick":01}', "not valid JSON"),
        ('{"well":0.9,"sick":0.1}{}', "not valid JSON"),
        ("[0.9, 0.1]", "not a JSON object"),
        ('{"well":0.9,"sick":0.1,"sick":0.2}', "repeated"),
        ('{"well":0.9}', "an empty cell"),
        ('{"well":0.9,"sick":NaN}', "not a probability"),
        ('{"well":true,"sick":false}', "not a probability"),
        pytest.param('{"well":' + "[" * 400 + "]" * 400 + "}", "limit of 100", id="deep"),
        pytest.param('{"well":' + "[" * 100_000, "limit of 100", id="very deep"),
    ],
)
def test_a_bad_line_is_a_bad_row(work, line, naming):
    content = f"{ROW}{line}\n{ROW}"
    message = refusal(work, content, name="in.jsonl")
    assert message.startswith("in.jsonl, line 2")
    assert naming in message
    assert decided(work, content, "--on-bad skip", "in.jsonl") == [("wait", 1.0)] * 2


def test_an_array_is_refused_even_when_skipping(work):
    content = json.dumps([{"well": 1, "sick": 0}] * 2).replace("{", "\n{").replace("]", "\n]")
    assert "jq -c" in refusal(work, content, "--on-bad skip", "in.json")


def test_values_keep_their_spelling(work):
    members = '{"id":12345678901234567890123,"well":0.90,"sick":1E-1,"tags":{"a":[1.0,null,"\\""]}'
    written = output(work, members + "}", "--output-format jsonl", "in.jsonl")
    assert written == members + ',"decision":"wait","expected_cost":1}\n'
    assert "\n12345678901234567890123,0.90,1E-1," in output(work, members + "}", name="in.jsonl")


def test_keys_may_be_left_out_or_reordered(work):
    content = ROW + '\n{"note":"x","sick":0.8,"well":0.2}\n'
    expected = "well,sick,note,decision,expected_cost\n0.9,0.1,,wait,1\n0.2,0.8,x,treat,1.2\n"
    assert output(work, content, name="in.jsonl") == expected


def test_a_late_key_is_never_dropped_silently(work):
    content = ROW * 2000 + '{"well":1,"sick":0,"note":"x"}\n'
    assert 'line 2001: the key "note"' in refusal(work, content, name="in.jsonl")
    assert '"note":"x"' in output(work, content, "--output-format jsonl", "in.jsonl")


def test_a_decimal_comma_is_only_about_text(work):
    [batch] = batches(work.write("in.jsonl", '{"x":1.234}\n{"x":"1.234"}\n'), decimal=",")
    assert batch.numbers(0).tolist() == [1.234, 1234]
