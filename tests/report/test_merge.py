import json

import contests
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.commands.merge import FREE_FLAGS
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.report.formats import ReportFormat, render, to_json
from bayescost_cli.report.merging.merge import merge_reports
from bayescost_cli.report.merging.stored import load_report

from support import ROOT, STORED, parse_json

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = ROOT / "configs/payments.yaml"
PAYMENTS = pd.read_csv(ROOT / "sample_data/payments.csv").assign(
    old="approve", w=lambda frame: frame["id"] % 3
)
EARLY, LATE = PAYMENTS[:1000], PAYMENTS[1000:]
FIGURES = (
    "rows",
    "decisions",
    "expected",
    "realized",
    "baselines",
    "calibration",
    "groups",
    "sweep",
    "worst_cell",
)


@pytest.fixture
def merge(tmp_path):
    def merge(*reports):
        paths = [tmp_path / f"r{number}.json" for number in range(len(reports))]
        for path, report in zip(paths, reports, strict=True):
            path.write_text(json.dumps(report))
        return json.loads(
            to_json(merge_reports((load_report(str(path)) for path in paths), print, FREE_FLAGS))
        )

    return merge


def leaves(value, path=()):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, item in items for key, leaf in leaves(item, (*path, name)).items()}
    return {path: value}


def assert_same_figures(found, expected):
    found, expected = (leaves({key: report[key] for key in FIGURES}) for report in (found, expected))
    for path, value in expected.items():
        assert found[path] == (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value), path


def test_shards_add_up_to_the_whole_in_any_grouping(merge):
    options = {"label": "outcome", "by": "channel", "compare": "old", "weight": "w", "sweep": {"fee": [1, 9]}}
    shards = [rows for _, rows in PAYMENTS.groupby(["channel", "outcome"])] + [PAYMENTS[:0]]
    reports, whole = (
        [api.report(rows, COSTS, **options) for rows in shards],
        api.report(PAYMENTS, COSTS, **options),
    )
    assert_same_figures(merge(*reports), whole)
    assert_same_figures(merge(merge(*reports[4:]), merge(*reports[:4])), whole)
    assert merge(*reports)["merged"]["notes"] == []


def test_a_day_without_labels_counts_as_unlabelled_rows(merge):
    merged = merge(api.report(EARLY, COSTS), api.report(LATE, COSTS, label="outcome"))
    whole = pd.concat([EARLY.assign(outcome=None), LATE])
    assert_same_figures(merged, api.report(whole, COSTS, label="outcome"))


def test_what_only_some_runs_have_is_left_out_and_said(merge):
    merged = merge(
        api.report(EARLY, COSTS, by="tier", compare="old", sweep={"fee": [1]}), api.report(LATE, COSTS)
    )
    assert_same_figures(merged, api.report(PAYMENTS, COSTS))
    assert sum("left out" in note for note in merged["merged"]["notes"]) == 3


def test_differences_are_listed(merge):
    merged = merge(api.report(EARLY, COSTS, params={"fee": 7}), api.report(LATE, COSTS))
    [note] = merged["merged"]["notes"]
    assert all(word in note for word in ('"fee"', "7.0", "r0.json", "4.0", "r1.json"))
    assert merged["run"]["params"] is None


def test_limits_are_added_up_without_a_price(merge):
    merged = merge(*(api.report(rows, COSTS, limits={"review": "1%"}) for rows in (EARLY, LATE)))
    assert merged["limits"] == {"review": {"limit": 50, "used": 50, "price": None}}
    assert "alone" in merged["merged"]["notes"][0]


def named(report, *inputs):
    return report | {"run": report["run"] | {"inputs": list(inputs)}}


def test_a_run_that_is_surely_there_twice_is_refused(merge):
    early, late = named(api.report(EARLY, COSTS), "a.csv"), named(api.report(LATE, COSTS), "b.csv")
    both = merge(early, late)
    for reports in ([early, early], [early, both], [both, late], [merge(both), merge(late)], [both, both]):
        with pytest.raises(BayescostError, match="would count twice"):
            merge(*reports)


def test_one_file_named_twice_is_refused_whatever_it_was_made_from(tmp_path):
    (path := tmp_path / "r.json").write_text(json.dumps(api.report(EARLY, COSTS)))
    with pytest.raises(BayescostError, match="given twice"):
        merge_reports([load_report(str(path))] * 2, print)


@pytest.mark.parametrize(
    "again",
    [
        lambda: api.report(EARLY, COSTS),
        lambda: named(api.report(EARLY, COSTS, label="outcome", params={"fee": 9}), "a.csv"),
        lambda: named(api.report(PAYMENTS, COSTS), "a.csv", "b.csv"),
    ],
)
def test_rows_that_may_be_there_twice_are_warned_of(merge, again):
    [warning] = merge(named(api.report(EARLY, COSTS), "a.csv"), again())["warnings"]
    assert "counted twice" in warning


def test_a_released_merged_report_and_its_part_are_warned_of(merge):
    early, late = named(api.report(EARLY, COSTS), "a.csv"), named(api.report(LATE, COSTS), "b.csv")
    both = merge(early, late)
    del both["merged"]["fingerprints"]
    assert "counted twice" in merge(both, early)["warnings"][0]


