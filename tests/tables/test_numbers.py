"""Numbers as people write them, and as we write them."""

import math
import random

import numpy as np
import pytest

from bayescost_cli.tables import arrow
from bayescost_cli.tables.numbers import NumberStyle, style_of_row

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
    assert "--decimal" in NumberStyle(mark).complaint(f"1{other}234")[1]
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
        (["a", "1"], ","),
        (["a", "0.9"], "."),
        (["v1.2", "31.12.2024", "1"], ","),
        (["1.234,50", "1"], ","),
        (["1.234", "0,9"], ","),
    ],
)
def test_the_mark_of_a_file_with_semicolons(row, mark):
    assert style_of_row(row).mark == mark


def written(values, digits=10, style=POINT):
    return style.write(arrow.from_numpy(np.array(values, np.float64)), digits).to_pylist()


def test_output_drops_float_noise():
    assert written([0.05 * 9, 0.1 + 0.2, 2.0, -0.0, 1 / 3]) == ["0.45", "0.3", "2", "0", "0.3333333333"]
    assert written([1234.5678], digits=6, style=COMMA) == ["1234,57"]


@pytest.mark.parametrize("digits", [1, 3, 10, 12, 16, 17])
def test_output_is_rounded_as_printf_rounds(digits):
    rng = np.random.default_rng(digits)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)
    assert list(map(float, written(values, digits))) == [float(f"{value:.{digits}g}") for value in values]
