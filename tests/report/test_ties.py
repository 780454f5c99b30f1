"""Several rows for one customer count as one case."""

import json

import numpy as np
import pandas as pd
import pytest
from in_process import run
from scipy.special import expit

from bayescost_cli import api
from bayescost_cli.report.merging.merge import merge_reports
from bayescost_cli.report.merging.stored import parse_report

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"costs": {"well": {"wait": 0, "treat": 1}, "sick": {"wait": 6, "treat": 0}}}
NEAR = 0.2  # three times the noise in a width that comes from 256 buckets, and a little for the skew


def patients(count=2000, seed=0, visits=1):
    random = np.random.default_rng(seed)
    logits = random.normal(-1.5, 1.5, count)
    frame = pd.DataFrame({"patient": np.arange(count) + 100_000 * seed, "p": expit(logits)})
    frame["y"] = np.where(random.random(count) < frame["p"], "sick", "well")
    frame["rival"] = expit(logits + random.normal(0, 1, count))
    return frame.loc[frame.index.repeat(visits)].sample(frac=1, random_state=0).reset_index(drop=True)


def report(frame, costs=COSTS, **options):
    return api.report(frame, costs, label="y", prob={"sick": "p"}, **options)


def width(amount):
    return amount["interval"][1] - amount["interval"][0]


def merged(*reports):
    stored = [parse_report(json.dumps(each).encode(), f"{at}.json") for at, each in enumerate(reports)]
    return merge_reports(stored, warn=lambda message: None).summary


def test_copies_of_a_patient_narrow_no_interval():
    share = {"mean": 'truth == "sick"', "among": 'action == "wait"', "at_most": "50%"}
    costs = COSTS | {"constraints": {"missed": share}}
    once = report(patients(), costs, versus="rival")
    often = report(patients(visits=8), costs, versus="rival", group="patient")
    for amount in (
        lambda found: found["realized"],
        lambda found: found["expected"],
        lambda found: found["baselines"]["best_constant"]["saving"],
        lambda found: found["versus"]["rival"]["realized"],
        lambda found: found["versus"]["rival"]["saving"],
        lambda found: found["realized"]["rates"]["sick"]["treat"]["of_class"],
        lambda found: found["constraints"]["missed"],
    ):
        assert width(amount(often)) == pytest.approx(width(amount(once)), rel=NEAR)
    assert often["realized"]["mean"] == pytest.approx(once["realized"]["mean"])


def test_copies_turn_no_chance_into_a_verdict_a_winner_or_a_drift():
    frame = patients(600, visits=40).assign(rival=lambda rows: rows["p"] * 1.1 / (1 + 0.1 * rows["p"]))
    night = patients(30, seed=1, visits=40)

    def claims(**group):
        found = report(frame, versus="rival", **group)
        alarms = report(night, reference=found, **group)["drift"]["alarms"]
        return (
            found["calibration"]["verdict"] != "consistent",
            found["contest"]["verdict"] != "too close",
            alarms > 0,
        )

    assert claims() == (True, True, True)
    assert claims(group="patient") == (False, False, False)


def test_a_group_that_ties_nothing_changes_little():
    frame = patients(6000).assign(ward=np.arange(6000) % 600)
    assert width(report(frame, group="ward")["realized"]) == pytest.approx(
        width(report(frame)["realized"]), rel=NEAR
    )


def test_rows_that_name_no_group_stand_alone():
    frame = patients(6000).assign(patient=lambda rows: rows["patient"].where(rows.index % 3 == 0))
    assert width(report(frame, group="patient")["realized"]) == pytest.approx(
        width(report(frame)["realized"]), rel=NEAR
    )


def test_a_few_groups_give_no_interval():
    found = report(patients().assign(ward=np.arange(2000) % 6), group="ward")
    assert (found["realized"]["interval"], found["calibration"]["verdict"]) == (None, "unknown")
    assert "too few groups" in found["undefined"]["realized.interval"]


def test_each_value_of_by_goes_by_the_size_of_its_own_groups():
    def clinics(visits):
        return pd.concat([patients(visits=visits).assign(clinic="a"), patients(seed=1).assign(clinic="b")])

    honest, found = report(clinics(1), by="clinic"), report(clinics(10), by="clinic", group="patient")
    for name in "ab":
        assert width(found["groups"][name]["realized"]) == pytest.approx(
            width(honest["groups"][name]["realized"]), rel=0.3
        )


