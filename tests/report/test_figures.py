"""Every figure of the report against a row-by-row computation."""

import numpy as np
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.commands.decide import passes

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

CLASSES, ACTIONS = ["a", "b", "c"], ["go", "ask", "stop"]
COSTS = {
    "costs": {
        "a": {"go": "-size / 10", "ask": 1, "stop": 4},
        "b": {"go": 3, "ask": 1.5, "stop": 2},
        "c": {"go": "size", "ask": "2 + size / 4", "stop": 0},
    },
    "allow": {"go": 'shop != "x"'},
}
BINARY = {"costs": {"no": {"go": 0, "stop": 1}, "yes": {"go": 4, "stop": 0}}}


def cells_of(row):
    return np.array([[-row.size_ / 10, 1, 4], [3, 1.5, 2], [row.size_, 2 + row.size_ / 4, 0]])


def random_frame(seed, rows=400):
    random = np.random.default_rng(seed)
    posteriors = random.dirichlet([1, 1, 1], rows)
    frame = pd.DataFrame(posteriors, columns=CLASSES)
    frame["size"] = random.lognormal(2, 1, rows)
    frame["shop"] = random.choice(["x", "y", "z"], rows)
    frame["w"] = random.choice([0, 0.5, 1, 3], rows)
    frame["old"] = random.choice(ACTIONS, rows)
    frame["y"] = [random.choice(CLASSES, p=p) if random.random() < 0.8 else None for p in posteriors]
    return frame


def by_hand(frame):
    """One line for each row: the expected and the realized cost of every policy."""
    lines = []
    for row in frame.rename(columns={"size": "size_"}).itertuples():
        cells, p = cells_of(row), np.array([row.a, row.b, row.c])
        open_ = [1, 2] if row.shop == "x" else [0, 1, 2]
        policies = {
            "rule": min(open_, key=lambda action: p @ cells[:, action]),
            "most_probable": min(open_, key=lambda action: cells[p.argmax(), action]),
            "current": ACTIONS.index(row.old),
            **{name: action if action in open_ else open_[0] for action, name in enumerate(ACTIONS)},
        }
        outcomes = {name: cells[:, action] for name, action in policies.items()}
        outcomes["perfect"] = cells[:, open_].min(axis=1)
        line = {"w": row.w, "y": row.y, "action": ACTIONS[policies["rule"]]}
        line["variance"] = p @ (outcomes["rule"] - p @ outcomes["rule"]) ** 2
        for name, costs in outcomes.items():
            line[f"e_{name}"] = p @ costs
            line[f"r_{name}"] = costs[CLASSES.index(row.y)] if row.y in CLASSES else np.nan
        lines.append(line)
    return pd.DataFrame(lines)


