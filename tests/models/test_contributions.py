"""A row's contributions against its score, against Shapley's definition, and against XGBoost's own."""

from itertools import combinations
from math import comb

import numpy as np
import pytest

from bayescost_cli.models.features import Feature
from bayescost_cli.models.file import parse_model
from bayescost_cli.models.fitting import boosting
from bayescost_cli.models.fitting.booster import Binned
from bayescost_cli.models.fitting.folds import Fold
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.forest import Split
from bayescost_cli.models.model import Method
from bayescost_cli.models.terms import Gaussian, Kernel
from bayescost_cli.models.trees import Trees

pytestmark = pytest.mark.filterwarnings("error")


def mixed(classes, rows=150):
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    x = random.normal(y[:, None] * [0.6, -0.3, 0.3, 0], 1 + 0.2 * y[:, None], (rows, 4))
    x[:, 1] += x[:, 0] / 2
    x[:, 2] = np.digitize(x[:, 2], [-0.5, 0.5])
    x[random.random(x.shape) < 0.1] = np.nan
    return x, y


def odds(scores):
    return scores[..., 1:, :] - scores[..., :1, :]


def contributions(term, columns, classes):
    totals = np.zeros((len(columns), classes, columns.shape[1]))
    term.contribute(columns, totals)
    return totals


def shapley(worth, count):
    """`worth` is what the known features score."""
    return [
        sum(
            (worth({*known, feature}) - worth(set(known))) / (count * comb(count - 1, size))
            for size in range(count)
            for known in combinations(set(range(count)) - {feature}, size)
        )
        for feature in range(count)
    ]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", list(Method))
def test_contributions_add_up_to_the_score_less_that_of_an_average_training_row(train, method, classes):
    x, y = mixed(classes)
    model = parse_model(train(x, y, method, categorical=[2]).file, "model")
    scores = odds(model.log_posteriors(x))
    total = odds(model.contributions(x)).sum(axis=0)
    assert np.ptp(scores) > 0.5
    assert total == pytest.approx(scores - scores.mean(axis=1, keepdims=True), abs=1e-4)


def test_a_tree_that_asks_twice_about_one_feature_gives_shapleys_values():
    tree = Split(
        0,
        0.0,
        True,
        Split(1, (1,), True, 1.0, -2.0),
        Split(2, 0.5, False, Split(0, 1.0, False, 3.0, 7.0), 0.5),
    )
    random = np.random.default_rng(1)
    columns = np.array([random.normal(size=400), random.integers(0, 3, 400), random.normal(size=400)])
    columns[random.random(columns.shape) < 0.1] = np.nan

    def goes_right(node, values):
        passes = np.isin(values, node.test) if isinstance(node.test, tuple) else values >= node.test
        return np.where(np.isnan(values), not node.missing_goes_left, passes)

    def worth(node, row, known, here):
        if not isinstance(node, Split):
            return node
        right = goes_right(node, columns[node.feature])
        share = right[row] if node.feature in known else right[here].mean()
        return (1 - share) * worth(node.left, row, known, here & ~right) + share * worth(
            node.right, row, known, here & right
        )

    found = contributions(Trees(((tree, 4.0),)).counting(columns, np.ones(400)), columns, 1)
    for row in range(30):
        expected = shapley(lambda known, row=row: worth(tree, row, known, np.ones(400, bool)), 3)
        assert found[:, 0, row] == pytest.approx(expected)


def test_boosted_trees_rank_features_as_xgboosts_treeshap_does():
    """XGBoost weighs a leaf by its hessian and not by its rows, so the two agree only closely."""
    x, y = mixed(2, 1500)
    sample = Sample(tuple(map(Feature, "abcd")), x.T, Outcomes(y, np.ones(len(y)), 2))
    everyone = np.ones(len(y), bool)
    booster = boosting._ScoreBooster(Binned(sample), sample.outcomes, Fold(everyone, everyone), seed=0)
    booster.grow(5)
    trees = boosting._mean_of([booster], 5, sample).terms[0].counting(x.T, np.ones(len(y)))
    theirs = booster._booster.predict(booster._matrices[1], pred_contribs=True)[:, :-1].T
    assert np.abs(theirs).max() > 0.3
    assert contributions(trees, x.T, 2)[:, 1] == pytest.approx(theirs, abs=0.02)


def test_a_normal_density_gives_shapleys_values_against_a_row_of_zeros():
    random = np.random.default_rng(2)
    roots, row = random.normal(size=(2, 3, 5)), random.normal(size=(3, 1))
    term = Gaussian((0, 1, 2), random.normal(size=(2, 3)), roots @ roots.swapaxes(1, 2))
    expected = shapley(
        lambda known: odds(term.scores(row * np.isin(range(3), list(known))[:, None])).item(), 3
    )
    assert odds(contributions(term, row, 2)).ravel() == pytest.approx(expected)


def test_a_kernels_contributions_add_up_and_leave_out_what_is_average_or_missing():
    random = np.random.default_rng(3)
    term = Kernel((0, 2, 3), np.array([1, 2, 3.0]), random.normal(size=(7, 3)), random.normal(size=(2, 7)))
    columns = np.column_stack(
        [random.normal(size=(4, 20)), [0, 1, np.nan, 2], [1e9, 0, -1e9, 0], np.zeros(4)]
    )
    found = contributions(term, columns, 2)
    assert found.sum(axis=0) == pytest.approx(term.scores(columns) - term.scores(np.zeros((4, 1))))
    assert not found[:3, :, 20].any()
