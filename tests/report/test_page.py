"""The HTML page: the numbers behind its plots, worked out again row by row, and awkward reports."""

import html
import json
import re
from itertools import combinations_with_replacement, permutations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import binomtest

from bayescost_cli.core.digits import chance
from bayescost_cli.report.formats import ReportFormat, render
from bayescost_cli.report.formats.page.bars import baselines_plot, cells_plot
from bayescost_cli.report.formats.page.canvas import shortened
from bayescost_cli.report.merging.stored import load_report
from bayescost_cli.report.summary import summarize
from bayescost_cli.report.topics.bins import EDGES, pool
from bayescost_cli.report.topics.thresholds import threshold_curves

from support import SICK_COSTS

ALL_PLOTS = ["costs", "reliability", "threshold", "cells"]
SICK_MATRIX = np.array([[0, 2], [10, 1]])
THREE_WAYS = "params: {fee: 1}\nclasses: [well, sick]\nactions: [treat, wait, test]\n"
THREE_WAYS += "costs: [[4, 0, fee], [0, 12, fee]]\n"
THREE_WAYS_MATRIX = np.array([[4, 0, 1], [0, 12, 1]])


class Patients:
    """Calibrated scores, with every column that some test reads."""

    def __init__(self, rows=600, log_odds=(-1, 2)):
        random = np.random.default_rng(5)
        self.p = 1 / (1 + np.exp(-random.normal(*log_odds, rows)))
        self.y = (random.random(rows) < self.p).astype(int)
        self.w = random.integers(1, 5, rows)
        self.harm = random.integers(1, 40, rows)
        self.is_known = np.arange(rows) % 3 > 0
        self.posteriors = np.c_[1 - self.p, self.p]
        names = np.array(["well", "sick"])[self.y]
        columns = {
            "well": 1 - self.p,
            "sick": self.p,
            "y": names,
            "late": np.where(self.is_known, names, ""),
            "w": self.w,
            "harm": self.harm,
            "done": np.where(self.harm > 20, "treat", "wait"),
        }
        lines = [columns, *zip(*columns.values(), strict=True)]
        self.table = "".join(",".join(map(str, line)) + "\n" for line in lines)

    def actions(self, matrix):
        return (self.posteriors @ matrix).argmin(axis=1)

    def total(self, costs, ladder, thresholds):
        """Of (row, action) costs, when each threshold that a row reaches takes it one rung up."""
        rungs = (self.p[:, None] >= np.array(thresholds)).sum(axis=1)
        return self.w @ costs[np.arange(len(costs)), np.array(ladder)[rungs]]


PATIENTS = Patients()


def report_of(work, table=PATIENTS.table, costs=SICK_COSTS, flags=""):
    work.run(f"report {work.job(table, costs)} -o report.json {flags}")
    stored = load_report(str(work.folder / "report.json"))
    return summarize(stored.tally, stored.setting, warn=print)


def page_of(*arguments, **keywords):
    return render(report_of(*arguments, **keywords), ReportFormat.HTML)


def plots_of(page):
    """Each plot's section and the texts in its drawing, which must be well-formed and hold no NaN."""
    plots = {}
    for key, section in re.findall(r'<section id="(\w+)"(.*?)</section>', page, re.DOTALL):
        for svg in re.findall(r"<svg.*</svg>", section):
            assert not re.search(r"\b(nan|inf)\b", svg)
            drawing = ElementTree.fromstring(svg.replace("xlink:", ""))
            plots[key] = [text.text for text in drawing.iter("text")]
    return plots


def bar_values(report, plot=baselines_plot):
    """The lengths of the bars that are drawn beside each name."""
    axes = Figure().add_subplot()
    plot(report).draw(axes)
    names = [label.get_text() for label in axes.get_yticklabels()]
    return {name: [bars.datavalues[at] for bars in axes.containers] for at, name in enumerate(names)}


