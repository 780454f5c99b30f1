"""Challengers: their figures, and who is called the winner."""

import numpy as np
import pytest
from contests import COSTS, flat, merged, paid, payments, report, said, text
from scipy.special import expit, logit

from bayescost_cli import api
from bayescost_cli.core.errors import UsageError
from bayescost_cli.report.gates import Gate
from bayescost_cli.report.options import UsersNames

from support import parse_csv

RESAMPLED = COSTS | {"priors": {"deploy": {"ok": 0.97, "fraud": 0.03}, "train": {"ok": 0.87, "fraud": 0.13}}}


@pytest.mark.parametrize(
    ("costs", "options"),
    [
        (COSTS, {}),
        (COSTS, {"weight": "w", "by": "day"}),
        (COSTS, {"limits": {"check": 300}}),
        (RESAMPLED, {}),
        (COSTS | {"constraints": {"desk": {"sum": {"check": "w"}, "at_most": 500}}}, {}),
    ],
)
def test_a_challenger_has_the_figures_of_its_own_run_and_the_saving_of_compare(costs, options):
    frame = payments(1500)
    frame.loc[::7, "y"] = None
    theirs = api.decide(frame, costs, prob={"fraud": "poor"}, limits=options.get("limits"))["decision"]
    found = report(frame, costs=costs, label="y", versus=["poor", "exact"], **options)
    alone = report(frame, "poor", costs, label="y", **options)
    compared = report(frame.assign(theirs=theirs), costs=costs, label="y", compare="theirs", **options)
    for name in [None, *(found["groups"] or ())]:
        ours, own, other = (each["groups"][name] if name else each for each in (found, alone, compared))
        rival = ours["versus"]["poor"]
        for key in ("decisions", "expected", "realized", "calibration"):
            assert flat(rival[key]) == pytest.approx(
                {path: flat(own[key])[path] for path in flat(rival[key])}
            )
        for key in ("saving", "deploy_saving"):
            assert flat(rival[key]) == pytest.approx(flat(other["baselines"]["current"][key]))


def test_the_saving_is_the_sum_of_the_rows_differences():
    frame = payments()
    rival = report(frame, label="y", versus="exact", weight="w")["versus"]["exact"]
    assert rival["saving"]["total"] == pytest.approx(
        (paid(frame, "exact") - paid(frame, "fair")) @ frame["w"]
    )
    checks = [frame[scores] * frame["amount"] > 2 for scores in ("exact", "fair")]
    assert rival["changed"] == (checks[0] != checks[1]).sum()


@pytest.mark.parametrize(
    ("scores", "versus", "verdict", "words"),
    [
        ("exact", ["poor"], "champion", 'The winner is "exact", which beat'),
        ("exact", ["poor", "fair"], "champion", 'beat the next best, "fair", by'),
        ("poor", ["fair", "exact"], "challenger", 'The winner is "exact", which beat'),
        ("poor", ["exact", "near"], "too close", "but it is too close to call between it and"),
        ("exact", ["near", "poor"], "too close", "It is too close to call"),
        ("exact", ["twin"], "too close", "agree on every row"),
        ("exact", ["twin", "poor"], "champion", 'The winner is "exact"'),
    ],
)
def test_the_headline_names_a_winner_only_beyond_chance(work, scores, versus, verdict, words):
    frame = payments(6000).assign(twin=lambda f: f["exact"], near=lambda f: f["exact"] * 0.99)
    found = report(frame, scores, label="y", versus=versus)
    assert found["contest"]["verdict"] == verdict
    assert words in said(work, found)


