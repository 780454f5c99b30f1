import numpy as np
import pytest

from bayescost_cli.core.arrays import first_true, running_parity


@pytest.mark.parametrize("size", [0, 1, 7, 8, 63, 64, 65, 128, 1000])
@pytest.mark.parametrize("share", [0.01, 0.5, 1])
def test_the_running_parity_is_numpys(size, share):
    mask = np.random.default_rng(size).random(size) < share
    assert running_parity(mask).tolist() == np.logical_xor.accumulate(mask).tolist()


@pytest.mark.parametrize("rows", [0, 1, 50])
@pytest.mark.parametrize("lines", [1, 2, 3, 127, 128, 300])
def test_the_first_true_is_the_last_where_there_is_none(lines, rows):
    mask = np.random.default_rng(lines).random((lines, rows)) < 0.5 / lines
    assert first_true(mask).tolist() == np.where(mask.any(axis=0), mask.argmax(axis=0), lines - 1).tolist()
