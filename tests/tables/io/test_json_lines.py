import itertools
import json
import random
import re

import pytest
from in_process import batches, cells, decided, output, refusal

from bayescost_cli.commands.decide import passes
from bayescost_cli.tables.io.jsonl import batch as json_batch
from bayescost_cli.tables.io.jsonl.lines import BulkParser, parse_line
from bayescost_cli.tables.io.jsonl.template import Template

ROW = '{"well":0.9,"sick":0.1}\n'
TEXTS = [
    "",
    " ",
    "a",
    "null",
    "NaN",
    ": ",
    ", ",
    "}",
    "[1, 2]",
    "é😀",
    "\\",
    '"',
    '\\"',
    "a/b\n",
    "2026-01-02",
]
KEYS = ["a", "P (y=1)", "", "p.*[", ": ", "x\\", '"', "é"]
SCALARS = [TEXTS, [True, False], [0, -1.5, 1e-30, 2**63 - 1, 0.1 + 0.2]]
SPACINGS = [(",", ":"), (", ", ": "), (" ,\t", " : ")]
DAMAGE = [
    *'{}[]",:\\ \n\r\t\v\0.-0e',
    "",
    "null",
    "NaN",
    "-NaN",
    "Inf",
    "Infinity",
    "1e999",
    "}{",
    "} null {",
]
DAMAGE += ["\\ud800", "\\udc00", "\\u0000", ',"id":1', ',"new":1', "\ufeff", "[" * 200 + "]" * 200]


def maker(rng, depth):
    """Give a function that makes values of one random shape."""
    if not depth or rng.random() < 0.4:
        values = [None, *rng.choice(SCALARS)]
        return lambda: rng.choice(values)
    if rng.random() < 0.5:
        item = maker(rng, depth - 1)
        return lambda: [item() for _ in range(rng.randint(0, 3))]
    members = {key: maker(rng, depth - 1) for key in rng.sample(KEYS, 3)}
    return lambda: {key: members[key]() for key in rng.sample(list(members), rng.randint(0, 3))}


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def as_text(value):
    return value or "" if value is None or isinstance(value, str) else compact(value)


@pytest.fixture
def in_bulk(monkeypatch):
    """Whether Arrow took each block."""
    taken, parse = [], BulkParser.parse

    def noting(*arguments):
        columns = parse(*arguments)
        taken.append(columns is not None)
        return columns

    monkeypatch.setattr(BulkParser, "parse", noting)
    return taken


@pytest.mark.parametrize("seed", range(30))
def test_lines_of_any_shape_are_read_in_bulk_as_the_json_module_reads_them(work, in_bulk, seed):
    rng = random.Random(seed)
    members = {key: maker(rng, 3) for key in rng.sample(KEYS, 4)}
    records = [{key: members[key]() for key in rng.sample(list(members), 3)} for _ in range(20)]
    spacing, end = rng.choice(SPACINGS), rng.choice(["\n", "\r\n", " \n\n"])
    lines = [json.dumps(record, separators=spacing, ensure_ascii=seed % 2) for record in records]
    [batch] = batches(work.write("in.jsonl", end.join(lines) + end))
    assert all(in_bulk)
    values = [[record.get(key) for key in batch.layout.columns] for record in records]
    assert cells(batch) == [list(map(as_text, row)) for row in values]
    for column, expected in enumerate(zip(*values, strict=True)):
        assert batch.json(column).to_pylist() == list(map(compact, expected))
    assert batch.json_objects().texts().to_pylist() == [line[:-1] for line in lines]
    assert batch.line(19) == 1 + 19 * end.count("\n")


