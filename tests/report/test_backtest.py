"""--by with one time key, and the pictures of comparisons."""

import json
import re
from xml.etree import ElementTree

import pytest
from contests import COSTS, command, merged, payments, report, text

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.report.topics.periods import bounds_by_group, timeline_of

DESK = COSTS | {"constraints": {"desk": {"sum": 'action == "check"', "at_most": 4, "per": "day:day"}}}


def test_every_table_lists_every_day_in_order(work):
    frame = payments(1000, days=100).sample(frac=1, random_state=0)
    frame = frame[frame["day"] != "2026-03-03"]
    found = report(frame, costs=DESK, label="y", versus="poor", by="day:day")
    words = text(work, found).partition("By day:day")[2]
    listed, days = re.findall(r"^(\d{4}-\d\d-\d\d)  ", words, re.MULTILINE), sorted(set(frame["day"]))
    assert listed == days * 5  # costs, challengers, shares, the constraint and rates
    assert "No rows in 1 day, first after 2026-03-02." in words
    assert re.search(r"desk +at most", words)


def test_nightly_reports_merge_into_the_same_tables(work):
    frame, options = payments(900), {"costs": DESK, "label": "y", "versus": "poor", "by": "day:day"}
    nights = [report(night, **options) for _, night in frame.groupby("day")]
    both = text(work, report(frame, **options)), merged(work, *nights[::-1], output="all.txt")
    whole, total = (re.findall(r"By day:day(.*)What was read", words, re.DOTALL) for words in both)
    assert whole == total != []


@pytest.mark.parametrize(
    ("names", "places"),
    [
        (["2026-W52", "2026-W53", "2027-W02"], [0, 1, 3]),
        (["2025-12", "2026-02"], [0, 2]),
        (["2026-03-01T23", "2026-03-02T01"], [0, 2]),
        (["2026-13", "2026-14"], None),
        (["2026-03-01", "north"], None),
    ],
)
def test_periods_keep_their_distances(names, places):
    timeline = timeline_of({"groups": dict.fromkeys(names)})
    assert (timeline and timeline.places) == places


@pytest.mark.parametrize(
    ("constraint", "bound"),
    [
        ({"sum": 'action == "check"', "at_most": 4, "per": ["w", "day:day"]}, 12),
        ({"sum": 'action == "check"', "at_most": 40}, None),
        ({"mean": 'action == "check"', "at_most": 0.1}, None),
        ({"mean": 'action == "check"', "at_most": 0.1, "per": ["w", "day:day"]}, 0.1),
    ],
)
def test_a_period_has_a_bound_only_where_one_is_about_its_rows(constraint, bound):
    found = report(payments(300), costs=COSTS | {"constraints": {"desk": constraint}}, by="day:day")
    assert bounds_by_group(found, "desk") == [bound] * 6


def test_each_plot_is_a_file_whose_names_are_text(work):
    name, desk = "</text><script>$x$&", "../desk"
    frame = payments(900).rename(columns={"poor": name})
    costs = COSTS | {"constraints": {desk: DESK["constraints"]["desk"]}}
    options = {"label": "y", "versus": name, "by": "day:day", "sweep": {"fee": [1, 3]}}
    found = report(frame, costs=costs, reference=report(payments(seed=1)), **options)
    merged(work, found, more="--plots paper/figures")
    files = {path.stem: ElementTree.parse(path) for path in (work.folder / "paper/figures").iterdir()}
    assert files.keys() == {
        *("versus", "costs", "reliability", "threshold", "cells", "sweep-fee", "drift-scores"),
        *("backtest-cost", "backtest-versus", "backtest-shares", "backtest-constraint-desk"),
    }
    for stem in ("versus", "sweep-fee", "backtest-versus"):
        assert name in [text.text for text in files[stem].iterfind(".//{*}text")]
    assert not any(tree.findall(".//{*}script") for tree in files.values())


@pytest.mark.parametrize(
    ("folder", "words"), [("in.csv/plots", "is not a folder"), ("''", "a folder's name")]
)
def test_a_bad_folder_is_refused_before_any_output(work, capfd, folder, words):
    work.write("in.csv", payments(10).to_csv(index=False))
    work.write("c.yaml", json.dumps(COSTS))
    with pytest.raises(BayescostError, match=words):
        command(work, f"decide in.csv -c c.yaml --prob fraud=fair --plots {folder}")
    assert capfd.readouterr().out == ""


def test_a_run_that_fails_leaves_no_plots(work):
    work.write("in.csv", "fair,amount\n0.5,3\nhigh,3\n")
    work.write("c.yaml", json.dumps(COSTS))
    with pytest.raises(BayescostError):
        command(work, "report in.csv -c c.yaml --prob fraud=fair --plots figures")
    assert work.files() == ["c.yaml", "in.csv"]