def test_nights_that_read_one_name_and_empty_shards_are_no_overlap(merge):
    nights = [named(api.report(rows, COSTS), "today.csv") for rows in (EARLY, LATE, LATE[:0], LATE[:0])]
    assert merge(*nights)["warnings"] == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda report: report | {"currency": "USD"}, '"USD", but "EUR"'),
        (lambda report: api.report(EARLY, {"miss_cost": {"ok": 1, "fraud": 2}}), "its actions are"),
        (lambda report: report | {"classes": ["fraud", "ok"]}, "edited"),
        (lambda report: report | {"format": 2}, "newer"),
        (lambda report: report | {"tally": report["tally"] | {"overall": {}}}, "damaged"),
        (lambda report: report | {"run": 5}, "damaged"),
        (lambda report: report | {"tally": None}, "not a risk report"),
        (lambda report: [report], "not a risk report"),
    ],
)
def test_reports_that_cannot_be_added_up_are_refused(merge, change, words):
    report = api.report(EARLY, COSTS)
    with pytest.raises(BayescostError, match=words):
        merge(report, change(report))


@pytest.mark.parametrize("path", sorted((STORED / "reports/format_1").iterdir()), ids=lambda path: path.name)
def test_a_stored_format_1_report_still_gives_its_figures_in_every_format(path):
    stored, report = json.loads(path.read_text()), merge_reports([load_report(str(path))], print)
    found, expected = (
        leaves({key: each[key] for key in FIGURES}) for each in (json.loads(to_json(report)), stored)
    )
    for steps, value in expected.items():
        if "interval" in steps[:-1]:  # that release's were too narrow where few rows carry the cost
            assert found[steps] >= value - 1e-9 if steps[-1] else found[steps] <= value + 1e-9, steps
        elif isinstance(value, str):
            assert found[steps] == value, steps
        else:
            assert found[steps] == pytest.approx(value), steps
    assert all(str(stored["rows"]) in render(report, format).replace(",", "") for format in ReportFormat)


def test_the_command_merges_and_gates(work):
    for name, rows in (("early", EARLY), ("late", LATE)):
        work.write(f"{name}.json", json.dumps(api.report(rows, COSTS)))
    assert work.shell("bayescost merge early.json late.json -o all.json --fail-if 'rows > 4999'").status == 3
    assert parse_json(work.read("all.json"))["rows"] == 5000


def test_shards_that_joined_one_labels_file_count_it_once(work):
    join = f"-c {COSTS} --labels {ROOT}/sample_data/chargebacks.csv --id id --label outcome"
    lines = (ROOT / "sample_data/payments.csv").read_text().splitlines(keepends=True)
    for name, rows in (("a", lines[1:900]), ("b", lines[900:3000]), ("whole", lines[1:3000])):
        work.write("in.csv", "".join([lines[0], *rows]))
        work.run(f"report in.csv {join} -o {name}.json")
    merged = parse_json(work.run("merge a.json b.json --format json").out)
    assert merged["labels"] == parse_json(work.read("whole.json"))["labels"]


def released():
    return json.loads(((STORED / "reports/format_1") / "payments.json").read_text())


def like_the_released(rows):
    costs = ROOT / "configs/review_queue.yaml"
    return api.report(rows, costs, label="outcome", by="tier", sweep={"fee": [2, 30]})


def test_a_released_report_merges_with_a_fresh_one(merge):
    old, new = released(), like_the_released(EARLY)
    old["sweep"][1] |= {"changed": 7, "regret": 11}
    merged = merge(old, new)
    assert merged["realized"]["total"] == pytest.approx(old["realized"]["total"] + new["realized"]["total"])
    assert merged["sweep"][1]["changed"] == 7 + new["sweep"][1]["changed"]
    assert merge(merged)["sweep"] == merged["sweep"]


def test_flags_that_the_released_api_recorded_as_mappings_read_as_typed(merge):
    old = released()
    old["run"]["flags"] |= {"sweep": {"fee": ["2", "30"]}, "job": "nightly.yaml"}
    merged = merge(old, like_the_released(EARLY))
    assert merged["run"]["flags"]["sweep"] == ["fee=2,30"]
    assert not [note for note in merged["merged"]["notes"] if "--" in note]


def test_what_a_released_report_did_not_count_is_null_with_the_reason(merge):
    merged = merge(released(), like_the_released(EARLY))
    gold = merged["groups"]["gold"]
    assert merged["empty_rows"] is gold["calibration"]["classes"] is gold["realized"]["rates"] is None
    assert "older version" in gold["undefined"]["realized.rates"]


def test_what_a_released_report_implies_is_worked_out(merge):
    old, new = merge(released()), like_the_released(PAYMENTS)
    assert old["realized"]["rates"] == new["realized"]["rates"]
    assert old["calibration"]["classes"]["fraud"] == pytest.approx(new["calibration"]["classes"]["fraud"])


def test_a_default_label_in_any_run_is_remembered(merge):
    old = released()
    old["run"]["flags"]["label-default"] = "OK"
    assert merge(merge(like_the_released(EARLY), old))["default_labels"] == ["ok"]


def test_logs_without_scores_are_not_taken_for_the_same_rows(work):
    log = contests.payments(400).assign(took=["pass", "check"] * 200)[["took", "amount", "y"]]
    options = {"label": "y", "decided": "took", "propensity": "1/2"}
    halves = [api.report(rows, contests.COSTS, **options) for rows in (log[:200], log[200:])]
    assert contests.merged(work, *halves)["warnings"] == []