def served(rng, shape):
    """Give a line as a model server writes it, now and then with a gap or a stray class."""
    sick = rng.choice([rng.random(), 0.1, 0, 1])
    pairs = rng.sample([("well", 1 - sick), ("sick", sick)], 2)
    pairs = rng.choices([pairs, pairs[:1], [], [pairs[0], ("sick", None)], [("odd", 1)]], [16, 1, 1, 1, 1])[0]
    scores = {
        "list": [score for _, score in sorted(pairs, key=lambda pair: pair[0], reverse=True)],
        "object": dict(pairs),
        "entries": [{"label": name, "score": score} for name, score in pairs],
    }
    record = {"id": rng.randrange(10**18), "note": rng.choice(TEXTS), "out": {"top": scores[shape]}}
    return json.dumps(record, separators=rng.choice(SPACINGS))


def damaged(rng, line):
    """Swap a token, or a character or none, for another."""
    spans = [found.span() for found in re.finditer(r"[\d.]+|\w+|.|", line)]
    start, stop = rng.choice([*spans, *((start, start) for start, _ in spans)])
    return line[:start] + rng.choice(DAMAGE) + line[stop:]


@pytest.mark.parametrize("seed", range(3))
def test_arrow_and_the_careful_reading_agree_also_on_bad_lines(work, monkeypatch, in_bulk, seed):
    rng, shape = random.Random(seed), ["list", "object", "entries"][seed]
    lines = [served(rng, shape) for _ in range(100)]
    lines[10::2] = [damaged(rng, line) for line in lines[10::2]]
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 1)
    flags = "--prob-vector out.top --on-bad blank --rejects bad.jsonl --trust scores --output-format jsonl"

    def results():
        return output(work, "\n".join(lines), flags, "in.jsonl"), work.read("bad.jsonl")

    fast = results()
    assert 0.1 < sum(in_bulk) / len(in_bulk) < 0.9
    monkeypatch.setattr(BulkParser, "parse", lambda *_: None)
    assert fast == results()


@pytest.fixture
def by_template(monkeypatch):
    """Whether a template fitted each block, however short."""
    fitted, make = [], Template.of

    def noting(data):
        template = make(data)
        fitted.append(template is not None)
        return template

    monkeypatch.setattr(json_batch, "_FEWEST_FOR_A_TEMPLATE", 1)
    monkeypatch.setattr(Template, "of", noting)
    return fitted


def read_carefully(monkeypatch):
    monkeypatch.setattr(Template, "of", lambda _: None)
    monkeypatch.setattr(BulkParser, "parse", lambda *_: None)


PLAIN_TEXTS = [text for text in TEXTS if '"' not in text and not text.endswith("\\")]
PLAIN_KEYS = ["a", "b", "P (y=1)", "", "p.*[", ": ", "x,y", "é", "}"]


