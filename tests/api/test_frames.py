"""What goes in and what comes out: kinds of frame, arrays, the decisions' type, and wrong arguments."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bayescost_cli import api

COSTS = {"costs": {0: {"pass": 0, "check": 5}, 1: {"pass": "amount", "check": 5}}}
FILE = "{miss_cost: {0: 1, 1: 9}}"
COLUMNS = {
    "id": [2**62 + 1, None, 3],
    "shop": ["a", None, "b"],
    "out": [{"p": 0.5}, {"p": 7.0}, {"p": 0.01}],
    "amount": [100, 1, 100],
}
CHANCES = np.array([[0.95, 0.05], [0.5, 0.5]])


def columns(frame):
    return frame.to_dict(as_series=False) if isinstance(frame, pl.DataFrame) else frame.to_pydict()


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, pa.record_batch])
def test_a_frame_comes_back_as_it_came(kind):
    frame, options = kind(COLUMNS), {"prob": {1: "out.p"}}
    with pytest.warns(api.BayescostWarning, match="1 bad row"):
        blank, skip = (api.decide(frame, COSTS, on_bad=how, **options) for how in ("blank", "skip"))
    assert type(blank) is type(skip) is type(frame)
    assert columns(blank) == COLUMNS | {"decision": ["check", None, "pass"], "expected_cost": [5, None, 1]}
    assert columns(skip)["id"] == [2**62 + 1, 3]
    assert columns(api.decide(frame[:0], COSTS, prob={1: "amount"}))["decision"] == []
    assert api.report(frame[2:], COSTS, by="shop", **options)["expected"]["total"] == 1


def test_string_views_are_read_and_kept():
    table = pa.table({"p": [0.5, 7], "tier": pa.array(["gold", "x"], pa.string_view())})
    with pytest.warns(api.BayescostWarning):
        decided = api.decide(
            table, {"miss_cost": {0: "9 if tier == 'gold' else 1", 1: 2}}, prob={1: "p"}, on_bad="skip"
        )
    assert (decided["decision"].to_pylist(), decided["tier"].type) == ([0], pa.string_view())


def test_polars_types_that_arrow_lacks_are_read_and_kept():
    tier = pl.Series(["gold", "x"], dtype=pl.Object)
    frame = pl.DataFrame({"p": 0.5, "amount": pl.Series([1, 50], dtype=pl.Int128), "tier": tier})
    frame = frame.with_columns(kind=pl.Series(["a", "b"], dtype=pl.Enum(["b", "a"])))
    costs = {"miss_cost": {0: "9 if tier == 'gold' and kind == 'a' else 1", 1: "amount"}}
    decided = api.decide(frame, costs, prob={1: "p"})
    assert (decided["decision"].to_list(), decided.dtypes) == ([0, 1], [*frame.dtypes, pl.Int64, pl.Float64])


def test_an_arrays_columns_are_in_the_order_of_its_classes():
    assert api.decide(CHANCES, FILE, classes=[0, 1])["decision"].tolist() == [0, 1]
    assert api.decide(CHANCES.tolist(), FILE, classes=np.array([1, 0]))["decision"].tolist() == [1, 1]
    assert api.decide(CHANCES[:, 1], FILE, classes=[1])["expected_cost"].tolist() == [0.45, 0.5]
    assert api.report(CHANCES, FILE, classes=[0, 1], label=[1, 0])["realized"]["total"] == 10


@pytest.mark.parametrize(
    ("costs", "labels", "expected"),
    [
        (FILE, None, ["0", "1"]),
        (FILE, [0, 0], [0, 1]),
        (FILE, [True, None], [False, True]),
        (FILE, pd.Categorical([1, 0]), [0, 1]),
        ({"miss_cost": {"0": 1, "1": 9}}, [0, 1], ["0", "1"]),
        ({"miss_cost": {False: 1, True: 9}}, [0, 1], [False, True]),
        ({"costs": {0: {0: 0, "ask": 1}, 1: {0: 9, "ask": 1}}}, None, [0, "ask"]),
        ({"rows": "action", "costs": {0.5: {0: 0, 1: 9}, 2.5: {0: 1, 1: 0}}}, None, [0.5, 2.5]),
        ("{costs: {0: {no: 0, yes: 1}, 1: {no: 9, yes: 0}}}", [0, 1], ["no", "yes"]),
    ],
)
@pytest.mark.filterwarnings("ignore:every label is")
def test_decisions_have_the_type_of_the_names_that_were_given(costs, labels, expected):
    frame = pd.DataFrame({"p": CHANCES[:, 1], "y": labels})
    prob = {True if "False" in str(costs) else 1: "p"}
    decided = api.decide(frame, costs, prob=prob, label=None if labels is None else "y", add="margin")
    assert repr(decided["decision"].tolist()) == repr(decided["runner_up"].tolist()[::-1]) == repr(expected)


def test_a_gap_leaves_whole_numbers_whole_and_a_fitted_model_remembers_its_labels():
    frame = pl.DataFrame({"x": [*np.linspace(0, 2, 60), *np.linspace(1, 3, 60)], "y": [0] * 60 + [1] * 60})
    model = pickle.loads(
        pickle.dumps(api.fit(frame.sample(fraction=1, shuffle=True, seed=0), "y", method="lda"))
    )
    assert api.decide(frame[[0, -1]], FILE, model=model)["decision"].to_list() == [0, 1]
    with pytest.warns(api.BayescostWarning):
        decided = api.decide(np.array([0.5, 7]), {"miss_cost": {0: 1, 1: 9}}, classes=[1], on_bad="blank")
    assert repr(decided["decision"].tolist()) == "[1, <NA>]"


def test_a_switch_reads_words():
    votes = pd.DataFrame({"0": [3], "1": [1]})
    assert api.decide(votes, FILE, normalize="true")["decision"][0] == "1"
    for word, complaint in (("false", "sum to 4"), ("maybe", "true or false")):
        with pytest.raises(api.BayescostError, match=complaint):
            api.decide(votes, FILE, normalize=word)


@pytest.mark.parametrize(
    ("data", "options", "complaint"),
    [
        (CHANCES, {}, "needs a list of classes"),
        (CHANCES, {"classes": {0, 1}}, "needs a list of classes"),
        (CHANCES, {"classes": [0, 1, 2]}, "shape"),
        (CHANCES[0], {"classes": [0, 1]}, "shape"),
        (CHANCES, {"classes": [1, "1"]}, "twice"),
        (CHANCES, {"classes": [0, 2]}, '"2"'),
        (CHANCES, {"classes": [0, 1], "label": [1]}, "there are 2 rows"),
        (pd.DataFrame(CHANCES, [5, 6]), {"label": pd.Series([0, 1], [6, 5])}, "another index"),
        (pd.DataFrame(CHANCES), {"classes": [0, 1]}, "is for an array"),
        (pl.LazyFrame({"p": [1]}), {}, "collect"),
    ],
)
def test_what_cannot_be_lined_up_is_refused(data, options, complaint):
    with pytest.raises(api.BayescostError, match=complaint):
        api.decide(data, FILE, **options)


@pytest.mark.parametrize(
    "odd", [None, 5, object(), [object()], {(1, 2): object()}, np.zeros((2, 2, 2)), b"x"]
)
def test_a_wrong_argument_is_a_refusal(odd):
    frame = pd.DataFrame(CHANCES)
    calls = [
        lambda: api.decide(odd, FILE),
        lambda: api.decide(odd, FILE, classes=[0, 1]),
        lambda: api.decide(frame, odd),
        lambda: api.fit(odd, "y"),
        lambda: api.fit(frame, odd),
        lambda: api.load_model(odd),
        lambda: api.load_costs(FILE).save(odd),
        lambda: api.decide(frame, FILE, misspelt=odd),
    ]
    for keyword in () if odd is None else ("model", "versus_model", "reference", "prob", "label", "sweep"):
        calls.append(lambda keyword=keyword: api.report(frame, FILE, **{keyword: odd}))
    for call in calls:
        with pytest.raises(api.BayescostError):
            call()
