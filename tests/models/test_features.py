import numpy as np
import pytest

from bayescost_cli.models import features
from bayescost_cli.models.features import Cells, Feature, count_in_bins


def described(feature, values):
    return features.described(feature, np.array(values, float), np.ones(len(values)))


def counts(feature, values):
    return count_in_bins([feature], np.array(values, float)[:, None])[feature.name].tolist()


def test_numbers_fall_in_their_deciles_and_gaps_in_a_bin_of_their_own():
    values = [*range(100), *[np.nan] * 25]
    feature = described(Feature("x"), values)
    assert feature.training.shares == pytest.approx([0.08] * 10 + [0.2])
    assert counts(feature, values) == [10] * 10 + [25]
    assert counts(feature, [-5, 1000, 1000]) == [1, *[0] * 8, 2, 0]


@pytest.mark.parametrize("usual", [0, 1])
def test_a_rare_flag_is_told_from_its_usual_value(usual):
    feature = described(Feature("x"), [usual] * 97 + [1 - usual] * 3)
    assert counts(feature, [0]) != counts(feature, [1])


def test_rare_categories_share_a_bin():
    feature = described(Feature("x", tuple(map(str, range(30)))), [*range(10), *list(range(10, 30)) * 2])
    assert feature.training.novel == 0.2
    assert counts(feature, [0, 9, 10, np.nan]) == [1, *[0] * 19, 2, 1]


def test_a_later_time_is_no_drift_and_an_older_model_has_no_bins():
    feature = described(Feature("ts", cells=Cells.TIME), range(100))
    assert counts(feature, [5, 500, np.nan]) == [2, 1]
    assert count_in_bins([Feature("x")], np.zeros((3, 1))) == {}
