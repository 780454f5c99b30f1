import random

import numpy as np
import pytest

from bayescost_cli.tables import arrow, id_index
from bayescost_cli.tables.id_index import IdIndex


def random_ids(generator, count):
    lengths = (generator.choice([0, 1, 3, 7, 8, 9, 16, 17, 70]) for _ in range(count))
    return [
        "0" * max(0, length - 3) + "".join(generator.choices("01é\0", k=min(length, 3))) for length in lengths
    ]


@pytest.mark.parametrize("size", [0, 1, 300])
def test_it_agrees_with_a_dict(size):
    generator = random.Random(size)
    known, asked = list(dict.fromkeys(random_ids(generator, size))), random_ids(generator, 2000)
    positions = {text: position for position, text in enumerate(known)}
    found = IdIndex(arrow.from_texts(known)).find(arrow.from_texts(["offset", *asked]).slice(1))
    assert found.tolist() == [positions.get(text, -1) for text in asked]


def test_ids_with_one_hash_are_still_told_apart(monkeypatch):
    def poor_hashes(texts, seed):
        return np.array([len(text) * seed for text in texts.to_pylist()], np.uint64)

    monkeypatch.setattr(id_index, "hash_texts", poor_hashes)
    index = IdIndex(arrow.from_texts(["a", "bb"]))
    assert index.find(arrow.from_texts(["bb", "cc", "a", "b"])).tolist() == [1, -1, 0, -1]
