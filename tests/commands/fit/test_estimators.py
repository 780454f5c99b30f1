"""Another library's classifier as `model` in the Python interface."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from bayescost_cli import api

COSTS = {"miss_cost": {"ok": 1, "fraud": 3}}
FRAME = pd.DataFrame(
    {
        "x": np.linspace(-2, 2, 40),
        "shop": pd.Categorical(list("ab") * 20),
        "y": ["ok"] * 18 + ["fraud", "ok"] * 11,
    },
    index=[7, 3] * 20,
)


def pipeline():
    encoder = make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression()).fit(FRAME[["shop", "x"]], FRAME["y"])


def test_a_pipeline_gets_its_own_columns_and_its_classes_are_matched_by_name():
    model = pipeline()
    chances = model.predict_proba(FRAME[["shop", "x"]])[:, 0]
    decided = api.decide(FRAME, COSTS, model=model, add=["posteriors"])
    assert list(decided) == [*FRAME, "decision", "expected_cost", "posterior_ok", "posterior_fraud"]
    assert decided["posterior_fraud"].to_numpy() == pytest.approx(chances)
    scored = api.report(FRAME.assign(p=chances), COSTS, prob={"fraud": "p"}, label="y")
    assert (
        api.report(FRAME, COSTS, model=model, label="y")["realized"]["total"] == scored["realized"]["total"]
    )
    assert api.decide(FRAME[:0], COSTS, model=model).empty


class Fixed:
    classes_ = (False, True)

    def __init__(self, answer):
        self.answer = answer

    def predict_proba(self, frame):
        assert list(frame) == list(FRAME)
        return [self.answer] * len(frame)


def test_any_object_will_do_and_its_answers_are_checked():
    costs = {"miss_cost": {1: 1, 0: 1}}
    assert set(api.decide(FRAME, costs, model=Fixed([0.2, 0.8]))["decision"]) == {1}
    for answer, complaint in (([0.9, 0.8], "sum to 1.7"), ([0.8], "shape")):
        with pytest.raises(api.BayescostError, match=complaint):
            api.decide(FRAME, costs, model=Fixed(answer))


def test_what_does_not_fit_is_named():
    for frame, costs, flags, complaint in (
        (FRAME.rename(columns={"shop": "shops"}), COSTS, {}, 'no column "shop"'),
        (FRAME, {"miss_cost": {"good": 1, "bad": 3}}, {}, "the estimator's classes"),
        (FRAME, COSTS, {"scores": "logit"}, "scores does not apply"),
    ):
        with pytest.raises(api.BayescostError, match=complaint):
            api.decide(frame, costs, model=pipeline(), **flags)
    for model, lacking in ((LogisticRegression(), "classes_"), (LinearSVC(), "predict_proba")):
        with pytest.raises(TypeError, match=f"has no {lacking}"):
            api.decide(FRAME, COSTS, model=model)
