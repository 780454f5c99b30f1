import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from bayescost_cli import api
from bayescost_cli.commands.decide import passes

from support import SICK_COSTS, parse_csv

WARD = "id,well,sick\na,0.6,0.4\nb,0.2,0.8\nc,0.6,0.4\nd,0.9,0.1\n"
COSTS = {
    "params": {"fee": 2},
    "costs": {
        "no": {"leave": 0, "mail": 1, "call": "fee"},
        "yes": {"leave": "value", "mail": "1 + value / 2", "call": "fee"},
    },
    "allow": {"call": "has_phone"},
    "limits": {"mail": 25, "call": "10%"},
}


def test_the_earlier_of_two_equal_rows_gets_the_slot(work):
    rows = work.decide(WARD, flags="--limit treat=2 --add margin")
    assert [(row["decision"], row["margin"]) for row in rows] == [
        ("treat", "2.4"),
        ("treat", "6.8"),
        ("wait", "-2.4"),
        ("wait", "0.9"),
    ]


def test_the_report_prices_a_limit_in_words(work):
    text = work.run(f"report {work.job(WARD, SICK_COSTS + 'currency: GBP')} --limit treat=25%").out
    assert "treat: 1 of 1 used; one more would save about 2.4 GBP." in text
    assert "The limits change 2 decisions, at an expected cost of 4.8 GBP" in text


def test_a_limit_that_does_not_bind_changes_nothing(work):
    assert work.decide(WARD, flags="--limit treat=3") == work.decide(WARD)


def test_impossible_limits_are_refused_with_the_numbers(work):
    message = work.refusal(WARD, flags="--limit treat=1 --limit wait=50%")
    assert "4 rows" in message
    assert "room for 3" in message


def test_bad_rows_take_no_slot_and_do_not_count_towards_a_share(work):
    rows = work.decide(WARD + "e,x,y\nf,,\n", flags="--limit treat=50% --on-bad blank")
    assert [row["decision"] for row in rows] == ["treat", "treat", "wait", "wait", "", ""]


def test_a_long_pipe_gives_the_files_result(work):
    scores = np.random.default_rng(0).integers(0, 100, 300_000) / 100
    job = work.job(pd.DataFrame({"row": range(len(scores)), "s": scores}).to_csv(index=False))
    flags = "--prob sick=s --limit treat=7% -q"
    piped = work.shell(
        f"(head -1000 table.csv; sleep 1; tail -n +1001 table.csv) | bayescost decide -c costs.yaml {flags}"
    )
    assert piped.out == work.run(f"decide {job} {flags}").out
    assert sum(row["decision"] == "treat" for row in parse_csv(piped.out)) == 21_000


@pytest.mark.parametrize("seed", range(5))
def test_a_sweep_under_limits_agrees_with_an_assignment_solver(seed, monkeypatch):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 17)
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"p": random.random(150), "value": random.lognormal(2, 1, 150)})
    frame["has_phone"] = random.integers(0, 2, 150)
    loss, seats = (frame["p"] * frame["value"]).to_numpy(), np.repeat([0, 1, 2], [150, 25, 15])

    def risks(fee):
        return np.column_stack([loss, 1 + loss / 2, np.where(frame["has_phone"], fee, np.inf)])

    def optimum(fee):
        return seats[linear_sum_assignment(risks(fee)[:, seats])[1]]

    def total(fee, actions):
        return risks(fee)[np.arange(150), actions].sum()

    report = api.report(frame, COSTS, prob={"yes": "p"}, sweep={"fee": [0, 2, 12]})
    assert report["expected"]["total"] == pytest.approx(total(2, optimum(2)))
    assert report["limits_cost"]["total"] == pytest.approx(total(2, optimum(2)) - risks(2).min(axis=1).sum())
    for step in report["sweep"]:
        fee = step["value"]
        assert step["changed"] == (optimum(fee) != optimum(2)).sum()
        assert step["regret"] == pytest.approx(total(fee, optimum(2)) - total(fee, optimum(fee)), abs=1e-9)


@pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")
@pytest.mark.parametrize("limits", [None, {"mail": 1}])
def test_a_swept_value_that_cannot_work_costs_no_row_its_decision(limits):
    costs = {
        "params": {"k": 5},
        "costs": {"no": {"leave": 0, "mail": "1 / (size - k)"}, "yes": {"leave": 3, "mail": 0}},
    }
    frame = pd.DataFrame({"p": 0.5, "size": [1, 2]})
    options = {"prob": {"yes": "p"}, "sweep": {"k": [2, 0, 6]}, "limits": limits}
    report = api.report(frame, costs | {"allow": {"leave": "size < k"}}, **options)
    assert (report["rows"], report["bad_rows"]) == (2, 0)
    assert [step["changed"] for step in report["sweep"]] == [None, None if limits else 0, 0]
