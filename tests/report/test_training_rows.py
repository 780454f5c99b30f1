"""A model is not judged on the rows that it learnt from."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bayescost_cli import api
from bayescost_cli.inputs.doubts.training import evidence, why_flattered
from bayescost_cli.models.features import Feature
from bayescost_cli.models.file import parse_model
from bayescost_cli.models.sketch import Sketch

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"costs": {"well": {"wait": 0, "treat": 1}, "sick": {"wait": 4, "treat": 0}}}


def patients(seed, count=800):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"fever": random.normal(size=count), "ward": random.choice(["a", "b"], count)})
    return frame.assign(y=np.where(random.random(count) < expit(frame["fever"] - 1), "sick", "well"))


def numbers(count):
    return [Feature(f"x{at}", None) for at in range(count)]


@pytest.fixture(scope="module")
def model():
    return api.fit(patients(0), "y", method="logistic")


def test_only_the_figures_that_the_model_has_no_part_in_stay(model):
    found = api.report(patients(0), COSTS, model=model, label="y", by="ward")
    trusted = api.report(patients(0), COSTS, model=model, label="y", trust="training")
    for key in ("total", "mean", "interval", "rates", "confusion", "cells"):
        assert found["realized"][key] is None
        assert "--held-out" in found["undefined"][f"realized.{key}"]
        assert trusted["realized"][key]
    assert found["groups"]["a"]["realized"]["mean"] is None
    assert found["calibration"]["verdict"] == "unknown"
    assert found["baselines"]["most_probable"]["realized"] is None
    assert found["baselines"]["best_constant"]["saving"] is None
    assert (
        found["baselines"]["best_constant"]["realized"] == trusted["baselines"]["best_constant"]["realized"]
    )
    assert found["decisions"] == trusted["decisions"]


@pytest.mark.parametrize(("old", "is_judged"), [(0, True), (8, True), (80, False)])
def test_a_few_training_rows_do_no_harm(model, old, is_judged):
    frame = pd.concat([patients(0)[:old], patients(1)])
    assert (api.report(frame, COSTS, model=model, label="y")["realized"]["mean"] is not None) == is_judged


def test_training_rows_without_a_label_do_not_count(model):
    frame = pd.concat([patients(0).assign(y=None), patients(1)])
    assert api.report(frame, COSTS, model=model, label="y")["realized"]["mean"] > 0


def test_a_challenger_cannot_win_on_its_own_training_rows(model):
    frame = patients(0).assign(p=0.3)
    found = api.report(frame, COSTS, prob={"sick": "p"}, label="y", versus_model={"new": model})
    assert found["realized"]["mean"] > 0
    assert found["versus"]["new"]["realized"] is None
    assert (found["contest"]["verdict"], "--held-out" in found["contest"]["reason"]) == ("unknown", True)


def test_an_uplift_model_is_not_judged_on_its_own_experiment():
    frame = patients(0).assign(arm=np.random.default_rng(5).choice(["wait", "treat"], 800))
    model = api.fit(frame, "y", treatment="arm", method="logistic")
    found = api.report(frame, COSTS, model=model, label="y", decided="arm", propensity=0.5)
    assert found["counterfactual"]["rule"]["mean"] is None
    assert "--held-out" in found["undefined"]["counterfactual.rule"]
    assert found["counterfactual"]["always"]["wait"]["rule_saves"]["mean"] is None
    assert found["counterfactual"]["always"]["wait"]["taken_saves"]["interval"]
    assert found["realized"]["mean"] == pytest.approx(found["counterfactual"]["taken"]["mean"])


def test_no_guarantee_comes_from_part_of_the_training_rows(model):
    bound = {"mean": 'truth == "sick"', "among": 'action == "wait"', "at_most": "30%", "confidence": "95%"}
    with pytest.raises(api.BayescostError, match="--held-out"):
        api.price(patients(0)[100:], COSTS | {"constraints": {"few": bound}}, model=model, label="y")


@pytest.mark.parametrize("values", [2, 6, 12, 30, 100])
def test_rows_that_are_equal_by_chance_are_no_training_rows(values):
    random = np.random.default_rng(values)
    for _ in range(20):
        old, new = np.floor(values * random.random((2, 1000, 3)) ** 2)
        sketch = Sketch.of(numbers(3), old, has_copies=False)
        assert sketch is None or why_flattered(evidence(sketch, new)) is None
    assert values < 30 or why_flattered(evidence(sketch, old))


def test_a_small_sketch_knows_a_large_table_even_in_single_precision():
    matrix = np.random.default_rng(0).normal(size=(200_000, 2))
    sketch = Sketch.of(numbers(2), matrix, has_copies=False)
    assert len(json.dumps(sketch.dump())) < 12_000
    assert why_flattered(evidence(sketch, matrix[:1000].astype(np.float32).astype(np.float64)))


def test_a_damaged_sketch_is_refused(model, tmp_path):
    model.save(tmp_path / "model.json")
    document = json.loads((tmp_path / "model.json").read_text())
    document["sketch"]["hashes"] = "not base 64"
    with pytest.raises(api.BayescostError, match="hashes"):
        parse_model(json.dumps(document).encode(), "model.json")
