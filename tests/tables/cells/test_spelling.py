import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from bayescost_cli.tables.cells.significant import rounded
from bayescost_cli.tables.cells.spelling import framed, written

RANDOM = np.random.default_rng(0)
TENS = 10.0 ** np.arange(-9, 13)
BESIDE_TENS = np.outer(TENS, [1, *(1 + sign * 10.0**-k for k in range(1, 17) for sign in (-1, -0.5, 1))])
SAMPLES = {
    "ordinary": RANDOM.random(2000) * 5 + 0.01,
    "any size": RANDOM.normal(size=4000) * 10.0 ** RANDOM.integers(-12, 14, 4000),
    "short": RANDOM.integers(-2000, 2000, 4000) * 10.0 ** RANDOM.integers(-8, 9, 4000),
    "thousands": RANDOM.integers(-9999, 9999, 2000) / 1.0,
    "beside powers of ten": np.append(BESIDE_TENS, -BESIDE_TENS),
    "special": np.tile([0.0, -0.0, np.nan, np.inf, -np.inf, 5e-324, -1.7e308, 0.5], 200),
    "missing": np.full(2000, np.nan),
}


@pytest.mark.parametrize("digits", [1, 2, 3, 4, 6, 10, 11, 14, 15, 16, 17])
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_text_is_the_shortest_of_the_rounded_float(sample, digits):
    values = pa.array(SAMPLES[sample], from_pandas=True)[1:]
    expected = pc.cast(rounded(values, digits), pa.string()).fill_null("")
    assert written(values, digits).to_pylist() == expected.to_pylist()


@pytest.mark.parametrize(("mark", "end"), [(".", ""), (",", "}\n"), (".", "a long end")])
@pytest.mark.parametrize("words", [(",a,",), ("", "é😀", "0.0,-1", "\0" * 50), ("a", "b" * 999)])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_number_stands_between_its_word_and_the_end(sample, words, mark, end):
    values = pa.array(SAMPLES[sample], from_pandas=True)
    chosen = np.random.default_rng(0).integers(len(words), size=len(values))
    for digits in (3, 10, 11, 16):
        numbers = pc.cast(rounded(values, digits), pa.string()).fill_null("").to_pylist()
        expected = [words[at] + n.replace(".", mark) + end for at, n in zip(chosen, numbers, strict=True)]
        assert framed(values, digits, words, chosen, mark, end).texts().to_pylist() == expected