def test_bars_are_totals_where_every_row_has_a_label(work):
    bars = bar_values(report_of(work, flags="--label y --weight w"))
    rules = {
        "These decisions": PATIENTS.actions(SICK_MATRIX),
        "Likeliest class": PATIENTS.posteriors.argmax(axis=1),
        "Always treat": np.ones_like(PATIENTS.y),
    }
    for name, actions in rules.items():
        expected = (PATIENTS.posteriors * SICK_MATRIX.T[actions]).sum(axis=1)
        assert bars[name] == pytest.approx(
            [PATIENTS.w @ expected, PATIENTS.w @ SICK_MATRIX[PATIENTS.y, actions]]
        )


def test_bars_are_means_where_only_some_rows_have_a_label(work):
    report = report_of(work, flags="--label late --weight w")
    expected = np.average((PATIENTS.posteriors @ SICK_MATRIX).min(axis=1), weights=PATIENTS.w)
    costs = SICK_MATRIX[PATIENTS.y, PATIENTS.actions(SICK_MATRIX)]
    realized = np.average(costs, weights=PATIENTS.w * PATIENTS.is_known)
    assert bar_values(report)["These decisions"] == pytest.approx([expected, realized])
    assert "Cost per row of each way to decide" in render(report, ReportFormat.HTML)


def test_biased_labels_are_not_held_against_baselines_or_thresholds(work):
    report = report_of(work, costs=SICK_COSTS + "observed: [wait]\n", flags="--label y --decided done")
    assert bar_values(report)["Decisions taken"] == [report.summary["expected"]["total"]]
    assert not threshold_curves(report).is_realized


def test_resampled_labels_place_the_threshold_at_the_deploy_priors(work):
    priors = "priors: {train: {well: 0.6, sick: 0.4}, deploy: {well: 0.98, sick: 0.02}}\n"
    report = report_of(work, costs=SICK_COSTS + priors, flags="--label y")
    assert "Realized cost against threshold at priors.deploy" in render(report, ReportFormat.HTML)
    (curve,) = threshold_curves(report).curves
    never, always = 0.02 * 10, 0.98 * 2 + 0.02 * 1
    assert curve.totals[[-1, 0]] / len(PATIENTS.y) == pytest.approx([never, always])


@pytest.mark.parametrize(("flags", "kind"), [("--label y", "Realized"), ("", "Expected")])
def test_cells(work, flags, kind):
    truths = np.eye(2)[PATIENTS.y] if flags else PATIENTS.posteriors
    cells = np.zeros((2, 3))
    for truth, action, weight in zip(truths, PATIENTS.actions(THREE_WAYS_MATRIX), PATIENTS.w, strict=True):
        cells[:, action] += weight * truth * THREE_WAYS_MATRIX[:, action]
    report = report_of(work, costs=THREE_WAYS, flags=f"{flags} --weight w")
    names = product(["well", "sick"], ["treat", "wait", "test"])
    due = {
        " → ".join(name): [pytest.approx(cost)] for name, cost in zip(names, cells.flat, strict=True) if cost
    }
    assert bar_values(report, cells_plot) == due
    assert cells_plot(report).title.startswith(kind)


@pytest.mark.parametrize("log_odds", [(-1, 2), (-6, 1.5)])
def test_pools_are_runs_of_rows_with_wilson_intervals(work, log_odds):
    patients = Patients(3000, log_odds)
    pools = pool(report_of(work, patients.table, flags="--label y").whole.context)
    assert 6 <= len(pools.rows) <= 13
    assert pools.rows.min() >= 20
    assert pools.rows.sum() == 3000
    for index, rows in enumerate(np.split(patients.p.argsort(), pools.rows.cumsum()[:-1].astype(int))):
        assert pools.claimed[index] == pytest.approx(patients.p[rows].mean())
        assert pools.observed[index] == pytest.approx(patients.y[rows].mean())
        wilson = binomtest(patients.y[rows].sum(), len(rows)).proportion_ci(method="wilson")
        assert (pools.low[index], pools.high[index]) == pytest.approx(tuple(wilson))


