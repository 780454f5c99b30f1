"""The files in format_1/ and format_2/ (synthetic data) stand for those of users. Never regenerate them."""

import copy
import json
import subprocess
import sys

import numpy as np
import pytest
from in_process import output
from scipy.special import softmax

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.models.file import FORMAT, dump_model, parse_model
from bayescost_cli.models.model import Calibrator, Method

from support import STORED, parse_csv

FORMAT_1 = STORED / "models/format_1"
FORMAT_2 = STORED / "models/format_2"
FIRST = [*Method, "calibrator"]  # as the first release wrote them
LATER = ["described", "times", "kernel", "named_classes"]
NAMES = FIRST + LATER


def stored(name):
    return next(path for folder in (FORMAT_1, FORMAT_2) for path in folder.glob(f"{name}.json")).read_bytes()


def refusal(data):
    with pytest.raises(BayescostError) as caught:
        parse_model(data if isinstance(data, bytes) else json.dumps(data).encode(), "m.json")
    assert caught.value.place.file == "m.json"
    return caught.value.message


@pytest.mark.parametrize("name", FIRST)
def test_format_1_gives_the_same_posteriors_and_loads_no_learning_library(work, name):
    work.write("costs.yaml", "classes: [ok, fraud]\ncosts: zero-one\n")
    command = [sys.executable, "-X", "importtime", "-m", "bayescost_cli", "decide", FORMAT_1 / "rows.csv"]
    flags = ["-c", "costs.yaml", "--model", FORMAT_1 / f"{name}.json", "--add", "posteriors", "-q"]
    done = subprocess.run([*command, *flags], cwd=work.folder, capture_output=True, text=True, check=True)
    rows = parse_csv(done.stdout)
    assert [float(row["posterior_fraud"]) for row in rows] == pytest.approx(
        [float(row[name]) for row in rows], rel=1e-5
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert not imported & {"xgboost", "sklearn", "scipy", "pandas"}


@pytest.mark.parametrize("name", LATER)
def test_each_later_kind_of_file_gives_the_same_posteriors_and_reasons(work, name):
    work.write("m.json", stored(name))
    table, costs = (
        (FORMAT_2 / "rows.csv").read_text(),
        json.dumps({"classes": json.loads(stored(name))["classes"], "costs": "zero-one"}),
    )
    extras = "posteriors,reasons" if f"{name}_reason" in table else "posteriors"
    model = parse_model(stored(name), name)
    usual = model.classes[model.average_log_posteriors().argmax()] if "reasons" in extras else None
    for row in parse_csv(output(work, table, f"--model m.json --add margin,{extras}", costs=costs)):
        assert float(row["posterior_fraud"]) == pytest.approx(float(row[name]), rel=1e-6)
        if usual in (row["decision"], row["runner_up"]):  # the stored reasons are against the runner-up
            assert row["reason_1"] == row[f"{name}_reason"]


def test_a_file_of_the_first_release_warns_of_a_dead_feature_and_of_new_categories(work, capfd):
    work.write("m.json", stored("logistic"))
    table = "amount,age,channel\n" + "35,,kiosk\n,,kiosk\n35,,app\n" * 20
    output(work, table, "--model m.json", costs="classes: [ok, fraud]\ncosts: zero-one\n")
    err = capfd.readouterr().err
    assert ['"amount"' in err, '"age" has no value' in err, '"channel" has no' in err] == [False, True, True]


@pytest.mark.parametrize("data", [b"\x80\x04\x95 a pickle", b'{"learner": {}, "version": [3, 1, 0]}'])
def test_another_librarys_model_gets_a_way_out(data):
    with pytest.raises(BayescostError, match="--prob"):
        parse_model(data, "m.pkl")


@pytest.mark.parametrize("name", NAMES)
def test_reading_and_writing_loses_nothing(name):
    written = json.loads(dump_model(parse_model(stored(name), name)))
    assert written == json.loads(stored(name)) | {"format": FORMAT}


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "is empty"),
        (stored("lda")[:300], "cut short"),
        (b"\x80\x04\x95 a pickle", "not JSON"),
        (b"id,ok,fraud\n", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        ([1], "not a bayescost model"),
        ({"learner": {}, "version": [3, 1, 0]}, "not a bayescost model"),
        ({"format": 1, "rows": 3}, "not a bayescost model"),
        ({"format": 99, "model": "features"}, "has format 99"),
    ],
    ids=range(9),
)
def test_a_foreign_or_newer_file_is_refused(data, complaint):
    assert complaint in refusal(data)


@pytest.mark.parametrize(
    ("name", "path", "value", "complaint"),
    [
        ("lda", ["priors"], [0.5, 0.6], "priors must be positive shares"),
        ("lda", ["classes"], ["a", "a"], "classes must be 2 or more names"),
        ("qda", ["estimators", 0, "terms", 0, "covariances", 1], [[1, 2], [2, 1]], "positive definite"),
        ("naive-bayes", ["estimators", 0, "terms", 0, "variances", 0], 0, "terms[0].variances[0] must be"),
        ("logistic", ["estimators", 0, "terms", 0, "feature"], 9, "position of a feature"),
        ("boosting", ["estimators", 0, "terms", 0, "trees", 1, 0], [9, 0.5, True, 0, 0], "exist"),
        ("boosting", ["estimators", 0, "terms", 0, "trees", 1, 0], [2, [9], True, 0, 0], "that suit"),
        ("calibrator", ["calibration", "scales", 0], float("nan"), "calibration.scales[0] must be"),
    ],
)
def test_damage_is_named(name, path, value, complaint):
    assert complaint in refusal(replaced(json.loads(stored(name)), path, value))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_any_damage_is_refused_or_leaves_sound_posteriors(name):
    document, refused = json.loads(stored(name)), 0
    for path in paths(document):
        for value in (None, "x", -1, 1e300, [], {}, True):
            try:
                model = parse_model(json.dumps(replaced(document, path, value)).encode(), name)
            except BayescostError:
                refused += 1
                continue
            if isinstance(model, Calibrator):
                scores = model.log_posteriors(np.log([[0.3], [0.7]]))
            else:
                row = np.array([[0 if each.categories else 3 for each in model.features]], float)
                row[0, 1] = np.nan
                scores = model.log_posteriors(row)
                assert not model.can_explain or np.isfinite(model.contributions(row)).all()
            assert softmax(scores).sum() == pytest.approx(1)
    assert refused > 50


def paths(node, path=()):
    """To every key, and to the first and last item of every list, down to the first split of a tree."""
    if isinstance(node, dict | list) and node and len(path) < 8:
        for key in node if isinstance(node, dict) else {0, len(node) - 1}:
            yield (*path, key)
            yield from paths(node[key], (*path, key))


def replaced(node, path, value):
    if not path:
        return value
    node = copy.copy(node)
    node[path[0]] = replaced(node[path[0]], path[1:], value)
    return node
