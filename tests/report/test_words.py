"""Each sentence at the top of a report is said only where it holds."""

import shlex

import pytest
from in_process import run

from bayescost_cli.commands import load_command
from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.core import flags
from bayescost_cli.report.topics.calibration import FLAGS_FOR_CALIBRATE

from support import parse_csv

COSTS = "costs: {good: {lend: 0, refuse: 1}, bad: {lend: 4, refuse: 0}}\n"
SOUND = [(0.05, 400, 20), (0.3, 200, 60), (0.8, 100, 80)]
TOO_HIGH = [(0.15, 400, 10), (0.6, 300, 30)]
TOO_LOW = [(0.01, 400, 60), (0.25, 300, 200)]


def table(bands, good="good", old=lambda p, row: "lend"):
    """A band is a score, its rows, and how many of them were bad."""
    rows = (
        f"{p},{'bad' if row < bad else good},{old(p, row)}\n" for p, size, bad in bands for row in range(size)
    )
    return "p,y,old\n" + "".join(rows)


def said(work, content, more="--label y", costs=COSTS, suffix="txt"):
    work.write("in.csv", content)
    run(work, f"report in.csv --prob bad=p -o out.{suffix} {more}", costs)
    return " ".join(work.read(f"out.{suffix}").split())


@pytest.mark.parametrize(
    ("bands", "more", "words"),
    [
        (SOUND, "--label y", "cost 240, which is 29% less than choosing the likeliest class. The"),
        ([(0.05, 100, 5), (0.4, 600, 240)], "--label y", "less than always choosing refuse"),
        (SOUND, "--label y --compare old", 'less than the decisions in "old".'),
        (SOUND, "", "than choosing the likeliest class, if the scores are right."),
        ([(0.05, 400, 20), (0.21, 100, 21), (0.8, 100, 80)], "--label y", "but that could be chance"),
        ([(0.05, 40, 2), (0.3, 20, 6), (0.8, 10, 8)], "--label y", "too few to rule out chance"),
        (
            SOUND,
            "--label y --limit refuse=50",
            "less than always choosing lend. The limits change 250 decisions",
        ),
        (SOUND, "--label y --decided old", "assumes that no action changes the outcome"),
        (SOUND, "--label y", "Sensitivity (recall) bad that got refuse 87.5%"),
        (SOUND, "--label y", "Specificity good that got lend 70.4%"),
        (
            TOO_HIGH,
            "--label y",
            'overestimate "bad": among the labelled rows they predicted 240, and there are 40',
        ),
        (TOO_HIGH, "--label y --compare old", "did worse than simply always choosing lend"),
        (TOO_LOW, "--label y", 'underestimate "bad"'),
        (TOO_HIGH, "--label y", "Correct the scores with this"),
        (TOO_HIGH, "--label y --decided old", "whoever took the decisions knew more"),
    ],
)
def test_what_is_said(work, bands, more, words):
    assert words in said(work, table(bands), more)


def test_a_limit_that_does_not_bind_is_no_handicap(work):
    text = said(work, table(SOUND), "--label y --limit refuse=300")
    assert "less than choosing the likeliest class. The limits change no decision." in text


def test_a_resampled_set_is_led_by_the_winner_at_the_deploy_priors(work):
    costs = COSTS + "priors: {train: {good: 0.99, bad: 0.01}, deploy: {good: 0.99, bad: 0.01}}\n"
    text = said(work, table(SOUND), "--label y --compare old", costs)
    assert text.startswith(
        "With the classes as common as priors.deploy says, a decision would cost 0.2983, which is 0.2583 more"
    )


def test_a_default_label_is_named_before_the_verdict_that_it_may_explain(work):
    text = said(work, table(TOO_HIGH, good=""), "--label y --label-default good")
    assert (
        text.index("--label-default")
        < text.index("--mature")
        < text.index("overestimate")
        < text.index("calibrate")
    )


@pytest.mark.parametrize("bands", [SOUND, TOO_LOW])
def test_a_default_label_is_not_blamed_for_what_it_cannot_explain(work, bands):
    assert "--mature" not in said(work, table(bands, good=""), "--label y --label-default good")


