"""`MinimumCostClassifier` and `cost_scorer`, against the rule written out in NumPy."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from bayescost_cli import api

RANDOM = np.random.default_rng(3)
X = pd.DataFrame({"risk": RANDOM.normal(size=300), "price": RANDOM.uniform(1, 60, 300), "decision": 0.0})
Y = np.digitize(X["risk"] + RANDOM.normal(size=300), [0, 1.5]) * 5
WEIGHTS = RANDOM.integers(0, 4, 300)
MISSES = "{miss_cost: {10: 8, 0: 1, 5: 2}}"
REFUNDS = {"costs": {y: {"ship": f"price * {y / 10}", "hold": 6} for y in (0, 5, 10)}}
HARD = {"sum": {"hold": 1}, "at_most": 9, "hard": True}


def model(**options):
    return LogisticRegression(max_iter=500, **options)


def holds(estimator, features=X):
    return estimator.predict_proba(features) @ [0, 0.5, 1] * X["price"].to_numpy() > 6


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    results = check_estimator(api.MinimumCostClassifier(LogisticRegression()), on_fail=None)
    assert len(results) > 50
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, np.asarray, sparse.csr_array])
def test_it_predicts_the_cheapest_class_as_y_spells_it(kind):
    features = kind(X)
    chooser = sklearn.clone(api.MinimumCostClassifier(model(), api.load_costs(MISSES)))
    chooser = pickle.loads(pickle.dumps(chooser.fit(features, Y, sample_weight=WEIGHTS)))
    chances = model().fit(features, Y, sample_weight=WEIGHTS).predict_proba(features)
    expected = (chances * [1, 2, 8]).argmax(axis=1) * 5
    np.testing.assert_array_equal(chooser.predict(features), expected, strict=True)
    assert chooser.score(features, Y) == (expected == Y).mean()


def test_formulas_read_the_columns_of_x_and_accuracy_is_refused_for_other_actions():
    fitted = make_pipeline(StandardScaler(), model()).fit(X, Y)
    chooser = api.MinimumCostClassifier(FrozenEstimator(fitted), REFUNDS).fit(X, Y)
    assert chooser.predict(X).tolist() == np.where(holds(fitted), "hold", "ship").tolist()
    assert chooser.actions_.tolist() == ["ship", "hold"]
    with pytest.raises(api.BayescostError, match="cost_scorer"):
        chooser.score(X, Y)


def test_the_scorer_is_minus_the_weighted_mean_cost():
    fitted, scorer = model().fit(X, Y), pickle.loads(pickle.dumps(api.cost_scorer(REFUNDS)))
    paid = np.where(holds(fitted), 6, X["price"] * Y / 10)
    assert scorer(fitted, X, pd.Series(Y)) == pytest.approx(-paid.mean())
    assert scorer(fitted, X, Y, sample_weight=WEIGHTS) == pytest.approx(-np.average(paid, weights=WEIGHTS))
    with pytest.raises(api.BayescostError, match="gaps"):
        scorer(fitted, X, np.where(Y == 5, np.nan, Y))


def test_a_model_that_is_worse_than_chance_is_scored_all_the_same():
    backwards, costs = model().fit(X, Y == 0), {"miss_cost": {False: 1, True: 1}}
    assert api.cost_scorer(costs)(backwards, X, Y > 0) == pytest.approx(backwards.score(X, Y > 0) - 1)


def test_a_search_passes_weights_on_with_or_without_routing():
    folds, scorer = [(np.arange(200), np.arange(200, 300))], api.cost_scorer(REFUNDS)
    fitted = GaussianNB().fit(X[:200], Y[:200], WEIGHTS[:200])
    expected = pytest.approx(scorer(fitted, X[200:], Y[200:], WEIGHTS[200:]))
    chooser, grid = api.MinimumCostClassifier(GaussianNB(), REFUNDS), {"estimator__var_smoothing": [50, 1e-9]}
    search = GridSearchCV(
        chooser, grid, scoring={"cost": scorer}, refit="cost", cv=folds, error_score="raise"
    )
    assert search.fit(X, Y, sample_weight=WEIGHTS).best_score_ == expected
    with sklearn.config_context(enable_metadata_routing=True):
        chooser.set_fit_request(sample_weight=True)
        scorer.set_score_request(sample_weight=True)
        found = cross_validate(chooser, X, Y, scoring=scorer, cv=folds, params={"sample_weight": WEIGHTS})
    assert found["test_score"][0] == expected


@pytest.mark.parametrize(
    ("estimator", "costs", "complaint"),
    [
        (LinearSVC(), None, "no predict_proba"),
        (model(), {"miss_cost": {0: 1, 5: 2}}, "estimator's classes"),
        (model(), REFUNDS | {"constraints": {"desk": HARD}}, "api.decide"),
    ],
)
def test_fit_refuses_what_could_not_predict(estimator, costs, complaint):
    with pytest.raises(api.BayescostError, match=complaint):
        api.MinimumCostClassifier(estimator, costs).fit(X, Y)


@pytest.mark.parametrize("kind", [np.ndarray.tolist, sparse.csr_array])
def test_decide_takes_any_features_that_the_estimator_does(kind):
    fitted = model().fit(features := X.to_numpy(), Y)
    found, wanted = (api.decide(each, MISSES, model=fitted) for each in (kind(features), features))
    assert found["decision"].equals(wanted["decision"])


def test_a_feature_s_name_may_have_lost_its_spaces_as_in_lightgbm():
    names, scores = ["a_risk"], lambda rows: np.column_stack([1 - rows["a risk"], rows["a risk"]])
    fitted = SimpleNamespace(classes_=[0, 1], feature_names_in_=names, predict_proba=scores)
    found = api.decide(pd.DataFrame({"a risk": [0.1, 0.9]}), "{miss_cost: {0: 1, 1: 1}}", model=fitted)
    assert found["decision"].tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_rule_does_not_let_the_order_of_a_request_s_keys_swap_features():
    row, swapped = X.iloc[0].to_dict(), X.iloc[0, ::-1].to_dict()
    named, unnamed = (api.Rule(REFUNDS, model=model().fit(x, Y), prefix="my ") for x in (X, X.to_numpy()))
    with pytest.raises(ValueError, match="features"):
        unnamed({"price": 1})
    assert named(swapped) == named(row) == pytest.approx(unnamed(row))
    with pytest.raises(api.BayescostError, match="by position"):
        unnamed(swapped)


def test_neither_scikit_learn_nor_polars_is_imported_unasked(work):
    code = "import sys; from bayescost_cli.api import *; print({'sklearn', 'polars'} & set(sys.modules))"
    assert work.shell(f'{sys.executable} -c "{code}"').out == "set()\n"
