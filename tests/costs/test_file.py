"""The other keys, the refusals, and files as people save them."""

import pytest

from bayescost_cli.core.errors import BayescostError, UsageError
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import load_cost_file, parse_cost_file

MATRIX = "costs:\n  ok: {pass: 0, check: 5}\n  bad: {pass: 90, check: 5}\n"


def load(content):
    return parse_cost_file(content if isinstance(content, bytes) else content.encode(), "c.yaml")


def refusal(content):
    with pytest.raises(BayescostError) as raised:
        CompiledCosts(load(content))
    return raised.value


def test_priors():
    priors = load(MATRIX + "priors: {train: uniform, deploy: {bad: 2%, ok: 0.98}}").priors
    assert (priors.train.tolist(), priors.deploy.tolist()) == ([0.5, 0.5], [0.98, 0.02])
    assert load(MATRIX + "priors: {train: uniform, deploy: estimate}").priors.estimate
    thirds = load("classes: [a, b, c]\ncosts: linear\npriors: {deploy: {a: .33, b: .33, c: .33}}").priors
    assert thirds.deploy.tolist() == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(("text", "slots"), [("200", 200), ("1e3", 1000), ("0", 0), ("29%", 29), ("0.5%", 0)])
def test_limits_count_rows_and_round_down(text, slots):
    assert load(MATRIX + f"limits: {{check: {text}}}").limits[1].slots(100) == slots


def test_overrides():
    file = load("params: {fee: 2, both: 2 * fee}\nmiss_cost: {a: both, b: 1}\nlimits: {a: 1}")
    assert CompiledCosts(file.with_params({"fee": "5"})).cells.fixed[0, 1] == 10
    limits = file.with_limits({"B": "3"}).limits
    assert [limits[action].slots(10) for action in (0, 1)] == [1, 3]
    with pytest.raises(UsageError, match='did you mean "fee"'):
        file.with_params({"fees": "5"})
    with pytest.raises(UsageError, match="--set fee"):
        file.with_params({"fee": "5 +"})
    with pytest.raises(UsageError, match="constraint with per"):
        file.with_limits({"B": "12 per day"})
    with pytest.raises(UsageError, match="not a limit"):
        file.with_limits({"a": "0.5"})


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("costs:\n  ok: {pass: 0, check: 5}\n  bad: {pass: 9}", 3, ['"check"', "nothing defaults to 0"]),
        ("costs:\n  ok: {pass: 0}\n  bad: {pass: 9, chek: 1}", 3, ['"chek"', '"pass"']),
        ("costs:\n  ok:\n    pass:\n  bad:\n    pass: 1", 3, ["empty"]),
        (MATRIX + "  ok: {pass: 1, check: 1}", 4, ["repeated", "line 2"]),
        (MATRIX + "limit: {check: 1}", 4, ['did you mean "limits"']),
        (MATRIX + "miss_cost: {ok: 1, bad: 2}", 4, ["remove one"]),
        ("currency: EUR", 1, ["neither costs nor miss_cost"]),
        ("costs: zero-one", 1, ["need classes"]),
        ("classes: [a, b]\ncosts: zero_one", 2, ['did you mean "zero-one"']),
        ("classes: [a, a]\ncosts: linear", 1, ["repeated"]),
        ("classes: [a]\ncosts: linear", 2, ["two classes"]),
        ("classes: a, b\ncosts: linear", 1, ["[a, b]"]),
        ("classes: [a, b]\nactions: [a]\ncosts: linear", 2, ["reorder"]),
        ("classes: [a, b]\ncosts:\n- [0, 1]\n- [1, 0, 2]", 4, ["3 items for 2 actions"]),
        ("rows: predicted\n" + MATRIX, 1, ["truth or action"]),
        ("miss_cost: {a: 1, abstain: 2}\nabstain: 1", 2, ["already"]),
        ("miss_cost: {a: min(x, 6), b: 1}", 1, ["quote"]),
        ("miss_cost: {a: 1,000, b: 1}", 1, ["1000"]),
        ("miss_cost: {a:1, b: 1}", 1, ["space after the colon"]),
        ("miss_cost:\n  a: 1,000\n  b: 1", 2, ["ambiguous"]),
        ("miss_cost:\n  a: .inf\n  b: 1", 2, ["allow"]),
        ("miss_cost:\n  a: 1e999\n  b: 1", 2, ["finite"]),
        ("miss_cost:\n  a: 1\n  b: 1 / (2 - 2)", 3, ["division by zero"]),
        ("miss_cost:\n  a: $5\n  b: 1", 2, ["currency"]),
        ("miss_cost:\n  a: !!python/name:os.system\n  b: 1", 2, ["tag"]),
        ("params:\n  a: b\n  b: 1\n" + MATRIX, 2, ["before it is defined"]),
        ("params:\n  a: a + 1\n" + MATRIX, 2, ["before it is defined"]),
        ("params: {lost sale: 1}\n" + MATRIX, 1, ['"lost sale"']),
        (MATRIX + "priors: {ok: 0.5, bad: 0.5}", 4, ["train", "deploy"]),
        (MATRIX + "priors:\n  train: {ok: 0.5, bad: 0.4}", 5, ["sum to 0.9"]),
        (MATRIX + "priors:\n  train: {ok: 98, bad: 2}", 5, ["not a share"]),
        (MATRIX + "priors:\n  train: {ok: 1, bad: 0}", 5, ["is 0"]),
        (MATRIX + "priors:\n  train: estimate", 5, ["uniform"]),
        (MATRIX + "limits: {check: 0.5}", 4, ["whole number"]),
        (MATRIX + "limits: {check: -1}", 4, ["whole number"]),
        (MATRIX + "limits: {check: 101%}", 4, ["100%"]),
        (MATRIX + "limits: {check: 1.000}", 4, ["whole number"]),
        (MATRIX + "allow: {block: x > 1}", 4, ['"block"', '"check"']),
        (MATRIX + "allow:\n  check: tier = 'gold'", 5, ["compare with =="]),
        (MATRIX + "allow:\n  check: tier in 'a'", 5, ["needs a list"]),
        (MATRIX + "allow:\n  check: 'gold' == tier", 5, ["whole formula"]),
        (MATRIX + "observed: []", 4, ["no action"]),
        (MATRIX + "observed: [block]", 4, ['"block"']),
        (MATRIX + "---\n" + MATRIX, 5, ["second YAML document"]),
        (MATRIX + "abstain: *fee", 4, ["*fee"]),
        ("costs:\n  ok: {pass: 0\n", 2, ["not valid YAML"]),
        ("id,ok,bad\n1,0.5,0.5\n", 1, ["mapping"]),
    ],
)
def test_a_refusal_gives_the_line_and_the_cure(text, line, words):
    error = refusal(text)
    assert (error.place.file, error.place.line) == ("c.yaml", line)
    assert [word for word in words if word not in str(error)] == []


