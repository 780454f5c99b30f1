import pandas as pd
import pytest

from bayescost_cli import api

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"miss_cost": {"no": 1, "yes": 3}}


def warnings_of(columns, costs=COSTS, **options):
    return api.report(pd.DataFrame(columns), costs, **options)["warnings"]


def test_probabilities_passed_as_logits():
    [warning] = warnings_of({"no": [0.8] * 20, "yes": 0.2}, scores="logit")
    assert "in 20 of 20 rows" in warning
    assert warnings_of({"no": [1.8] * 20, "yes": -0.8}, scores="logit") == []


def test_a_feature_that_was_recoded_since_the_fit():
    history = pd.DataFrame({"plan": ["basic", "basic", "plus", "plus"] * 9, "y": ["no", "yes", "no"] * 12})
    model = api.fit(history, "y", method="naive-bayes")
    unseen, drift = warnings_of({"plan": ["B", "P"] * 10}, model=model)
    assert '"plan" holds a category that the model never saw' in unseen
    assert drift.startswith('drift: the feature "plan"')
    assert warnings_of({"plan": ["Basic", "plus"] * 20 + ["new"]}, model=model) == []


def test_a_score_column_for_no_known_class():
    [warning] = warnings_of({"z_no": [1], "z_yes": [2], "z_maybe": [3]}, scores="logit")
    assert '"z_maybe"' in warning


def test_priors_that_have_no_effect():
    [warning] = warnings_of({"no": [1], "yes": [0]}, COSTS | {"priors": {"train": "uniform"}})
    assert "no effect" in warning


def test_priors_that_would_be_applied_twice():
    costs = COSTS | {"priors": {"train": "uniform", "deploy": {"no": 0.9, "yes": 0.1}}}
    decided = api.decide(pd.DataFrame({"s": [0.5]}), costs, prob={"yes": "s"}, add="posteriors")
    [warning] = warnings_of(decided, costs, decided="decision")
    assert "twice" in warning


def test_past_decisions_that_broke_a_bar():
    columns = {"no": [0.5], "yes": 0.5, "consent": 0, "taken": "yes"}
    [warning] = warnings_of(columns, COSTS | {"allow": {"yes": "consent"}}, decided="taken")
    assert "in 1 row, --decided gives an action that allow bars" in warning


def test_outcomes_that_are_not_all_there():
    costs, options = (
        COSTS | {"priors": {"deploy": "uniform"}},
        {"scores": "likelihood", "weight_by_evidence": True},
    )
    [warning] = warnings_of({"no": [0.1, 0.9], "yes": [0.5, 0.2]}, costs, **options)
    assert "not the Bayes risk" in warning
    assert warnings_of({"no": [1, 9], "yes": [8, 2]}, costs, **options) == []


def test_decide_warns_of_a_matrix_that_looks_transposed(work):
    costs = "costs: {ok: {ok: 0, fraud: 9}, fraud: {ok: 1, fraud: 0}}"
    job = work.job("ok,fraud\n0.5,0.5\n", costs)
    assert 'looks transposed: missing "fraud" costs less' in work.run(f"decide {job} -q").err
