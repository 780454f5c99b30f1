import io
import pickle
import sys

import numpy as np
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.commands.decide import passes

from support import ROOT, parse_json

PAYMENTS, QUEUE = ROOT / "sample_data/payments.csv", ROOT / "configs/review_queue.yaml"
TUMOURS, TRIAGE = ROOT / "sample_data/breast_cancer_features.csv", ROOT / "configs/breast_cancer.yaml"
COSTS = {"miss_cost": {False: 1, True: np.int64(4)}}


def test_it_gives_what_the_command_gives(work):
    frame = pd.read_csv(PAYMENTS)
    flags = "--label outcome --add margin,realized --set fee=3 --precision 17 --report r.json"
    expected = pd.read_csv(io.StringIO(work.run(f"decide {PAYMENTS} -c {QUEUE} {flags}").out))
    options = {"label": "outcome", "params": {"fee": 3}}
    pd.testing.assert_frame_equal(api.decide(frame, QUEUE, add=["margin", "realized"], **options), expected)
    report, stored = api.report(frame, QUEUE, **options), parse_json(work.read("r.json"))
    assert report["realized"] == stored["realized"]


def test_its_report_is_the_commands_in_full(work):
    flags = (
        "--prob fraud=p_fraud --label outcome --set fee=3 --limit block=2% --weight amount --by tier "
        "--by channel --sweep fee=2,5 --sweep lost_sale=0.1:0.3:0.1 --on-bad skip --normalize --format json"
    )
    stored = parse_json(work.run(f"report {PAYMENTS} -c {QUEUE} {flags}").out)
    report = api.report(
        pd.read_csv(PAYMENTS),
        QUEUE,
        prob={"fraud": "p_fraud"},
        label="outcome",
        params={"fee": 3},
        limits={"block": "2%"},
        weight="amount",
        by=["tier", "channel"],
        sweep={"fee": [2, 5], "lost_sale": "0.1:0.3:0.1"},
        on_bad="skip",
        normalize=True,
    )
    assert (stored["run"].pop("inputs"), report["run"].pop("inputs")) == ([str(PAYMENTS)], ["the frame"])
    assert stored["run"]["flags"].pop("format") == "json"
    assert report == stored


@pytest.mark.parametrize("costs", [QUEUE, ROOT / "configs/payments.yaml"])
def test_block_size_and_column_order_are_invisible(costs, monkeypatch):
    frame = pd.read_csv(PAYMENTS, nrows=600)
    options = {"add": ["costs", "posteriors", "margin"], "limits": {"block": 2} if costs == QUEUE else None}
    whole = api.decide(frame, costs, **options)
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 7)
    shuffled = api.decide(frame[frame.columns[::-1]], costs, **options)
    pd.testing.assert_frame_equal(shuffled[whole.columns], whole, check_exact=True)


@pytest.mark.parametrize(
    "index",
    [pd.Index(["x", "x", "y"], name="key"), pd.MultiIndex.from_tuples([(2, "a"), (1, "b"), (1, "a")])],
)
def test_the_index_and_the_types_are_kept_and_the_frame_is_untouched(index):
    frame = pd.DataFrame(
        {0: [0.1, None, 0.3], "when": pd.date_range("2020", periods=3), "any": [1, "a", []]}, index
    )
    before = frame.copy()
    with pytest.warns(api.BayescostWarning, match="1 bad row"):
        blank, skip = (
            api.decide(frame, COSTS, prob={True: 0}, on_bad=policy) for policy in ("blank", "skip")
        )
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(blank[list(frame)], before, check_column_type=False)
    assert blank["decision"].isna().tolist() == [False, True, False]
    assert (skip.index.equals(index[[0, 2]]), skip["decision"].tolist()) == (True, [False, True])


@pytest.mark.parametrize(
    "labels",
    [
        [False, True, None],
        pd.array([False, True, None], "boolean"),
        pd.Categorical(["false", "TRUE", None]),
        [False, "true", np.nan],
    ],
)
def test_labels_of_any_type(labels):
    report = api.report(
        pd.DataFrame({"p": np.float32(0.125), "y": labels}), COSTS, prob={True: "p"}, label="y"
    )
    assert (report["realized"]["rows"], report["realized"]["total"]) == (2, 4)


def test_vectors_from_predict_proba():
    frame = pd.DataFrame({"p": list(np.array([[0.9, 0.1], [0.5, 0.5]]))})
    assert api.decide(frame, COSTS, prob_vector="p")["expected_cost"].tolist() == pytest.approx([0.4, 0.5])


def test_an_empty_frame_gets_the_columns():
    assert list(api.decide(pd.DataFrame({"p": []}), COSTS, prob={True: "p"})) == [
        "p",
        "decision",
        "expected_cost",
    ]


def test_a_bad_row_is_named_by_its_index():
    with pytest.raises(api.BayescostError, match='index b, column "p": "7" is not a probability'):
        api.decide(pd.DataFrame({"p": [0.5, 7]}, ["a", "b"]), COSTS, prob={True: "p"})


def test_a_mistyped_keyword_is_refused():
    with pytest.raises(TypeError, match="normalise"):
        api.decide(pd.DataFrame(), COSTS, normalise=True)


def test_a_fitted_model_survives_a_file_and_a_pickle(work):
    frame = pd.read_csv(TUMOURS)
    model = api.fit(frame, "diagnosis", method="lda", exclude=["patient"])
    model.save(work.folder / "model.json")
    expected = pd.read_csv(io.StringIO(work.run(f"decide {TUMOURS} -c {TRIAGE} --model model.json").out))
    copies = pickle.loads(pickle.dumps((api.load_costs(TRIAGE), api.load_model(work.folder / "model.json"))))
    pd.testing.assert_frame_equal(api.decide(frame, copies[0], model=copies[1]), expected)
    assert model.classes == copies[0].classes == ("benign", "malignant")


def test_importing_the_package_loads_no_library(work):
    code = (
        "import sys, bayescost_cli; print(sorted({'numpy', 'pandas', 'pyarrow', 'typer'} & set(sys.modules)))"
    )
    assert work.shell(f'{sys.executable} -c "{code}"').out == "[]\n"


def test_series_and_frames_in_costs_are_read_by_their_labels():
    matrix = pd.DataFrame({"b": [0, 1], "a": [5, 0]}, index=["b", "a"])
    priors = {"train": "uniform", "deploy": pd.Series({"a": 0.9, "b": 0.1})}
    decided = api.decide(pd.DataFrame({"a": [0.5], "b": 0.5}), {"costs": matrix, "priors": priors})
    assert (decided["decision"][0], decided["expected_cost"][0]) == ("a", pytest.approx(0.5))


def test_one_swept_value_is_not_taken_apart_and_warnings_point_at_the_caller():
    costs = {"params": {"fee": 1}, "miss_cost": {"a": 1, "b": "fee"}, "priors": {"train": "uniform"}}
    with pytest.warns(api.BayescostWarning) as caught:
        report = api.report(pd.DataFrame({"a": [1], "b": 0}), costs, sweep={"fee": 25})
    assert ([step["value"] for step in report["sweep"]], caught[0].filename) == ([25], __file__)


def test_fit_says_what_it_left_out():
    with pytest.warns(api.BayescostWarning, match=r"left out of the features: patient \(looks like an id\)"):
        api.fit(pd.read_csv(TUMOURS), "diagnosis", method="lda")