@pytest.mark.parametrize("text", ["", "\n", "# only a comment\n", "---\n"])
def test_an_empty_file_points_to_init(text):
    assert "bayescost init" in str(refusal(text))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_encodings_and_line_ends(encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    assert load(saved("# März\nmiss_cost:\n  gültig: 1\n  不正: 9\n")).classes == ("gültig", "不正")
    error = refusal(saved("# März\nmiss_cost:\n\ta: 1\n"))
    assert (error.place.line, error.hint) == (3, "indent with spaces, not tabs")


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("miss_cost:\n  gültig: 1\n  b: 9".encode("cp1252"), 2, "UTF-8"),
        ("miss_cost:\r  a: 1\r  b: 9\r".encode("utf-8-sig") + b"\xe9", 4, "UTF-8"),
        (MATRIX.encode("utf-16"), 1, "UTF-8"),
        (MATRIX.encode("utf-16-le"), 1, "UTF-8"),
        (f"```yaml\n{MATRIX}```\n", 1, "Markdown"),
        ("# ééééééééééééééé\nmiss_cost:\n  a: \x01\n  b: 9\n\n\n", 3, "control character"),
        ("classes: [“a”, “b”]\ncosts: linear", 1, "straight quotes"),
        (MATRIX + "allow:\n  check: tier == “gold”", 5, "straight quotes"),
        ("miss_cost:\n\u00a0\u00a0a: 1\n\u00a0\u00a0b: 9", 2, "no-break space"),
        ("miss_cost:\n  a:\u00a01\n  b: 9", 2, "no-break space"),
    ],
)
def test_what_editors_do_to_a_file_is_named(content, line, words):
    error = refusal(content)
    assert error.place.line == line
    assert words in str(error)


def test_typographic_marks_inside_a_name_are_kept():
    assert load("miss_cost: {won’t pay: 1, '“ok”': 2}").classes == ("won’t pay", "“ok”")


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text(MATRIX + "#" * (16 << 20))
    with pytest.raises(BayescostError, match="16 MiB"):
        load_cost_file(str(path))


def test_aliases_count_towards_the_size_limit():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "16 MiB once its aliases" in str(refusal("\n".join(["l0: &l0 [x]", *levels])))


@pytest.mark.parametrize(
    "text",
    [
        "costs: " + "[" * 101 + "]" * 101,
        "costs: " + "[" * 100_000,
        "miss_cost:\n  b: 1\n  a: " + "(" * 101 + "x" + ")" * 101,
        "miss_cost:\n  b: 1\n  a: " + "-" * 50_000 + "x",
        "miss_cost:\n  b: 1\n  a: " + "x ** " * 200 + "x",
        "miss_cost:\n  b: 1\n  a: " + "0 < (" * 40 + "x" + ") < 1" * 40,
    ],
    ids=["lists", "unclosed lists", "brackets", "signs", "powers", "chained comparisons"],
)
def test_deep_nesting_is_refused(text):
    assert "limit of 100" in str(refusal(text))


def test_too_many_formulas_are_refused():
    assert "1,000,000" in str(refusal(f"miss_cost: {dict.fromkeys(range(3000), 'amount')}"))


def test_an_action_gets_one_limit_however_it_is_spelled():
    file = parse_cost_file(b"miss_cost: {ok: 1, fraud: 9}", "c.yaml")
    with pytest.raises(UsageError, match="repeated"):
        file.with_limits({"fraud": "1", "FRAUD": "2"})


def test_a_cost_file_s_text_in_the_shell_gets_its_cure():
    assert "space after each colon" in str(refusal("{miss_cost:{ok:1,fraud:9}}"))
    with pytest.raises(BayescostError, match="braces"):
        load_cost_file("miss_cost: {ok: 1, fraud: 9}")


def test_too_many_cells_are_refused_before_they_are_made():
    assert "10,000,000" in str(refusal(f"classes: {list(range(4000))}\ncosts: linear"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BayescostError, match=r"absent\.yaml: cannot read"):
        load_cost_file(str(tmp_path / "absent.yaml"))