def assert_figures(figures, lines):
    labelled = lines.dropna(subset="y")

    def total(column, rows=lines):
        return (rows[column] * rows["w"]).sum()

    assert figures["rows"] == len(lines)
    assert figures["decisions"] == {action: (lines["action"] == action).sum() for action in ACTIONS}
    assert figures["expected"]["total"] == pytest.approx(total("e_rule"))
    reach = 1.96 * np.sqrt((lines["variance"] * lines["w"] ** 2).sum())
    bounds = (total("e_rule") + np.array([-reach, reach])) / lines["w"].sum()
    assert figures["expected"]["interval"] == pytest.approx(bounds, rel=1e-4)
    realized, constant = figures["realized"], min(ACTIONS, key=lambda action: total(f"r_{action}"))
    assert (realized["rows"], realized["total"]) == (len(labelled), pytest.approx(total("r_rule")))
    assert realized["mean"] == pytest.approx(total("r_rule") / labelled["w"].sum())
    excess = total("r_rule") - total("r_perfect")
    assert realized["normalized"] == pytest.approx(excess / (total(f"r_{constant}") - total("r_perfect")))
    assert figures["calibration"]["ratio"] == pytest.approx(
        excess / (total("e_rule", labelled) - total("e_perfect", labelled))
    )
    assert figures["baselines"]["best_constant"]["action"] == constant
    for key, baseline in figures["baselines"].items():
        name = constant if key == "best_constant" else key
        assert (baseline["expected"], baseline["realized"]) == pytest.approx(
            (total(f"e_{name}"), total(f"r_{name}"))
        )
        assert baseline["saving"]["total"] == pytest.approx(total(f"r_{name}") - total("r_rule"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("block_rows", [7, 1000])
def test_whole_and_groups_equal_a_loop_over_rows(seed, block_rows, monkeypatch):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", block_rows)
    frame = random_frame(seed)
    report, lines = api.report(frame, COSTS, label="y", weight="w", by="shop", compare="old"), by_hand(frame)
    assert_figures(report, lines)
    assert list(report["groups"]) == ["x", "y", "z"]
    for shop, figures in report["groups"].items():
        assert_figures(figures, lines[frame["shop"] == shop])
    for cell in report["realized"]["cells"]:
        rows = lines[(lines["y"] == cell["truth"]) & (lines["action"] == cell["action"])]
        assert (cell["rows"], cell["cost"]) == (len(rows), pytest.approx((rows["w"] * rows["r_rule"]).sum()))
        assert report["realized"]["confusion"][cell["truth"]][cell["action"]] == pytest.approx(
            rows["w"].sum()
        )
    assert sum(cell["rows"] for cell in report["realized"]["cells"]) == report["realized"]["rows"]
    assert sum(cell["cost"] for cell in report["expected"]["cells"]) == pytest.approx(
        report["expected"]["total"]
    )


def test_a_weight_of_two_costs_the_same_as_a_repeated_row():
    frame = random_frame(0).assign(w=np.arange(400) % 3)
    weighted = api.report(frame, COSTS, label="y", weight="w")
    repeated = api.report(frame.loc[frame.index.repeat(frame["w"])], COSTS, label="y")
    for key in ("total", "mean", "normalized"):
        assert weighted["realized"][key] == pytest.approx(repeated["realized"][key])
    assert weighted["realized"]["confusion"] == repeated["realized"]["confusion"]


def test_the_weights_unit_does_not_narrow_an_interval():
    frame = random_frame(1)
    ones, thousands = (
        api.report(frame.assign(w=frame["w"] * k), COSTS, label="y", weight="w") for k in (1, 1000)
    )
    assert ones["realized"]["interval"] == pytest.approx(thousands["realized"]["interval"])


def binary(probabilities, labels, costs=BINARY, **options):
    frame = pd.DataFrame({"p": pd.Series(probabilities, dtype=float), "y": pd.Series(labels, dtype=object)})
    return api.report(frame, costs, prob={"yes": "p"}, label="y", **options)


@pytest.mark.parametrize(
    ("probabilities", "labels", "path", "reason"),
    [
        ([], [], "expected.mean", "no rows"),
        ([0.1, 0.9], [None, None], "realized.total", "no row has a label"),
        ([0.1, 0.9], ["no", "no"], "realized.normalized", "best action for every"),
        ([0.1, 0.9] * 29, ["no", "yes"] * 29, "realized.interval", "too few cases"),
        ([0.1, 0.9] * 30, ["no", "yes"] * 30, "realized.interval", "vary too little"),
        ([0.1, 0.9] * 40, ["no", None] * 39 + ["yes", None], "baselines.perfect.realized", "biased"),
    ],
)
def test_an_undefined_figure_is_null_with_its_reason(probabilities, labels, path, reason):
    value = report = binary(probabilities, labels)
    for key in path.split("."):
        value = value[key]
    assert value is None
    assert reason in report["undefined"][path]


def test_a_label_that_is_missing_by_chance_is_no_bias():
    assert binary([0.1, 0.1, 0.9], ["no", "yes", None])["baselines"]["most_probable"]["realized"] == 4


def test_a_balanced_test_set_is_reweighted_and_gets_no_verdict():
    costs = BINARY | {"priors": {"train": "uniform", "deploy": {"no": 0.9, "yes": 0.1}}}
    report = binary([0.1, 0.95, 0.95, 0.1] * 50, ["no", "no", "yes", "yes"] * 50, costs)
    assert (report["realized"]["mean"], report["realized"]["deploy_mean"]) == pytest.approx(
        (1.25, 0.9 * 0.5 + 0.1 * 2)
    )
    assert (report["calibration"]["verdict"], "priors.deploy" in report["calibration"]["reason"]) == (
        "unknown",
        True,
    )


def test_groups_are_trimmed_and_in_natural_order():
    frame = pd.DataFrame({"p": 0.5, "week": ["w10", " w2", "w2 ", None, "W3"]})
    groups = api.report(frame, BINARY, prob={"yes": "p"}, by="week")["groups"]
    assert [(name, group["rows"]) for name, group in groups.items()] == [
        ("", 1),
        ("w2", 2),
        ("W3", 1),
        ("w10", 1),
    ]


def test_costs_too_large_to_square_give_nulls_and_no_verdict():
    costs = {"miss_cost": {"no": 1e200, "yes": 1e200}}
    report = binary([0.4, 0.6] * 60, ["no", "no", "yes", "yes"] * 30, costs)
    assert report["realized"]["total"] == pytest.approx(6e201)
    assert (report["realized"]["interval"], report["calibration"]["verdict"]) == (None, "unknown")


def test_a_few_stray_labels_do_not_hide_a_biased_sample():
    report = binary([0.1] * 100 + [0.9] * 200, ["no", "yes"] * 51 + [None] * 198)
    assert report["realized"]["normalized"] is None
    assert 'hardly any row that got "stop"' in report["undefined"]["realized.normalized"]


def test_a_class_that_cannot_occur_is_not_too_rare_for_an_interval():
    frame = pd.DataFrame({"a": [0.7, 0.3] * 60, "b": [0.3, 0.7] * 60, "c": 0, "y": ["a", "b", "b"] * 40})
    assert api.report(frame, {"classes": CLASSES, "costs": "zero-one"}, label="y")["realized"]["interval"]
