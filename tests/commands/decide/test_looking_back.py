import pandas as pd
import pytest

from support import ROOT, SICK_COSTS, parse_json

TAKEN = "id,well,sick,decision\n01,0.9,0.1,wait\n02,0.5,0.5,wait\n03,0.99,0.01,treat\n"
JOIN = "--decided decision --labels late.csv --id id --label y"


def look_back(work, labels, flags="", table=TAKEN, costs=SICK_COSTS):
    work.write("late.csv", labels)
    return work.report(table, costs, f"{JOIN} {flags}")


def test_a_month_of_nightly_runs_is_judged_against_the_known_truth(work):
    payments = pd.read_csv(ROOT / "sample_data/payments.csv", dtype={"id": str})
    costs = f"-c {ROOT}/configs/payments.yaml"
    for night, rows in payments.groupby(payments.index % 3):
        rows.drop(columns="outcome").to_csv(work.folder / "tonight.csv", index=False)
        work.run(
            f"decide tonight.csv {costs} --limit review=60 -o night{night}.csv --report night{night}.json"
        )
    taken = pd.concat(pd.read_csv(work.folder / f"night{night}.csv", dtype={"id": str}) for night in range(3))
    taken = taken.merge(payments[["id", "outcome"]])
    seen = taken[taken["decision"] != "block"]
    frauds = seen[seen["outcome"] == "fraud"]
    frauds[["id", "outcome"]].to_parquet(work.folder / "late.parquet")
    true_cost = (
        frauds["amount"][frauds["decision"] == "approve"].sum() + 4 * (seen["decision"] == "review").sum()
    )

    nights = "night0.csv night1.csv night2.csv"
    join = "--decided decision --labels late.parquet --id id --label outcome --label-default ok"
    report = parse_json(work.run(f"report {nights} {costs} {join} --format json").out)
    assert report["decisions"] == taken["decision"].value_counts().to_dict()
    assert report["expected"]["total"] == pytest.approx(taken["expected_cost"].sum())
    assert report["expected"]["total"] == pytest.approx(
        parse_json(work.run(f"merge {nights.replace('csv', 'json')} --format json").out)["expected"]["total"]
    )
    assert (report["realized"]["rows"], report["realized"]["total"]) == (len(seen), pytest.approx(true_cost))
    assert report["realized"]["rows_by_action"]["block"] == 0
    assert report["labels"] == {"matched": len(frauds), "unmatched": 0}
    assert report["calibration"]["verdict"] == "consistent"
    assert (report["realized"]["normalized"], report["baselines"]["perfect"]["realized"]) == (None, None)
    assert '"block"' in report["undefined"]["realized.normalized"]

    work.fail(f"report {nights} {costs} {join} -o report.txt --fail-if 'realized.mean > 1'", 3)
    work.run(f"calibrate {nights} {costs} {join} -o calibrator.json")
    after = parse_json(work.run(f"report {nights} {costs} {join} --model calibrator.json --format json").out)
    assert after["calibration"]["ratio"] == pytest.approx(1, abs=0.15)
    assert len(after["run"]["model"]["sha256"]) == 64


def test_ids_are_text_and_a_repeated_label_is_no_conflict(work):
    report = look_back(work, "Y;ID\nsick; 02 \nSick;02\n;02\nsick;9\n;03\n", "--label-default well")
    assert report["realized"]["confusion"] == {
        "well": {"wait": 1, "treat": 1},
        "sick": {"wait": 1, "treat": 0},
    }
    assert report["labels"] == {"matched": 4, "unmatched": 1}


def test_labels_of_another_period_get_a_loud_warning(work):
    warnings = look_back(work, "id,y\n8,sick\n9,sick\n", "--label-default well")["warnings"]
    assert "MOST LABELS MATCH NO ROW" in warnings[0]


def test_a_file_of_only_the_bad_cases_asks_for_a_default(work):
    assert "--label-default" in look_back(work, "id,y\n02,sick\n")["warnings"][0]


def test_an_empty_labels_file_leaves_the_default(work):
    assert look_back(work, "id,y\n", "--label-default well")["realized"]["total"] == 2


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ("id,y\n02,sick\n01,well\n02,well\n", 'late.csv, line 4: the id "02" is "well" here, but "sick"'),
        ("id,y\n02,ill\n", 'late.csv, line 2, column "y"'),
        ("id,y\n,sick\n", "the id is empty"),
        ("key,y\n02,sick\n", 'no column "id"'),
    ],
)
def test_a_faulty_labels_file_stops_the_run_even_when_skipping(work, labels, words):
    work.write("late.csv", labels)
    assert words in work.fail(f"report {work.job(TAKEN)} {JOIN} --on-bad skip")


def test_an_action_that_hides_outcomes_overrides_the_label(work):
    report = look_back(
        work, "id,y\n03,sick\n02,sick\n", "--label-default well", costs=SICK_COSTS + "observed: [wait]"
    )
    assert report["realized"]["rows_by_action"] == {"wait": 2, "treat": 0}
    assert report["baselines"]["most_probable"]["realized"] is None


def test_a_blank_decision_is_left_out_and_an_unknown_one_is_bad(work):
    report = work.report(TAKEN + "04,oops,,\n05,0.5,0.5,pray\n", flags="--decided decision --on-bad skip")
    assert (report["rows"], report["undecided_rows"], report["bad_rows"]) == (3, 1, 1)


def test_a_decision_that_broke_a_bar_or_a_limit_is_priced_as_taken(work):
    report = work.report(
        TAKEN, SICK_COSTS + "allow: {treat: sick > 0.3}\nlimits: {treat: 0}", "--decided decision"
    )
    assert (report["expected"]["total"], report["limits"]) == (pytest.approx(1 + 5 + 1.99), None)


def test_forgetting_decided_is_warned_of(work):
    assert "--decided decision" in work.run(f"report {work.job(TAKEN)}").err
    assert work.run(f"report {work.job(TAKEN)} --compare decision").err == ""


def test_the_run_block_holds_a_cost_file_that_decides_alike(work):
    costs = "params: {miss: 4}\nmiss_cost: {well: 1, sick: miss}\nabstain: 0.3\n"
    table = "well,sick\n0.99,0.01\n0.8,0.2\n0.1,0.9\n"
    run = work.report(table, costs, "--set miss=6 --limit sick=50%")["run"]
    assert (run["inputs"], run["params"], run["flags"]["set"]) == (["table.csv"], {"miss": 6}, ["miss=6"])
    assert work.decide(table, str(run["costs"])) == work.decide(table, costs, "--set miss=6 --limit sick=50%")