def test_uneven_weights_shift_a_pool_and_widen_its_interval(work):
    table = "well,sick,y,w\n" + "0.5,0.5,sick,9\n" * 5 + "0.5,0.5,well,1\n" * 5
    pools = pool(report_of(work, table, flags="--label y --weight w").whole.context)
    as_if_even = binomtest(9, 10).proportion_ci(method="wilson")
    assert pools.observed == pytest.approx([0.9])
    assert pools.low[0] < as_if_even.low - 0.05


def test_with_more_classes_the_pools_follow_the_likeliest(work):
    table = "a,b,c,y\n" + "0.5,0.3,0.2,a\n0.2,0.3,0.5,b\n" * 15 + "0.1,0.8,0.1,b\n" * 30
    report = report_of(work, table, "classes: [a, b, c]\ncosts: zero-one\n", "--label y")
    pools = pool(report.whole.context)
    assert (pools.claimed, pools.observed) == (pytest.approx([0.5, 0.8]), pytest.approx([0.5, 1]))


def test_rare_events_get_log_odds_axes(work):
    rare = plots_of(page_of(work, Patients(3000, (-6, 1.5)).table, flags="--label y"))
    common = plots_of(page_of(work, Patients(600, (0, 1)).table, flags="--label y"))
    for key in ("reliability", "threshold"):
        assert "log-odds" in " ".join(rare[key])
        assert "log-odds" not in " ".join(common[key])


@pytest.mark.parametrize("flags", ["--label y", "--label late", ""])
def test_the_curve_is_the_cost_of_each_threshold(work, flags):
    found = threshold_curves(report_of(work, flags=f"{flags} --weight w"))
    costs = SICK_MATRIX[PATIENTS.y] if flags else PATIENTS.posteriors @ SICK_MATRIX
    if "late" in flags:
        costs = costs * PATIENTS.is_known[:, None]
    (curve,) = found.curves
    assert (curve.threshold, found.why_no_threshold) == (pytest.approx(2 / 11), None)
    assert curve.totals == pytest.approx([PATIENTS.total(costs, [0, 1], [at]) for at in curve.thresholds])
    assert found.marked == pytest.approx(PATIENTS.total(costs, [0, 1], [2 / 11]))


def test_each_boundary_moves_while_the_others_are_held(work):
    report = report_of(work, costs=THREE_WAYS, flags="--label y --weight w --set fee=1.0")
    first, second = threshold_curves(report).curves
    assert [(c.below, c.above, c.threshold) for c in (first, second)] == [
        (1, 2, pytest.approx(1 / 12)),
        (2, 0, 0.75),
    ]
    low, high = second.thresholds[0], first.thresholds[-1]
    assert (low, high) == pytest.approx((1 / 12, 0.75), rel=0.13)
    costs, ladder = THREE_WAYS_MATRIX[PATIENTS.y], [1, 2, 0]
    assert first.totals == pytest.approx(
        [PATIENTS.total(costs, ladder, [at, high]) for at in first.thresholds]
    )
    assert second.totals == pytest.approx(
        [PATIENTS.total(costs, ladder, [low, at]) for at in second.thresholds]
    )
    assert "test → treat at 75%" in plots_of(render(report, ReportFormat.HTML))["threshold"]


def test_a_held_threshold_keeps_nearby_scores_on_their_side(work):
    table = "well,sick\n0.99,0.01\n0.917,0.083\n0.5,0.5\n0.249,0.751\n"
    found = threshold_curves(report_of(work, table, THREE_WAYS))
    assert [curve.totals.min() for curve in found.curves] == pytest.approx([found.actual] * 2)