def test_a_default_label_may_stand_for_hidden_outcomes(work):
    content, more = table(SOUND, good=""), "--label y --label-default good --compare old"
    assert "under observed" in said(work, content, more)
    assert "under observed" not in said(work, content, more, COSTS + "observed: [lend]\n")


def test_the_suggested_command_learns_from_no_hidden_outcome(work):
    content = table(TOO_LOW, good="", old=lambda p, row: "lend" if row % 4 else "refuse")
    said(work, content, "--label y --label-default good --compare old", COSTS + "observed: [lend]\n")
    [command] = [line for line in work.read("out.txt").splitlines() if "bayescost calibrate" in line]
    assert "--decided old" in shlex.join(shlex.split(command))


def test_a_model_is_never_sent_back_to_calibrate(work):
    work.write("low.csv", table(TOO_LOW))
    run(work, "calibrate low.csv --prob bad=p --label y -o m.json", COSTS)
    text = said(work, table(TOO_HIGH), "--label y --model m.json")
    assert "overestimate" in text
    assert "calibrate" not in text


def test_the_suggested_command_keeps_every_flag_that_says_how_to_read_the_rows():
    shared = load_command("calibrate").flags.keys() & flags.flags_of(DecidingJob).keys()
    of_the_output = {
        "inputs",
        "add",
        "job",
        "output",
        "rejects",
        "quiet",
        "keep",
        "prefix",
        "precision",
        "seed",
    }
    assert shared - of_the_output == set(FLAGS_FOR_CALIBRATE)


def test_each_groups_shares_are_in_every_format(work):
    content = table(SOUND, old=lambda p, row: "abc" if row < 40 else "xyz")
    for suffix in ("txt", "md"):
        assert "abc 33.3% 66.7%" in said(work, content, "--by old", suffix=suffix).replace("| ", "")
    said(work, content, "--by old", suffix="csv")
    rows = [
        row for row in parse_csv(work.read("out.csv")) if (row["group"], row["figure"]) == ("abc", "shares")
    ]
    assert {row["action"]: float(row["value"]) for row in rows} == pytest.approx(
        {"lend": 1 / 3, "refuse": 2 / 3}
    )


def test_scores_for_each_action_get_no_advice_that_they_would_refuse(work):
    rows = (
        f"0.01,0.02,{'bad' if row % 3 else 'good'},{'lend' if row % 2 else 'refuse'}\n" for row in range(200)
    )
    work.write("in.csv", "p_lend,p_refuse,y,old\n" + "".join(rows))
    run(work, "report in.csv --prob bad=p_{action} --label y --decided old -o out.txt", COSTS)
    assert "fit --treatment" in " ".join(work.read("out.txt").split())
    assert "bayescost calibrate" not in work.read("out.txt")
    run(work, "report in.csv --prob bad=p_{action} -o out.json", COSTS)
    assert "--decided and --propensity" in work.read("out.json")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("", "It keeps the cost file's bounds"),
        (", price: 1, hard: true", "It keeps"),
        (", price: 1", "It pays"),
    ],
)
def test_a_priced_rule_is_not_said_to_keep_its_bounds(work, more, words):
    costs = COSTS + f"constraints: {{few: {{sum: {{refuse: 1}}, at_most: 50{more}}}}}\n"
    content = table(SOUND, old=lambda p, row: "lend" if row % 2 else "refuse")
    assert words in said(work, content, "--label y --decided old --propensity 1/2", costs)


def test_a_limit_is_said_to_undo_a_guarantee(work):
    terms = 'mean: truth == "bad", among: action == "lend", at_most: 10%, confidence: 95%, price: 1'
    costs = COSTS + f"constraints: {{safe: {{{terms}}}}}\n"
    assert "no longer holds" not in said(work, table(SOUND), "", costs)
    assert "no longer holds" in said(work, table(SOUND), "--limit refuse=10", costs)


def test_the_headline_owns_up_to_exploring(work):
    work.write("in.csv", table(SOUND))
    run(work, "decide in.csv --prob bad=p --explore 20% --seed 1 -o out.csv --report out.txt", COSTS)
    assert "drew their action at random" in work.read("out.txt").partition("\n\n")[0]
