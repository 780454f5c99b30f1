import pandas as pd
import pytest

from bayescost_cli import api

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"miss_cost": {"no": 1, "yes": 3}}


def warnings_of(columns, costs=COSTS, **options):
    return api.report(pd.DataFrame(columns), costs, **options)["warnings"]


def test_a_score_column_for_no_known_class():
    [warning] = warnings_of({"z_no": [1], "z_yes": [2], "z_maybe": [3]}, scores="logit")
    assert '"z_maybe"' in warning


def test_priors_that_have_no_effect():
    [warning] = warnings_of({"no": [1], "yes": [0]}, COSTS | {"priors": {"train": "uniform"}})
    assert "no effect" in warning


def test_priors_that_would_be_applied_twice():
    costs = COSTS | {"priors": {"train": "uniform", "deploy": {"no": 0.9, "yes": 0.1}}}
    decided = api.decide(pd.DataFrame({"s": [0.5]}), costs, prob={"yes": "s"}, add="posteriors")
    with pytest.raises(api.BayescostError, match="would do so again"):
        warnings_of(decided, costs, decided="decision")
    assert warnings_of(decided, costs, decided="decision", prob={"yes": "s"}) == []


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


def test_a_few_rows_cannot_estimate_a_class_away():
    costs = {"miss_cost": {"no": 1, "yes": 20}, "priors": {"train": "uniform", "deploy": "estimate"}}
    decided = api.decide(pd.DataFrame({"s": [0.45, 0.01]}), costs, prob={"yes": "s"})
    assert decided["decision"].tolist() == ["yes", "no"]