def test_the_best_fixed_thresholds_beat_all_others(work):
    found = threshold_curves(
        report_of(work, costs=THREE_WAYS.replace("12", "harm"), flags="--label y --weight w")
    )
    costs = THREE_WAYS_MATRIX[PATIENTS.y]
    costs[:, 1] = PATIENTS.y * PATIENTS.harm
    pairs = list(combinations_with_replacement(EDGES[55:130], 2))
    least = min(PATIENTS.total(costs, ladder, pair) for ladder in permutations(range(3)) for pair in pairs)
    ladder = [found.curves[0].below, *(curve.above for curve in found.curves)]
    assert found.marked == least == PATIENTS.total(costs, ladder, [curve.threshold for curve in found.curves])
    assert found.why_no_threshold == "costs differ from row to row"


def test_a_fixed_threshold_is_bound_by_allow(work):
    found = threshold_curves(
        report_of(work, costs=SICK_COSTS + "allow: {treat: harm > 9}", flags="--weight w")
    )
    costs = PATIENTS.posteriors @ SICK_MATRIX
    costs[:, 1] = np.where(PATIENTS.harm > 9, costs[:, 1], costs[:, 0])
    (curve,) = found.curves
    assert curve.totals == pytest.approx([PATIENTS.total(costs, [0, 1], [at]) for at in curve.thresholds])


@pytest.mark.parametrize(
    ("extra", "flags", "reason"),
    [
        ("allow: {treat: harm > 9}", "", "not every action is open to every row"),
        ("", "--limit treat=50", "the bounds move some rows"),
        ("", "--decided done", "the decisions were read from a column"),
        ("", "--limit treat=600", None),
    ],
)
def test_the_page_says_why_there_is_no_single_threshold(work, extra, flags, reason):
    page = page_of(work, costs=SICK_COSTS + extra, flags=f"--label y {flags}")
    assert re.findall("no single threshold, as (.*?)[.]", page) == ([reason] if reason else [])
    assert bool({"These decisions", "Decisions taken"} & set(plots_of(page)["threshold"])) == bool(reason)


def test_merged_reports(work):
    job = work.job(PATIENTS.table, THREE_WAYS)
    work.run(f"report {job} --label y -o a.json")
    work.run(f"report {job} -o b.json")
    work.run(f"report {job} --label y --set fee=2 -o c.json")
    alike, unlike = (work.run(f"merge a.json {name}.json --format html").out for name in "bc")
    assert list(plots_of(alike)) == list(plots_of(unlike)) == ALL_PLOTS
    assert "test → treat at 75%" in alike
    assert "the merged runs had different costs" in unlike


def two_classes(matrix):
    return f"classes: [well, sick]\ncosts: {matrix}\n"


