"""Each method against an independent library or a closed form, and what must hold for all of them."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayescost_cli.commands.fit.leaks import count_copies, gives_label_away
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.models.features import Feature
from bayescost_cli.models.file import parse_model
from bayescost_cli.models.fitting import boosting
from bayescost_cli.models.fitting.booster import Binned
from bayescost_cli.models.fitting.design import Design
from bayescost_cli.models.fitting.folds import Fold
from bayescost_cli.models.fitting.linear import Regression, to_scores
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.model import Method

pytestmark = pytest.mark.filterwarnings("error")

METHODS = list(Method)
GENERATIVE = ["naive-bayes", "lda", "qda"]
MEANS = np.array([[0, 0, 0], [1, 0.5, 0], [0, 1.5, -1]])
SHAPES = [np.eye(3), np.array([[1, 0.8, 0], [0, 0.6, 0], [0, 0.3, 1]]), np.diag([2, 0.5, 1])]


def blobs(rows, classes=3, seed=0):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(rows) % (classes + 1) % classes)
    return MEANS[labels] + np.einsum(
        "ri,rij->rj", random.normal(size=(rows, 3)), np.array(SHAPES)[labels]
    ), labels


def test_naive_bayes_on_numbers_is_scikit_learns(train):
    x, y = blobs(300)
    expected = GaussianNB(var_smoothing=0).fit(x, y).predict_proba(x)
    assert train(x, y, "naive-bayes").posteriors(x) == pytest.approx(expected)


def test_naive_bayes_on_categories_is_scikit_learns(train):
    x, y = blobs(300)
    x = np.digitize(x, [0, 1])
    expected = CategoricalNB(alpha=1).fit(x, y).predict_proba(x)
    assert train(x, y, "naive-bayes", categorical=range(3)).posteriors(x) == pytest.approx(expected)


def test_lda_approaches_scikit_learns(train):
    x, y = blobs(4000)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y).predict_proba(x[:200])
    assert train(x, y, "lda").posteriors(x[:200]) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("present", [[0, 1, 2], [0, 2], [1]])
def test_qda_is_the_normal_density_of_the_features_that_are_present(train, present):
    x, y = blobs(20_000)
    seen, new = x[:, present], np.full((100, 3), np.nan)
    new[:, present] = seen[:100]
    joint = [
        multivariate_normal(seen[y == k].mean(axis=0), np.cov(seen[y == k].T)).logpdf(seen[:100])
        + np.log(np.mean(y == k))
        for k in range(3)
    ]
    assert train(x, y, "qda").posteriors(new) == pytest.approx(softmax(joint, axis=0).T, abs=5e-3)


@pytest.mark.parametrize("method", GENERATIVE)
def test_a_row_of_gaps_gets_the_priors(train, method):
    x, y = blobs(40)
    x[:, 2] = x[:, 2] > 0
    assert train(x, y, method, categorical=[2]).posteriors([[np.nan] * 3])[0] == pytest.approx(
        [0.5, 0.25, 0.25]
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_untuned_logistic_is_scikit_learns(train, classes):
    x, y = blobs(16, classes)
    expected = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(x, y).predict_proba(x)
    assert train(x, y, "logistic").posteriors(x) == pytest.approx(expected, abs=1e-4)


def test_logistic_recovers_the_true_posteriors(train):
    random = np.random.default_rng(1)
    x = np.column_stack([random.normal(50, 10, 20_000), random.integers(0, 3, 20_000)])
    x[::5, 0] = np.nan
    truth = expit(np.nan_to_num((x[:, 0] - 50) / 8, nan=1) + np.array([-2, 0, 0.5])[x[:, 1].astype(int)])
    model = train(x, random.random(len(x)) < truth, "logistic", categorical=[1])
    assert model.posteriors(x)[:, 1] == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("classes", [2, 3])
def test_stored_trees_score_as_xgboosts_own_booster_does(classes):
    x, y = blobs(1500, classes)
    random = np.random.default_rng(2)
    x[:, 1] = np.where(
        random.random(len(y)) < 0.8, y + random.integers(0, 4, len(y)), random.integers(0, 300, len(y))
    )
    x[random.random(x.shape) < 0.1 * (1 + y[:, None])] = np.nan
    features = (Feature("a"), Feature("b", tuple(map(str, range(300)))), Feature("c"))
    sample, held = Sample(features, x.T, Outcomes(y, np.ones(len(y)), classes)), np.arange(len(y)) < 500
    booster = boosting._ScoreBooster(Binned(sample), sample.outcomes, Fold(~held, held), seed=0)
    booster.grow(20)
    stored = boosting._mean_of([booster], 20, sample).scores(x[held].T)
    assert softmax(stored, axis=0) == pytest.approx(softmax(booster.held_out(), axis=0), abs=1e-4)


def test_a_tree_splits_midway_between_the_observed_values(train):
    model = train([[0]] * 50 + [[10]] * 50, [0] * 50 + [1] * 50, "boosting")
    assert model.posteriors([[-99], [4.9], [5.1], [99]]).argmax(axis=1).tolist() == [0, 0, 1, 1]


def test_auto_nears_the_true_posteriors_of_an_interaction_and_a_skewed_trend(train):
    random = np.random.default_rng(3)
    z = random.normal(size=(8000, 3))
    truth = expit(1.5 * np.sign(z[:, 0] * z[:, 1]) + z[:, 2] - 1)
    x, y = np.column_stack([z[:, :2], np.exp(3 * z[:, 2])]), random.random(len(z)) < truth
    model = train(x[:3000], y[:3000], "auto")
    loss = log_loss(y[3000:], model.posteriors(x[3000:]))
    assert loss < log_loss(y[3000:], truth[3000:]) + 0.03
    assert log_loss(y[:3000], model.held_out) == pytest.approx(loss, abs=0.03)


def test_qda_joins_the_blend_only_where_it_helps(train):
    random = np.random.default_rng(4)
    y, z = np.arange(400) % 2, random.normal(size=(400, 8))
    correlated = np.where(y[:, None], z, 0.6 * z + 0.8 * random.normal(size=(400, 1)))
    assert "qda" in train(correlated, y, "auto").members
    assert "qda" not in train(z + 0.3 * y[:, None], y, "auto").members


def test_a_kernel_joins_where_borders_run_at_an_angle_and_lowers_the_loss(train):
    random = np.random.default_rng(10)
    z = random.normal(size=(1300, 2))
    x = np.column_stack(
        [z @ random.normal(size=(2, 6)) + random.normal(0, 0.3, (1300, 6)), random.normal(size=1300)]
    )
    y = (np.arctan2(*z.T) // (np.pi / 3) % 3).astype(int)
    blend, trees = train(x[:300], y[:300], "auto"), train(x[:300], y[:300], "boosting", calibrate=True)
    assert "kernel" in blend.members
    assert log_loss(y[300:], blend.posteriors(x[300:])) < log_loss(y[300:], trees.posteriors(x[300:]))


def test_one_booster_on_all_rows_is_about_as_good_as_the_mean_of_five_and_smaller(train, monkeypatch):
    random = np.random.default_rng(11)
    x = random.normal(size=(6000, 3))
    y = random.random(6000) < expit(3 * x[:, 0] * x[:, 1] + x[:, 2])
    mean = train(x[:2000], y[:2000], "boosting")
    monkeypatch.setattr(boosting, "_ROWS_FOR_ONE_BOOSTER", 0)
    one = train(x[:2000], y[:2000], "boosting")
    assert len(one.file) < 0.6 * len(mean.file)
    assert log_loss(y[2000:], one.posteriors(x[2000:])) < 1.02 * log_loss(y[2000:], mean.posteriors(x[2000:]))


def test_auto_grows_no_trees_for_many_classes_of_few_rows(train):
    random = np.random.default_rng(12)
    y = np.arange(360) % 60
    x = 3 * random.normal(size=(60, 6))[y] + random.normal(size=(360, 6))
    model = train(x, y, "auto")
    assert "boosting" not in model.members
    assert np.mean(model.held_out.argmax(axis=1) == y) > 0.85


@pytest.mark.parametrize(("method", "most"), [("lda", "1,000"), ("qda", "707")])
def test_too_many_covariances_are_refused_with_the_limit(train, method, most):
    with pytest.raises(BayescostError, match=f"at most {most} numeric features"):
        train(np.eye(30, 1001), np.arange(30) % 2, method)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("categories", [5, 150, 400])
def test_the_ridge_optimum_is_scikit_learns_in_dense_sparse_and_wide_designs(classes, categories):
    random = np.random.default_rng(13)
    y, weights = np.arange(800) % classes, random.uniform(0.2, 2, 800)
    columns = np.array(
        [random.normal(y), (random.integers(0, categories, 800) // 2 * 2 + y // 2) % categories]
    )
    features = Feature("x"), Feature("c", tuple(map(str, range(categories))))
    sample = Sample(features, columns, Outcomes(y, weights, classes))
    design = Design(sample, ranked=False).matrix
    found = softmax(to_scores(Regression(design, sample.outcomes).solve(1.0), design), axis=0).T
    theirs = LogisticRegression(solver="newton-cg", tol=1e-9).fit(design[:, :-1], y, weights)
    assert found == pytest.approx(theirs.predict_proba(design[:, :-1]), abs=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_held_out_posteriors_learn_nothing_from_noise(train, method):
    random = np.random.default_rng(5)
    x, y = np.column_stack([random.normal(size=(300, 10)), random.integers(0, 150, 300)]), np.arange(300) % 2
    assert log_loss(y, train(x, y, method, categorical=[10]).held_out) > np.log(2) - 0.02


@pytest.mark.parametrize("method", METHODS)
def test_a_unit_changes_nothing(train, method):
    x, y = blobs(120, classes=2)
    rescaled = x * [2.0**900, 2.0**-900, 1]
    assert train(rescaled, y, method).posteriors(rescaled) == pytest.approx(train(x, y, method).posteriors(x))


@pytest.mark.parametrize("method", METHODS)
def test_awkward_columns_and_a_one_row_class_still_fit(train, method):
    x, y = blobs(200, classes=2)
    x[:, 0] += 2 * y
    y[0] = 2
    outlier, lone = np.where(np.arange(200) == 7, 1e308, x[:, 1]), np.where(np.arange(200) == 3, 1, np.nan)
    x = np.column_stack([x, x[:, 0], np.full(200, 5), outlier, lone, np.where(y, x[:, 2], 0) * (y == 2)])
    posteriors = train(x, y, method).posteriors([*x, [-1e308] * 8, [np.nan] * 8])
    assert np.isfinite(posteriors).all()
    assert np.mean(posteriors[:200].argmax(axis=1) == y) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_feature_leaves_the_priors(train, method):
    assert train([[5]] * 100, [0, 1, 1, 1] * 25, method).posteriors([[5], [9]])[:, 1] == pytest.approx(
        0.75, abs=0.02
    )


@pytest.mark.parametrize("method", GENERATIVE)
def test_a_weight_counts_rows(train, method):
    x, y = blobs(60)
    x[:, 2], counts = x[:, 2] > 0, np.arange(60) % 4 + 1
    repeated = train(x.repeat(counts, axis=0), y.repeat(counts), method, categorical=[2])
    assert train(x, y, method, counts, categorical=[2]).posteriors(x) == pytest.approx(repeated.posteriors(x))


@pytest.mark.parametrize("method", ["logistic", "boosting", "auto"])
def test_a_frequency_table_fits_as_its_rows_do(train, method):
    x, y = np.arange(24)[:, None] // 2, np.arange(24) % 2
    counts = np.random.default_rng(6).integers(1, 40, 24)
    repeated = train(x.repeat(counts, axis=0), y.repeat(counts), method, categorical=[0])
    assert train(x, y, method, counts, categorical=[0]).file == repeated.file


@pytest.mark.parametrize("method", ["logistic", "boosting", "auto"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_weights_undo_a_resampling_in_any_unit(train, method, unit):
    x, y = np.random.default_rng(7).normal(size=(600, 1)), np.arange(600) % 2
    posteriors = train(x, y, method, np.where(y, 1, 9) * unit).posteriors(x)
    assert posteriors[:, 1].mean() == pytest.approx(0.1, abs=0.02)


def test_the_seed_decides_the_file_and_the_number_of_cores_does_not(train, monkeypatch):
    x, y = blobs(200)
    first = train(x, y, "auto", seed=1).file
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert first == train(x, y, "auto", seed=1).file != train(x, y, "auto", seed=2).file


@pytest.mark.parametrize("method", METHODS)
def test_a_rows_posterior_does_not_depend_on_its_block(train, method):
    x, y = blobs(100)
    x[::7, 1] = np.nan
    model = parse_model(train(x, y, method).file, "model")
    one_by_one = np.hstack([model.log_posteriors(row[None]) for row in x])
    assert (model.log_posteriors(x) == one_by_one).all()


def test_auto_with_too_few_rows_says_so_and_is_naive_bayes(train):
    x, y = blobs(12)
    model = train(x, y, "auto")
    assert model.file == train(x, y, "naive-bayes").file
    assert model.held_out is None
    assert "too few" in model.warnings[0]


def test_calibration_cures_naive_bayes_of_counting_one_feature_five_times(train):
    random = np.random.default_rng(8)
    y = random.random(5000) < 0.3
    z = random.normal(y)
    truth, x = expit(z - 0.5 + np.log(3 / 7)), np.tile(z[:, None], 5)
    assert np.abs(train(x, y, "naive-bayes").posteriors(x)[:, 1] - truth).max() > 0.2
    assert np.abs(train(x, y, "naive-bayes", calibrate=True).posteriors(x)[:, 1] - truth).mean() < 0.02


def test_leaks_are_told_from_strong_features():
    random = np.random.default_rng(9)
    y = np.sort(random.random(2000) < 0.1).astype(int)
    ids = np.arange(2000.0)
    assert gives_label_away(y * random.uniform(1, 9, 2000), y, is_categorical=False)
    assert gives_label_away(2.0 * random.integers(0, 9, 2000) + y, y, is_categorical=True)
    assert gives_label_away(np.where(y, ids, np.nan), y, is_categorical=True)
    assert not gives_label_away(random.normal(3 * y), y, is_categorical=False)
    assert not gives_label_away(ids, y, is_categorical=True)
    assert not gives_label_away(np.zeros(2000), y, is_categorical=False)


def test_copies_are_told_from_rows_that_are_alike_by_chance():
    x, y = blobs(300)
    assert count_copies(np.vstack([x, x[:100]]), np.concatenate([y, y[:100]])) == 100
    assert count_copies(np.vstack([x, x[:100]]), np.concatenate([y, y[100:200]])) == 0
    assert count_copies(x, y) == count_copies(np.sign(x), y) == 0
