"""The files in format_1/ were written by the first release. Never regenerate them."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from bayescost_cli.errors import BayescostError
from bayescost_cli.models.file import dump_model, parse_model
from bayescost_cli.models.model import Calibrator, Method

from support import parse_csv

FORMAT_1 = Path(__file__).with_name("format_1")
NAMES = [*Method, "calibrator"]


def stored(name):
    return (FORMAT_1 / f"{name}.json").read_bytes()


def refusal(data):
    with pytest.raises(BayescostError) as caught:
        parse_model(data if isinstance(data, bytes) else json.dumps(data).encode(), "m.json")
    assert caught.value.place.file == "m.json"
    return caught.value.message


@pytest.mark.parametrize("name", NAMES)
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


@pytest.mark.parametrize("name", NAMES)
def test_reading_and_writing_loses_nothing(name):
    assert json.loads(dump_model(parse_model(stored(name), name))) == json.loads(stored(name))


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
        ("boosting", ["estimators", 0, "terms", 0, "trees", 1, 0], [9, 0.5, True, 0, 0], "does not exist"),
        ("boosting", ["estimators", 0, "terms", 0, "trees", 1, 0], [2, [9], True, 0, 0], "does not suit"),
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
            given = np.log([[0.3], [0.7]]) if isinstance(model, Calibrator) else np.array([[3, np.nan, 1]])
            assert softmax(model.log_posteriors(given)).sum() == pytest.approx(1)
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
