"""Numbers as people write them, and as we write them."""

import math
import random

import numpy as np
import pytest
from in_process import batches

from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells import spelling
from bayescost_cli.tables.cells.numbers import NumberStyle, mark_of_rows

POINT, COMMA = NumberStyle("."), NumberStyle(",")
STYLES = [POINT, COMMA, NumberStyle(".", declared=True), NumberStyle(",", declared=True)]

UNAMBIGUOUS = {
    "7": 7,
    "007": 7,
    " 0.25\t": 0.25,
    "\u00a00,25": 0.25,
    "+.5": 0.5,
    "5.": 5,
    "−3": -3,
    "2.5E-3": 0.0025,
    "2,5e-3": 0.0025,
    "57%": 0.57,
    "0,7 %": 0.007,
    "0,125": 0.125,
    "0.125": 0.125,
    "1234,567": 1234.567,
    "1.234,50": 1234.5,
    "1,234.50": 1234.5,
    "1,234,567": 1234567,
    "1.234.567": 1234567,
    "1 234,5": 1234.5,
    "1'234.5": 1234.5,
    "-Inf": -math.inf,
}
NO_NUMBERS = ["", " ", "NA", "nan", ".", "-", "%", "1,2,3", "1.2.3", "12,34.5", "1 2", "0x10", "1_0", "5 kg"]


@pytest.mark.parametrize("style", STYLES)
def test_what_can_mean_one_thing_is_read_in_every_style(style):
    assert {text: style.read_one(text) for text in UNAMBIGUOUS} == UNAMBIGUOUS


@pytest.mark.parametrize("style", STYLES)
def test_other_text_is_no_number(style):
    assert [text for text in NO_NUMBERS if not math.isnan(style.read_one(text))] == []


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_three_digits_after_the_other_mark_need_a_declaration(mark, other):
    assert NumberStyle(mark).read_one(f"1{mark}234") == 1.234
    assert math.isnan(NumberStyle(mark).read_one(f"1{other}234"))
    assert NumberStyle(mark).is_ambiguous(f"1{other}234")
    assert NumberStyle(mark, declared=True).read_one(f"1{other}234") == 1234


@pytest.mark.parametrize("style", STYLES)
def test_a_cell_is_read_alike_whatever_its_neighbours(style):
    rng = random.Random(0)
    pieces = ["1", "0", "234", ".", ",", "e", "-", "+", " ", "%", "inf", "nan"]
    texts = sorted({"".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(700)})
    alone = [style.read_one(text) for text in texts]
    np.testing.assert_array_equal(style.read(arrow.from_texts(texts)), alone)


@pytest.mark.parametrize(
    ("row", "mark"),
    [
        (["a", "0,9"], ","),
        (["a", "0.9"], "."),
        (["1.234,50", "1"], ","),
        (["1.234", "0,9"], ","),
        (["12,50 €", "1"], ","),
        (["$1,200.00", "1"], "."),
        (["1,200,000", "1"], "."),
        (["0,1", "0,9", "1.5"], ","),
        (["1,2", "0.9"], ""),
        (["v1.2", "31.12.2024", "192.168.100.200", "2.500", "1,234", "3,", "1"], ""),
    ],
)
def test_the_mark_that_a_row_shows(row, mark):
    assert "".join(each for each, rows in mark_of_rows(arrow.from_texts(row), 1).items() if rows[0]) == mark


MONEY = {
    "$1,234.50": 1234.5,
    "$1,234": 1234,
    " 98 765 € ": 98765,
    "7,25\u00a0€": 7.25,
    "R$ 1.234,5": 1234.5,
    "¥300": 300,
    "−£8": -8,
    "$-8": -8,
    "(8.25)": -8.25,
    "($1,000)": -1000,
    "$ (8)": -8,
    "1.234,50- €": -1234.5,
    "8.5-": -8.5,
    "8": 8,
}


@pytest.mark.parametrize(("text", "value"), MONEY.items())
def test_money_is_an_amount(text, value):
    assert POINT.read_amounts(arrow.from_texts([text, "(1)", "x"]))[0] == value


def test_beside_a_currency_sign_the_other_mark_means_thousands():
    assert COMMA.read_amounts(arrow.from_texts(["2.500 €", "2,500 €"])).tolist() == [2500, 2.5]


def test_what_is_no_amount():
    texts = [
        "$",
        "50¢",
        "1$2",
        "$5%",
        "$$5",
        "$5€",
        "(-4)",
        "(4",
        "-$-4",
        "(1,200)",
        "$5k",
        "12 kg",
        "$ -",
        "-4-",
    ]
    assert np.isnan(POINT.read_amounts(arrow.from_texts(texts))).all()


def test_a_score_takes_no_currency():
    assert np.isnan(POINT.read(arrow.from_texts(["$0.5", "(0.5)"]))).all()


@pytest.mark.parametrize(
    ("text", "among_words", "among_numbers"),
    [
        *(
            (word, True, True)
            for word in ("", " n/a ", "#N/A", r"\N", "<NA>", "nan", "0000-00-00", "Unknown", "-99.0")
        ),
        *((word, False, True) for word in ("None", ".", "-", ".a", ".Z")),
        *((word, False, False) for word in ("0", "99", "none of them")),
    ],
)
def test_gaps(text, among_words, among_numbers):
    style = NumberStyle(missing=("unknown", "-99"))
    assert style.is_gap(text) == style.gaps(arrow.from_texts([text]))[0] == among_words
    assert style.gaps(arrow.from_texts([text]), among_numbers=True)[0] == among_numbers


def test_a_number_that_is_called_a_gap_is_no_number():
    values = NumberStyle(missing=("-99",)).read_amounts(arrow.from_texts(["-99", "-99.00", "-$99", "99"]))
    np.testing.assert_array_equal(values, [np.nan, np.nan, np.nan, 99])


def written(values, digits=10, style=POINT):
    return spelling.written(arrow.from_numpy(np.array(values, np.float64)), digits, style.mark).to_pylist()


def test_output_drops_float_noise():
    assert written([0.05 * 9, 0.1 + 0.2, 2.0, -0.0, 1 / 3]) == ["0.45", "0.3", "2", "0", "0.3333333333"]
    assert written([1234.5678], digits=6, style=COMMA) == ["1234,57"]


@pytest.mark.parametrize("digits", [1, 3, 10, 12, 16, 17])
def test_output_is_rounded_as_printf_rounds(digits):
    rng = np.random.default_rng(digits)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)
    assert list(map(float, written(values, digits))) == [float(f"{value:.{digits}g}") for value in values]


@pytest.mark.parametrize("late", ["0.25", "1e-3", "-999", "", "NA", " 7 ", "70%", '"0.5"', "1.2.3", "2,5"])
def test_a_cell_below_many_bare_numbers_is_read_as_it_is_alone(tmp_path, late):
    path = tmp_path / "in.csv"
    path.write_text("id|x|y\n" + "a|0.5|b\n" * 50 + f"a|{late}|b\n")
    [batch] = batches(path, missing=("-999",))
    np.testing.assert_array_equal(batch.numbers(1), [0.5] * 50 + [batch.style(1).read_one(late.strip('"'))])
