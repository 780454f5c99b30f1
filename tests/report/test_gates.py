import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.core.errors import UsageError
from bayescost_cli.report.gates import Gate
from bayescost_cli.report.options import UsersNames

from support import PATIENTS, parse_csv, parse_json

COSTS = {"params": {"fee": 1}, "costs": {"0": {"pass": 0, "look": "fee"}, "1": {"pass": 4, "look": "fee"}}}


@pytest.fixture(scope="module")
def summary():
    frame = pd.DataFrame({"p": [0.1, 0.2, 0.9], "y": [0, 1, 1], "shop": ["a b", "a b", "c"]})
    return api.report(frame, COSTS, prob={1: "p"}, label="y", by="shop", sweep={"fee": [0.5]})


def gate(text):
    return Gate(text, UsersNames(classes=["0", "1"], actions=["pass", "look"], params=["fee"]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("realized.total > 4", "realized.total is 5"),
        ('decisions["pass"] / rows > 0.5', 'decisions["pass"] is 2, rows is 3'),
        ("realized.confusion[1].look == 1", "is 1"),
        ('groups["a b"].realized.mean >= 2', 'groups["a b"].realized.mean is 2'),
        ('calibration.verdict != "consistent"', 'calibration.verdict is "unknown"'),
        ("sweep[0].changed > 0 and run.params.fee == 1", "sweep[0].changed is 1"),
        ("realized.interval[1] > 9", "is null: too few cases"),
        ("groups.c.realized.normalized > 1", "is null: "),
        ("realized.rates[1].look.of_class.value < 0.9", "is 0.5"),
        ("calibration.classes[1].observed > calibration.classes[1].expected", "observed is 2"),
        ('groups.c.shares.look > 0.5 and calibration.verdict != "miscalibrated"', "shares.look is 1"),
        ("baselines.perfect.deploy_mean > 0", "null"),
        ("groups.nowhere.rows > 9", "absent"),
        ("limits.look.price > 9", "absent"),
        ("rows / bad_rows < 1", "undefined"),
    ],
)
def test_a_gate_fires_and_gives_the_figure(summary, text, words):
    assert words in gate(text).alarm(summary)


@pytest.mark.parametrize(
    "text",
    [
        "realized.total > 5",
        "bad_rows",
        'baselines.best_constant.action == "pass"',
        "expected.interval[0] < 0",
    ],
)
def test_a_false_gate_is_silent(summary, text):
    assert gate(text).alarm(summary) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("realised.mean > 1", 'did you mean "realized"'),
        ("realized.mean.x > 1", "realized.mean has no"),
        ("decisions.block > 1", '"pass", "look"'),
        ("realized.interval[2] > 1", "has no"),
        ("groups.a.realized.confusion > 1", "has no"),
        ("realized.rates[2].look.of_class.value > 1", "has no"),
        ("realized > 1", "is not a number"),
        ("calibration.verdict > 1", "compare it with text"),
        ('calibration.verdict == "understate"', 'did you mean "understated"'),
        ('rows == "3"', "is not text"),
        ("run.params.fea > 1", 'did you mean "fee"'),
        ("1 > 0", "names no figure"),
        ("decisions.pass > 1", 'decisions["pass"]'),
    ],
)
def test_a_gate_that_could_never_work_is_misuse(text, words):
    with pytest.raises(UsageError) as refusal:
        gate(text)
    assert words in str(refusal.value)


def test_a_fired_gate_has_status_3_and_complete_outputs(work):
    gates = "--fail-if 'rows > 2' --fail-if 'bad_rows > 0'"
    result = work.shell(f"bayescost decide {work.job(PATIENTS)} -o out.csv --report r.json {gates}")
    assert (result.status, result.err) == (3, "bayescost: --fail-if rows > 2 fired: rows is 3\n")
    assert len(parse_csv(work.read("out.csv"))) == parse_json(work.read("r.json"))["rows"] == 3


def test_a_mistyped_path_fails_before_any_row(work):
    assert '"rowz"' in work.refusal(PATIENTS, flags="--fail-if 'rowz > 2'", status=2)


@pytest.mark.parametrize(("truth", "fires"), [("false", True), ("False", True), ("true", False)])
def test_a_yes_or_no_figure_is_compared_as_json_spells_it(summary, truth, fires):
    assert bool(gate(f"realized.resampled == {truth}").alarm(summary)) == fires