def uniform_maker(rng, depth):
    """Give a function that makes values which differ only in their scalars."""
    if not depth or rng.random() < 0.3:
        values = rng.choice([PLAIN_TEXTS, SCALARS[2], SCALARS[2], [None, True, 1, "a"]])
        return lambda: rng.choice(values)
    parts = [uniform_maker(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    if rng.random() < 0.5:
        parts = parts if rng.random() < 0.3 else parts[:1] * len(parts)
        return lambda: [part() for part in parts]
    keys = rng.sample(PLAIN_KEYS, len(parts))
    return lambda: {key: part() for key, part in zip(keys, parts, strict=True)}


def scores_in(batch, column):
    """Each row's items, if all are numbers. Else the row is bad in any case."""
    found = [[] for _ in range(batch.size)]
    for vectors in batch.vectors(column, 9):
        names = [None] * len(vectors.numbers) if vectors.names is None else vectors.names.to_pylist()
        items = zip(names, vectors.numbers.tolist(), strict=True)
        for row, length in enumerate(vectors.lengths):
            found[row] += itertools.islice(items, length)
    return [row if all(number == number for _, number in row) else [] for row in found]


@pytest.mark.parametrize("seed", range(60))
def test_lines_of_one_shape_are_read_by_a_template_as_they_are_carefully(
    work, monkeypatch, by_template, seed
):
    rng = random.Random(seed)
    members = {key: uniform_maker(rng, 3) for key in rng.sample(PLAIN_KEYS, 4)}
    records = [{"id": row, **{key: make() for key, make in members.items()}} for row in range(20)]
    spacing, end = rng.choice(SPACINGS), rng.choice(["\n", "\r\n", " \n"])
    lines = [json.dumps(record, separators=spacing, ensure_ascii=seed % 2) for record in records]
    path = work.write("in.jsonl", end.join(lines) + end)

    def reading():
        [batch] = batches(path)
        columns = [(batch.json(at).to_pylist(), scores_in(batch, at)) for at in batch.columns]
        return cells(batch), columns, batch.json_objects().texts().to_pylist(), batch.line(19)

    fast = reading()
    assert by_template == [True]
    assert fast[0] == [list(map(as_text, record.values())) for record in records]
    read_carefully(monkeypatch)
    assert fast == reading()


@pytest.mark.parametrize("seed", range(3))
def test_flat_lines_and_the_careful_reading_agree_also_on_bad_lines(work, monkeypatch, by_template, seed):
    rng = random.Random(seed)
    keys = [key for key in KEYS if key not in ('"', "x\\")]  # with either, no template is made
    records = [
        {**{key: rng.choice(rng.choice(SCALARS)) for key in keys}, "sick": rng.random()} for _ in range(120)
    ]
    lines = [json.dumps(each, separators=SPACINGS[seed % 2], ensure_ascii=False) for each in records]
    lines[10::4] = [damaged(rng, line) for line in lines[10::4]]
    lines = [
        line
        for line in lines
        if not isinstance(read := parse_line(line), dict) or list(read) == list(records[0])
    ]
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 2)
    flags = "--prob sick=sick --on-bad blank --rejects bad.jsonl --trust scores"

    def results():
        return output(work, "\n".join(lines), flags, "in.jsonl"), work.read("bad.jsonl")

    fast = results()
    assert 0.1 < sum(by_template) / len(by_template) < 0.9
    read_carefully(monkeypatch)
    assert fast == results()


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("shape", ["flat", "list", "object", "entries"])
def test_a_template_and_the_careful_reading_agree_also_on_bad_lines(
    work, monkeypatch, by_template, shape, format
):
    rng = random.Random(shape + format)
    spacing = rng.choice(SPACINGS)

    def line():
        sick = rng.choice([rng.random(), 0.1, 0, 1, 1e-30])
        scores = {"well": 1 - sick, "sick": sick}
        entries = [{"label": name, "score": scores[name]} for name in rng.sample(list(scores), 2)]
        top = {"list": list(scores.values()), "object": scores, "entries": entries}.get(shape)
        members = {"out": {"top": top}} if top else scores
        return json.dumps(
            {"note": rng.choice(PLAIN_TEXTS), **members, "id": rng.random()}, separators=spacing
        )

    lines = [line() for _ in range(240)]
    lines[10::4] = [damaged(rng, line) for line in lines[10::4]]
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 3)
    flags = f"--on-bad blank --rejects bad.jsonl --trust scores --output-format {format}"
    flags += "" if shape == "flat" else " --prob-vector out.top"

    def results():
        return output(work, "\n".join(lines), flags, "in.jsonl"), work.read("bad.jsonl")

    fast = results()
    assert 0.1 < sum(by_template) / len(by_template) < 0.9
    read_carefully(monkeypatch)
    assert fast == results()


@pytest.mark.parametrize(
    ("line", "naming"),
    [
        ('{"well":0.9,"sick":0.1', "not valid JSON"),
        ('{"well":0.9,"sick":01}', "not valid JSON"),
        ('{"well":0.9,"sick":0.1}{}', "not valid JSON"),
        ('{"well":0.9,"sick":0.1}\0}', "not valid JSON"),
        ('{"well":0.9,"sick":Inf}', "not valid JSON"),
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


def test_a_nan_among_named_scores_is_no_score_of_zero(work):
    message = refusal(work, '{"p":{"well":1,"sick":NaN}}', "--prob-vector p", "in.jsonl")
    assert "line 1" in message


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
