import numpy as np
import pyarrow as pa
import pytest

from bayescost_cli.tables.slices import Slices


def random_slices(rng, count):
    data = bytes(rng.integers(97, 123, 40, np.uint8))
    starts, stops = np.sort(rng.integers(0, len(data) + 1, 2 * count)).reshape(-1, 2).T
    return Slices(data, starts, stops), [data[start:stop] for start, stop in zip(starts, stops, strict=True)]


@pytest.mark.parametrize("count", [0, 1, 3, 4, 5, 33, 200])
def test_slices_are_cut_out_and_woven_as_python_does(count):
    rng = np.random.default_rng(count)
    (heads, head_texts), (tails, tail_texts) = random_slices(rng, count), random_slices(rng, count)
    assert heads.texts().to_pylist() == [text.decode() for text in head_texts]
    lines = list(map(bytes.__add__, head_texts, tail_texts))
    assert heads.weave(tails).to_pybytes() == b"".join(lines)
    rows = np.arange(count) % 3 == 1
    assert heads.select(rows).weave(tails.select(rows)).to_pybytes() == b"".join(lines[1::3])


def test_a_part_of_an_array_gives_its_own_slices():
    assert Slices.of(pa.array(["a", "", "bc", "d"])[1:3]).texts().to_pylist() == ["", "bc"]


def test_only_the_slices_need_be_numbers():
    assert Slices(b"x1.5,y,-2e1z", np.array([1, 7]), np.array([4, 11])).floats().tolist() == [1.5, -20]
    with pytest.raises(ValueError, match="y"):
        Slices(b"x1.5,y,-2e1z", np.array([1, 5]), np.array([4, 6])).floats()