def test_nights_that_share_their_patients_merge_to_the_whole():
    frame = patients(visits=3).sort_values("patient")
    nights = [
        report(
            frame[night::3].assign(p=lambda rows, night=night: rows["p"] * (1 - 1e-7 * night)),
            group="patient",
        )
        for night in range(3)
    ]
    assert merged(*nights)["realized"]["interval"] == pytest.approx(
        report(frame, group="patient")["realized"]["interval"], rel=1e-4
    )


def test_a_run_without_groups_merges_with_a_note():
    found = merged(report(patients(seed=1)), report(patients(visits=5), group="patient"))
    assert found["realized"]["interval"]
    assert any("the intervals go by those that have one" in note for note in found["merged"]["notes"])


def test_a_report_whose_weights_sum_to_zero_cannot_be_merged_with_itself():
    stored = parse_report(json.dumps(report(patients(50).assign(w=0), weight="w")).encode(), "night.json")
    with pytest.raises(api.BayescostError, match="given twice"):
        merge_reports([stored, stored], warn=lambda message: None)


def test_an_id_whose_rows_share_their_label_serves_as_the_group():
    frame = patients(visits=4).rename(columns={"patient": "patient_id"})
    frame = frame.assign(id=frame.index, nurse_id=frame.index % 200)
    found = report(frame)
    assert found["columns"]["group"] == ["patient_id"]
    assert found["realized"]["interval"] == report(frame, group="patient_id")["realized"]["interval"]


def test_other_ids_change_nothing():
    frame = patients(6000).sort_values("p").reset_index(drop=True)
    found = report(frame.assign(id=frame.index, nurse_id=frame.index % 200, clinic_id=frame.index // 1000))
    assert "group" not in found["columns"]
    assert found["tally"] == report(frame)["tally"]


def test_a_repeated_id_serves_as_the_group_and_the_report_says_so(work):
    frame = patients(300, visits=3)
    work.write("in.csv", frame.assign(visit=frame.index).to_csv(index=False))
    run(work, "report in.csv --prob sick=p --label y --id patient -o out.md", json.dumps(COSTS))
    assert "since that id repeats" in work.read("out.md")


def test_a_guarantee_is_no_bolder_for_copies():
    bound = {"mean": 'truth == "sick"', "among": 'action == "wait"', "at_most": "12%", "confidence": "95%"}
    costs = {
        "costs": {"well": {"wait": 0, "treat": 1}, "sick": {"wait": 1, "treat": 0}},
        "constraints": {"few": bound},
    }

    def waiting(frame, **group):
        priced = api.price(frame, costs, label="y", prob={"sick": "p"}, **group)
        return (api.decide(patients(), priced, prob={"sick": "p"})["decision"] == "wait").mean()

    honest, copies = waiting(patients()), patients(visits=10)
    assert waiting(copies) > honest + 0.02
    with pytest.warns(api.BayescostWarning, match="approximate"):
        assert honest - 0.03 < waiting(copies, group="patient") < honest + 0.01


def test_the_label_is_no_group():
    with pytest.raises(api.BayescostError, match="cannot name the label"):
        report(patients(50), group="y")


def test_a_group_keeps_its_bucket_in_every_release_and_spelling():
    def buckets(*names):
        frame = patients(len(names)).assign(patient=names)
        return report(frame, group="patient")["tally"]["overall"]["buckets/sizes"]["at"]

    assert buckets("7", " 7", "7.0", "a-long-name-of-a-patient") == [24, 73]


@pytest.mark.parametrize("column", ["weight", "amount"])
def test_an_interval_that_few_rows_carry_still_covers(column):
    trials, risk, random = 150, 0.05, np.random.default_rng(0)
    size = random.lognormal(0, 2, trials * 1500)
    frame = pd.DataFrame(
        {"p": risk, "y": np.where(random.random(len(size)) < risk, "sick", "well"), column: size}
    )
    frame["trial"] = frame.index % trials
    if column == "weight":
        found, truth = report(frame, by="trial", weight="weight"), 6 * risk
    else:
        costs = {"costs": {"well": {"wait": 0, "treat": 1e9}, "sick": {"wait": "amount", "treat": 1e9}}}
        found, truth = report(frame, costs, by="trial"), risk * np.exp(2)
    low, high = np.array([group["realized"]["interval"] for group in found["groups"].values()]).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