def test_challengers_share_the_chance_of_beating_the_champion():
    """One lead, just beyond chance alone, is within it beside seven other tries."""
    rows = 800
    frame = payments(rows).assign(amount=4, y=np.tile(["fraud", "ok"], rows // 2), fair=0.4)
    frame["lucky"] = np.where(np.isin(np.arange(rows), [*range(0, 124, 2), *range(1, 76, 2)]), 0.6, 0.4)
    others = {f"other{n}": np.where(np.arange(rows) % 8 == 2 * (n % 4) + 1, 0.6, 0.4) for n in range(7)}
    assert report(frame, label="y", versus="lucky")["contest"]["verdict"] == "challenger"
    contest = report(frame.assign(**others), label="y", versus=["lucky", *others])["contest"]
    assert (contest["verdict"], contest["cheapest"], contest["beat_champion"]) == ("too close", "lucky", [])


def test_skipping_a_few_checks_with_impunity_is_no_win():
    frame = payments().assign(amount=100)
    spared = frame.index[(frame["fair"] > 0.02) & (frame["y"] == "ok")][:40]
    frame["bold"] = frame["fair"].mask(frame.index.isin(spared), 0.019)
    found = report(frame, label="y", versus="bold")
    assert found["versus"]["bold"]["saving"]["total"] == -80
    assert found["versus"]["bold"]["saving"]["interval"][1] > 0
    assert found["contest"]["verdict"] == "too close"


@pytest.mark.parametrize("noise", [0.2, 1])
def test_the_paired_interval_covers_the_true_saving(noise):
    trials, rows = 200, 400
    frame = payments(trials * rows).assign(trial=lambda f: f.index // rows)
    frame["near"] = expit(logit(frame["exact"]) + np.random.default_rng(1).normal(0, noise, len(frame)))
    risk = frame["exact"] * frame["amount"]
    truth = (np.where(frame["near"] * frame["amount"] > 2, 2, risk) - np.minimum(risk, 2)).mean()
    groups = report(frame, "exact", label="y", versus="near", by="trial")["groups"].values()
    intervals = [group["versus"]["near"]["saving"]["interval"] for group in groups]
    assert 0.91 <= np.mean([low <= truth <= high for low, high in filter(None, intervals)]) < 1


def test_a_resampled_set_is_judged_at_the_deploy_priors(work):
    """Checking every row pays where a third are frauds, and not where few are."""
    frame = payments(4000, shift=2).assign(fair=0.0, eager=1.0)
    costs = COSTS | {"priors": {"deploy": {"ok": 0.97, "fraud": 0.03}, "train": {"ok": 0.97, "fraud": 0.03}}}
    found = report(frame, costs=costs, label="y", versus="eager")
    assert found["versus"]["eager"]["saving"]["total"] < 0 < found["versus"]["eager"]["deploy_saving"]["mean"]
    assert found["contest"]["verdict"] == "champion"
    assert "a row at priors.deploy." in said(work, found)


def hidden_by(frame, scores):
    return frame.assign(y=frame["y"].where(frame[scores] * frame["amount"] <= 2))


@pytest.mark.parametrize(
    ("change", "costs", "options", "reason"),
    [
        (lambda f: f, COSTS, {}, "there are no labels"),
        (lambda f: hidden_by(f, "fair"), COSTS, {"label": "y"}, "biased sample"),
        (lambda f: hidden_by(f, "poor"), COSTS, {"label": "y"}, 'from the challenger "poor"'),
        (
            lambda f: f.assign(took=np.where(f["fair"] > 0.3, "check", "pass")),
            COSTS | {"observed": ["pass"]},
            {"label": "y", "decided": "took", "label_default": "ok"},
            "biased sample",
        ),
    ],
)
def test_without_fair_labels_nothing_wins(work, change, costs, options, reason):
    found = report(change(payments()), costs=costs, versus="poor", **options)
    rival = found["versus"]["poor"]
    assert (rival["realized"], rival["saving"], found["contest"]["verdict"]) == (None, None, "unknown")
    assert rival["changed"] > 0
    assert reason in found["undefined"]["versus.poor.saving"]
    assert "winner" not in said(work, found)


def test_a_challenger_that_cannot_keep_a_constraint_is_null_with_the_reason(work):
    rule = {"mean": 'truth == "fraud"', "at_most": 0.02, "among": 'action == "pass"'}
    costs = COSTS | {"constraints": {"leak": rule}, "limits": {"check": "90%"}}
    found = report(
        payments(400).assign(glum=0.5), "exact", costs, label="y", versus=["glum", "fair"], by="day"
    )
    assert found["versus"]["glum"] is found["groups"]["2026-02-25"]["versus"]["glum"] is None
    assert found["versus"]["fair"]["changed"]
    assert '"glum" is left out: no way was found for its scores' in said(work, found)


def test_merged_parts_give_the_whole_even_with_challengers_in_another_order(work):
    frame, options = payments(), {"label": "y", "by": "day", "sweep": {"fee": "1:3:1"}}
    whole = report(frame, versus=["poor", "exact"], **options)
    parts = (
        report(frame[:1300], versus=["poor", "exact"], **options),
        report(frame[1300:], versus=["exact", "poor"], **options),
    )
    total = merged(work, *parts)
    for key in ("versus", "contest", "sweep", "groups"):
        assert flat(total[key]) == pytest.approx(flat(whole[key]))


def test_a_challenger_that_one_part_lacks_is_left_out(work):
    frame = payments()
    total = merged(work, report(frame[:900], versus=["poor", "exact"]), report(frame[900:], versus="poor"))
    assert list(total["versus"]) == ["poor"]


def test_the_csv_keeps_a_challengers_name_apart_from_the_keys(work):
    frame = payments().rename(columns={"poor": "truth", "exact": "action"})
    found = report(frame, label="y", versus=["truth", "action"], sweep={"fee": [3]})
    rows = {(r["figure"], r["action"]): r["value"] for r in parse_csv(text(work, found, "csv"))}
    assert int(rows["versus.truth.decisions", "check"]) == found["versus"]["truth"]["decisions"]["check"]
    assert float(rows["sweep.0.versus.action", ""]) == paid(frame, "action", 3).sum()
    assert float(rows["sweep.0.always", "check"]) == 3 * len(frame)


def test_a_gate_knows_the_challengers():
    names = UsersNames(classes=["ok", "fraud"], actions=["pass", "check"], challengers=["exact"])
    found = report(payments(), label="y", versus="exact")
    assert Gate('contest.verdict == "challenger" and versus.exact.saving.mean < 0', names).alarm(found)
    with pytest.raises(UsageError, match='versus has no "exakt"'):
        Gate("versus.exakt.changed > 0", names)


def test_a_model_file_can_challenge():
    frame, history = payments(1200), payments(600, seed=1)
    model = api.fit(history[["exact", "y"]], "y", method="logistic")
    found = report(frame, "poor", label="y", versus_model={"fitted": model})
    alone = api.report(frame, COSTS, label="y", model=model)
    assert found["versus"]["fitted"]["realized"]["total"] == alone["realized"]["total"] > 0


def test_training_rows_flatter_no_curve_and_spare_the_others():
    frame = payments(600)
    model = api.fit(frame[["exact", "y"]], "y", method="logistic")
    options = {"label": "y", "sweep": {"fee": [3]}}
    (step,) = report(frame, costs=RESAMPLED, versus_model={"fitted": model}, **options)["sweep"]
    assert step["versus"] == step["deploy_versus"] == {"fitted": None}
    assert step["deploy_mean"] > 0
    with pytest.warns(api.BayescostWarning, match="fitted on some of these very rows"):
        (step,) = api.report(frame, COSTS, model=model, **options)["sweep"]
    assert (step["realized"], step["always"]["check"]) == (None, 3 * 600)


def test_an_experiment_prices_the_challengers_in_each_group(work):
    frame = payments(1200, days=2).assign(took=["pass", "check"] * 600)
    found = report(frame, label="y", decided="took", propensity="1/2", versus="poor", by="day")
    table = said(work, found).partition("would have cost more than the rule")[2]
    for day, group in found["groups"].items():
        shown = float(table.partition(day)[2].split()[0].replace(",", ""))
        assert shown == pytest.approx(group["counterfactual"]["versus"]["poor"]["rule_saves"]["total"], abs=1)


def test_the_csv_has_the_points_of_the_reliability_and_threshold_plots(work):
    frame = payments(900)
    rows = parse_csv(text(work, report(frame, label="y"), "csv"))

    def series(start, end):
        chosen = (row for row in rows if row["figure"].startswith(start) and row["figure"].endswith(end))
        return np.array([float(row["value"]) for row in chosen])

    frauds, sizes = frame["y"] == "fraud", series("reliability.", ".rows")
    assert sizes @ series("reliability.", ".observed") == pytest.approx(frauds.sum())
    assert sizes @ series("reliability.", ".claimed") == pytest.approx(frame["fair"].sum())
    thresholds = series("thresholds.0.", ".threshold")
    totals = [np.where(frame["fair"] >= at, 2, frame["amount"] * frauds).sum() for at in thresholds]
    assert len(totals) > 20
    assert series("thresholds.0.", ".realized") == pytest.approx(totals)


def test_a_merge_notices_that_a_challengers_file_was_replaced(work):
    frame = payments(600)
    first, second = (api.fit(frame[[name, "y"]], "y", method="logistic") for name in ("exact", "poor"))
    nights = [
        report(rows, label="y", versus_model={"new": model})
        for rows, model in ((frame[:200], first), (frame[200:400], first), (frame[400:], second))
    ]
    assert merged(work, *nights[:2])["run"]["versus_models"] == nights[0]["run"]["versus_models"] != []
    total = merged(work, *nights)
    assert total["run"]["versus_models"] is None
    assert any('differ in the challenger "new"' in note for note in total["merged"]["notes"])
