import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from bayescost_cli.tables.cells.significant import rounded, written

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


@pytest.mark.parametrize("digits", [1, 2, 6, 10, 11, 14, 15, 16, 17])
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_text_is_the_shortest_of_the_rounded_float(sample, digits):
    values = pa.array(SAMPLES[sample], from_pandas=True)[1:]
    expected = pc.cast(rounded(values, digits), pa.string())
    assert written(values, digits).to_pylist() == expected.to_pylist()