AWKWARD = {
    "no rows": ("well,sick,y\n", SICK_COSTS, "--label y", []),
    "one row": ("well,sick,y\n0.5,0.5,sick\n", SICK_COSTS, "--label y", ["costs", "reliability", "cells"]),
    "no labels": (PATIENTS.table, SICK_COSTS, "", ["costs", "threshold", "cells"]),
    "no label yet": (
        "well,sick,y\n0.9,0.1,\n0.2,0.8,\n",
        SICK_COSTS,
        "--label y",
        ["costs", "threshold", "cells"],
    ),
    "one class absent": ("well,sick,y\n0.9,0.1,well\n0.2,0.8,well\n", SICK_COSTS, "--label y", ALL_PLOTS),
    "sure scores": ("well,sick,y\n" + "1,0,well\n0,1,sick\n" * 30, SICK_COSTS, "--label y", ALL_PLOTS),
    "no weight": ("well,sick,y,w\n0.9,0.1,well,0\n0.2,0.8,sick,0\n", SICK_COSTS, "--label y --weight w", []),
    "no costs": (PATIENTS.table, two_classes([[0, 0], [0, 0]]), "--label y", ["reliability"]),
    "one best action": (PATIENTS.table, two_classes([[1, 2], [1, 2]]), "", ["costs", "cells"]),
    "gains": (PATIENTS.table, two_classes([[-5, -4], [1, -2]]), "--label y", ALL_PLOTS),
    "huge costs": (PATIENTS.table, two_classes([[0, 1e200], [9e200, 0]]), "--label y", ALL_PLOTS),
    "tiny costs": (PATIENTS.table, two_classes([[0, 1e-200], [9e-200, 0]]), "--label y", ALL_PLOTS),
    "lopsided costs": (PATIENTS.table, two_classes([[0, 1], [1e12, 0]]), "--label y", ALL_PLOTS),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_only_plots_with_something_to_show_are_drawn(work, case):
    *job, plots = AWKWARD[case]
    assert list(plots_of(page_of(work, *job))) == plots


@pytest.mark.parametrize(("count", "flags"), [(100, ""), (300, "--label y")])
def test_many_classes_show_their_costliest_cells(work, count, flags):
    names = [f"c{index}" for index in range(count)]
    truths = [*range(1, 30), 7, 7]
    rows = [
        ["0.6", *("0.4" if other == truth else "0" for other in range(1, count)), names[truth]]
        for truth in truths
    ]
    table = "".join(",".join(row) + "\n" for row in [[*names, "y"], *rows])
    page = page_of(work, table, f"classes: {json.dumps(names)}\ncosts: zero-one\n", flags)
    assert plots_of(page)["cells"][::10] == ["c7 → c0", "3" if flags else "1.2"]
    assert f"make up {12 / 31:.1%}" in page


def test_the_most_groups_make_a_page_that_can_be_mailed(work):
    table = "well,sick,g\n" + "".join(f"0.9,0.1,g{index}\n" for index in range(10_000))
    page = work.run(f"report {work.job(table)} --by g --format html").out
    assert "9,500 groups with smaller totals" in page
    assert len(page) < 200_000


def test_names_stay_text_inside_the_plots(work):
    classes, actions = ["$x^$", '<g id="a">'], ["_\x1b[0m", "患者&amp;"]
    costs = json.dumps({"classes": classes, "actions": actions, "costs": SICK_MATRIX.tolist()})
    job = work.job(PATIENTS.table.replace("well", "$x^$").replace("sick", '<g id="a">'), costs)
    result = work.run(f"report {job} --label y --format html")
    plots = plots_of(result.out)
    assert {"$x^$ → 患者&amp;", '<g id="a"> → _\\x1b[0m'} <= set(plots["cells"])
    assert "_\\x1b[0m → 患者&amp; at 18.2%" in plots["threshold"]
    assert "\x1b" not in html.unescape(result.out)
    assert result.err == ""


def test_the_page_is_the_same_whatever_the_home_folder_holds(work):
    report = f"bayescost report {work.job(PATIENTS.table)} --label y --format html"
    usual = work.shell(report)
    work.write("matplotlibrc", "text.usetex: True\nfont.size: 30\nno.such.key: 1\n")
    # A home below a file is unwritable also for root.
    unset = "-u MPLCONFIGDIR -u XDG_CACHE_HOME -u XDG_CONFIG_HOME"
    from_cron = work.shell(f"env {unset} HOME=$PWD/table.csv/home MPLBACKEND=gone {report}")
    assert (from_cron.status, from_cron.err) == (0, "")
    assert from_cron.out == usual.out


def test_ids_are_unique_and_every_reference_is_to_the_page_itself(work):
    page = page_of(work, flags="--label y")
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    references = set(re.findall(r'(?:href="|src="|url\()(.*?)[")]', page))
    assert references - {f"#{name}" for name in ids} == {"data:,"}


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("ten letter", "ten letter"),
        ("department 1234", "depar…1234"),
        ("一二三四五六", "一二…五六"),
        ("שלום", "שלום\N{LEFT-TO-RIGHT MARK}"),
    ],
)
def test_long_names_lose_their_middle(name, short):
    assert shortened(name, 10) == short


def test_a_chance_keeps_its_distance_from_certainty():
    chances = [0, 1e-5, 2 / 11, 0.5, 0.75, 9 / 11, 0.99999, 1]
    assert " ".join(map(chance, chances)) == "0% 0.001% 18.2% 50% 75% 81.8% 99.999% 100%"
