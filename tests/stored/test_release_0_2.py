"""All were made from rows.csv. decided.csv holds what that release decided for its first rows."""

import shutil

import pytest

from support import STORED, parse_csv, parse_json

FOLDER = STORED / "release_0_2"
DECIDING = {
    "job": "--job job.yaml",
    "priced": "-c priced.yaml --prob fraud=p",
    "guaranteed": "-c guaranteed.yaml --prob fraud=p",
    "model_format_2": "-c costs.yaml --model model_format_2.json",
    "model_format_3": "-c costs.yaml --model model_format_3.json",
}
REPORTING = {
    "groups": "--job job.yaml --by region --versus rival --sweep fee=2,8",
    "drift": "-c costs.yaml --model model_format_2.json --reference report_groups.json",
    "experiment": "--job job.yaml --decided arm --propensity 1/2",
    "constraints": "-c priced.yaml --prob fraud=p --label y",
}
TOTALS = ("rows", "decisions", "expected.total", "realized.total")
FIGURES = {
    "groups": ("groups.North.realized.total", "versus.rival.realized.total", "sweep.1.changed"),
    "drift": ("drift.scores", "drift.features.signal"),
    "experiment": ("counterfactual.rule.mean", "counterfactual.always.check.interval.0"),
    "constraints": ("constraints.desk.group_count", "constraints_cost.total"),
}


@pytest.fixture
def release(work):
    shutil.copytree(FOLDER, work.folder, dirs_exist_ok=True)
    return work


def figure(report, path):
    for key in path.split("."):
        report = report and report[int(key) if isinstance(report, list) else key]
    return report


@pytest.mark.parametrize("name", DECIDING)
def test_a_job_a_priced_file_and_a_model_decide_as_they_did(release, name):
    stored = parse_csv(release.read("decided.csv"))
    found = parse_csv(release.run(f"decide rows.csv -q {DECIDING[name]}").out)[: len(stored)]
    assert [row["decision"] for row in found] == [row[name] for row in stored]
    costs = [float(row[f"{name}_cost"]) for row in stored]
    assert [float(row["expected_cost"]) for row in found] == pytest.approx(costs, rel=1e-5)


@pytest.mark.parametrize("name", REPORTING)
def test_a_report_keeps_its_figures(release, name):
    stored = parse_json(release.read(f"report_{name}.json"))
    found = parse_json(release.run(f"merge report_{name}.json --format json").out)
    assert all(figure(stored, path) is not None for path in FIGURES[name])
    for path in (*TOTALS, *FIGURES[name]):
        assert figure(found, path) == pytest.approx(figure(stored, path)), path
    assert "900" in release.run(f"merge report_{name}.json").out


@pytest.mark.parametrize("name", REPORTING)
def test_a_report_merges_with_a_fresh_one(release, name):
    release.write("later.csv", "".join(release.read("rows.csv").splitlines(keepends=True)[:401]))
    release.run(f"report later.csv {REPORTING[name]} -o later.json")
    parts = [parse_json(release.read(path)) for path in (f"report_{name}.json", "later.json")]
    merged = parse_json(release.run(f"merge report_{name}.json later.json --format json").out)
    assert merged["rows"] == 1300
    assert merged["expected"]["total"] == pytest.approx(sum(part["expected"]["total"] for part in parts))


def test_a_report_serves_as_a_reference(release):
    flags = "--job job.yaml --by region --reference report_groups.json --format json"
    drift = parse_json(release.run(f"report rows.csv {flags}").out)["drift"]
    assert (drift["alarms"], drift["scores"]) == (0, pytest.approx(0, abs=1e-9))
