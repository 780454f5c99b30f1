import numpy as np
import pytest

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.models.fitting.folds import FoldKeys, Folds
from bayescost_cli.models.fitting.sample import Outcomes


def deal(labels, **fold_keys):
    return Folds.deal(Outcomes(labels, np.ones(len(labels)), labels.max() + 1), 0, FoldKeys(**fold_keys))


def test_every_fit_of_a_cross_validation_sees_every_class():
    labels = np.repeat([0, 1, 2], [40, 2, 1])
    folds = deal(labels)
    assert [set(labels[fold.train]) for fold in folds] == [{0, 1, 2}] * 5
    assert sum(fold.held.astype(int) for fold in folds).tolist() == [1] * 42 + [0]


def test_groups_stay_whole_and_a_rare_class_is_spread_over_the_folds():
    groups = np.random.default_rng(0).integers(0, 100, 1000)
    labels = (groups < 5).astype(int)
    folds = deal(labels, groups=groups)
    assert (sum(fold.held.astype(int) for fold in folds) == 1).all()
    for train, held in folds:
        assert not set(groups[train]) & set(groups[held])
        assert len(set(groups[held & (labels == 1)])) == 1
        assert 170 < held.sum() < 230


@pytest.mark.parametrize("moments", [2, 3, 1000])
def test_in_time_only_earlier_rows_teach_and_all_but_the_earliest_are_judged(moments):
    random = np.random.default_rng(1)
    times = (random.random(600) ** 3 * moments).astype(int).astype(float)
    folds = deal(np.arange(600) % 2, times=times)
    for train, held in folds:
        assert (train == (times < times[held].min())).all()
    assert times[~folds.judged].max() < times[folds.judged].min()
    assert (~folds.judged).sum() <= max(110, (times == 0).sum())


def test_in_time_a_judged_group_teaches_nothing():
    times = np.arange(600.0)
    groups = (times + np.random.default_rng(2).integers(0, 50, 600)) // 10
    for train, held in deal(np.arange(600) % 2, times=times, groups=groups):
        assert times[train].max() < times[held].min()
        assert not set(groups[train]) & set(groups[held])


@pytest.mark.parametrize(
    ("fold_keys", "complaint"),
    [
        ({"groups": np.zeros(60, int)}, "in one --group"),
        ({"times": np.zeros(60)}, "several times"),
        ({"times": np.arange(60.0), "groups": np.arange(60) % 3}, "drop --group"),
    ],
)
def test_ties_that_leave_nothing_to_judge_by_are_refused(fold_keys, complaint):
    with pytest.raises(BayescostError, match=complaint):
        deal(np.arange(60) % 2, **fold_keys)
