"""Each doubt stops on its evidence, goes on when trusted, and lets the innocent look-alike pass."""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from in_process import output, run

from bayescost_cli import api
from bayescost_cli.cli.app import run_app
from bayescost_cli.commands.decide import passes
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.inputs.doubts import repeats

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

TWO = {"miss_cost": {"well": 1, "sick": 4}}
THREE = {"classes": ["a", "b", "c"], "costs": "zero-one"}
LONE = {"prob": {"sick": "p"}}
RANDOM = np.random.default_rng(5)
RISK = RANDOM.beta(1, 2, 300)
HIGH = RANDOM.uniform(0.5, 1, 300)
LUCK = RANDOM.random(300)
SHARES = RANDOM.dirichlet([1, 1, 1], 300)


def named(is_sick):
    return np.where(is_sick, "sick", "well")


def doubt(name, columns, costs=TWO, **options):
    """The refusal, or "" if the run goes on. Trusting the doubt always lets it."""
    frame = pd.DataFrame(columns)
    try:
        api.decide(frame, costs, **options)
    except BayescostError as error:
        refusal = str(error)
    else:
        return ""
    assert refusal.endswith(f"--trust {name}")
    assert len(api.decide(frame, costs, trust=name, **options)) == len(frame)
    return refusal


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"p": np.maximum(RISK, 1 - RISK), "pred": named(RISK > 0.5)}, "--prob-classes pred"),
        ({"p": np.maximum(RISK, 1 - RISK), "label": named(RISK > 0.5)}, "--prob-classes label"),
        ({"p": [0.99, 0.97, 0.98], "pred": "well"}, "--prob-classes pred"),
        ({"p": 1 - RISK, "pred": named(RISK > 0.5)}, '"pred" says'),
        ({"p": HIGH}, None),
        ({"p": HIGH, "pred": named(HIGH > 0.9)}, None),
        ({"p": RISK, "pred": named(RISK > 0.02)}, None),
        ({"p": HIGH, "label": named(LUCK < HIGH)}, None),
        ({"p": HIGH, "label": named(LUCK < HIGH**4)}, None),
        ({"p": [0.99, 0.7, 0.8], "pred": ["well", "sick", "sick"]}, None),
        ({"p": HIGH, "prediction": RISK}, None),
    ],
)
def test_a_lone_score_beside_predicted_classes(columns, said):
    found = doubt("scores", columns, **LONE)
    assert said in found if said else not found


def test_vectors_that_are_sorted_or_in_another_order():
    def about(vectors, **others):
        return doubt("scores", {"p": vectors.tolist(), **others}, THREE, prob_vector="p")

    ranked, likeliest = np.sort(SHARES), SHARES.argmax(axis=1)
    assert "is sorted" in about(ranked)
    assert "is sorted" in about(ranked[:, ::-1])
    assert '"predicted" says' in about(SHARES, predicted=np.array(list("acb"))[likeliest])
    assert not about(SHARES, predicted=np.array(list("abc"))[likeliest])
    confident = ranked[:, ::-1] / 5 + [0.8, 0, 0]
    assert "always the likeliest" in about(confident, predicted=np.array(list("abc"))[likeliest])
    assert not about(confident, predicted=np.where(confident[:, 2] > 0.04, "c", "a"))
    assert not about(ranked[:3])
    weak = np.array([0.6, 0.3, 0.1]) + np.outer(LUCK[:60] - 0.5, [0.1, -0.1, 0])
    assert not about(weak)
    assert not about(ranked[:, ::-1] / 10 + [0.9, 0, 0])


def test_two_columns_beside_predicted_classes():
    quiet = {"well": 1 - RISK / 5, "sick": RISK / 5}
    assert not doubt("scores", quiet | {"predicted": named(RISK > 0.1)})
    assert "always the likeliest" in doubt("scores", quiet | {"predicted": "sick"})
    alerts = {"well": [0.97, 0.96, 0.8], "sick": [0.03, 0.04, 0.2], "predicted": "sick"}
    assert not doubt("scores", alerts)


def test_scores_of_another_kind():
    flags = {"prob_vector": "p", "prob_classes": "best"}
    assert "--prob CLASS=COLUMN" in doubt("scores", {"best": named(RISK > 0.5), "p": RISK}, **flags)
    assert not doubt("scores", {"best": named(RISK > 0.5), "p": np.maximum(RISK, 1 - RISK)}, **flags)
    assert "drop --scores" in doubt("scores", {"well": 1 - RISK, "sick": RISK}, scores="logit")
    assert not doubt("scores", {"well": np.log(1 - RISK), "sick": np.log(RISK)}, scores="logit")


@pytest.mark.parametrize(
    ("sibling", "is_doubted"),
    [
        ((1 - RISK) / 2, True),
        ((1 - RISK) * (LUCK > 0.1), True),
        ((1 - RISK).round(2), False),
        (RISK + 40, False),
    ],
)
def test_a_lone_score_s_sibling(sibling, is_doubted):
    assert bool(doubt("scores", {"sick_p": RISK, "Well_p": sibling}, prob={"sick": "sick_p"})) == is_doubted


def test_reversed_scores_stop_a_decision_and_lead_a_report(work):
    columns = {"p": 1 - RISK, "y": named(LUCK < RISK)}
    assert "--prob well=p" in doubt("scores", columns, label="y", **LONE)
    assert not doubt("scores", columns | {"p": HIGH}, label="y", **LONE)
    work.write("in.csv", pd.DataFrame(columns).to_csv(index=False))
    run(work, "report in.csv --prob sick=p --label y -o out.txt", json.dumps(TWO))
    assert work.read("out.txt").lstrip().startswith("Warning: the scores look reversed")


def patients(rows, first):
    random = np.random.default_rng(first)
    size = random.uniform(8, 25, rows)
    return {
        "size": size,
        "ward": random.choice(["east", "west"], rows),
        "rare": np.where(random.random(rows) < 0.7, np.nan, random.random(rows)),
        "visit": (first + np.arange(rows)) // 4,
        "cohort": [f"{2020 + n // 100}-H1" for n in range(first, first + rows)],
        "y": named(random.uniform(8, 25, rows) < size),
    }


@pytest.fixture(scope="module")
def model():
    history = pd.DataFrame(patients(400, 0))
    return api.fit(history, label="y", method="naive-bayes", features=list(history.columns[:-1]))


@pytest.mark.parametrize(
    ("rows", "change", "said"),
    [
        (9, {"size": np.nan}, '"size" has no value'),
        (9, {"size": np.linspace(1.5, 2.5, 9)}, '"size" is outside'),
        (9, {"size": 170}, '"size" is outside'),
        (9, {"ward": "E"}, '"ward" has a new category'),
        (1, {"size": np.nan}, None),
        (60, {"size": [np.nan, 10, 20] * 20}, None),
        (60, {"size": 30}, None),
        (60, {"rare": np.nan}, None),
        (60, {}, None),
    ],
)
def test_features_unlike_those_of_training(model, rows, change, said):
    found = doubt("features", patients(rows, 5000) | change, model=model)
    assert said in found if said else not found


@pytest.mark.parametrize("most_rows", [170, 5000])
def test_where_blocks_are_cut_changes_no_refusal(model, monkeypatch, most_rows):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", most_rows)
    assert "in 1,000 of 1,000 rows" in doubt("features", patients(1200, 1) | {"size": None}, model=model)


def test_a_model_reads_its_features_as_in_training_and_no_other_column(work):
    days = [f"{1 + n % 12}/{1 + n % 7}/2025" for n in range(200)]
    history = pd.DataFrame(patients(200, 0))[["size", "y"]].assign(day=days)
    history.loc[::4, "size"] = 0
    model = api.fit(history, label="y", method="naive-bayes", missing="0", dates="dmy")
    model.save(work.folder / "m.json")
    costs = "costs: {well: {wait: 0, treat: 1}, sick: {wait: 4 + extra, treat: 1}}"
    today = "size,day,extra\n0,3/2/2025,0\n"
    told = output(work, today, "--model m.json --missing size=0 --dates dmy --add posteriors", costs=costs)
    assert output(work, today, "--model m.json --add posteriors", costs=costs) == told
    assert output(work, today, "--model m.json --dates mdy --add posteriors", costs=costs) != told


def test_a_cost_that_gives_the_outcome_away():
    is_sick = LUCK < RISK

    def about(bill, treated="3"):
        costs = {"costs": {"well": {"wait": 0, "treat": 3}, "sick": {"wait": "bill", "treat": treated}}}
        return doubt("costs", {"p": RISK, "y": named(is_sick), "bill": bill}, costs, label="y", **LONE)

    assert '"bill", which gives the outcome away' in about(is_sick * 50)
    assert not about(is_sick * 50, treated="bill - 4")  # it is paid whatever is decided
    assert not about((HIGH > 0.7) * 50)
    assert not about(is_sick * (HIGH > 0.9) * 50)


def test_the_outcome_is_given_away_in_other_shapes():
    def about(missed, **columns):
        costs = {"costs": {"well": {"wait": 0, "treat": 3}, "sick": {"wait": missed, "treat": 3}}}
        columns |= {"p": RISK, "y": named(LUCK < RISK)}
        return doubt("costs", columns, costs, label="y", on_bad="blank", **LONE)

    assert "gives the outcome away" in about("bill", bill=np.where(LUCK < RISK, 50, np.nan))
    assert "gives the outcome away" in about('50 * (ward == "east")', ward=np.where(LUCK < RISK, "east", ""))
    assert not about('50 * (ward == "east")', ward=np.where(LUCK < RISK, "east", "west"))
    assert "reads the label" in about('50 * (Y == "sick")')


@pytest.mark.parametrize(
    ("missed", "treated", "bound", "is_doubted"),
    [
        ("1 + bill", "0", {"limits": {"treat": 20}}, True),
        ("1 + bill", "0", {}, False),
        ("1 + bill", "bill", {"limits": {"treat": 20}}, False),
        ("1", "0", {"constraints": {"bills": {"sum": {"wait": "bill"}, "at_most": 99}}}, True),
    ],
)
def test_the_outcome_is_given_away_to_a_bound(missed, treated, bound, is_doubted):
    costs = {"costs": {"well": {"wait": 0, "treat": 0}, "sick": {"wait": missed, "treat": treated}}} | bound
    columns = {"p": RISK, "y": named(LUCK < RISK), "bill": 50 * (LUCK < RISK)}
    assert bool(doubt("costs", columns, costs, label="y", **LONE)) == is_doubted


def test_the_outcome_of_a_rare_third_class_is_given_away():
    labels = np.array(list("aabbaabbc"))[np.arange(300) % 9]
    costs = {"costs": {name: {"wait": "bill" if name == "c" else 0, "treat": 1} for name in "abc"}}
    columns = dict(zip("abc", SHARES.T, strict=True)) | {"y": labels, "bill": 50 * (labels == "c")}
    assert 'set in 33 of the 33 rows of "c"' in doubt("costs", columns, costs, label="y")


def joined(work, table, *label_files, flags=""):
    work.write("in.csv", table)
    for number, ids in enumerate(label_files):
        work.write(f"{number}.csv", "id,y\n" + "".join(f"{id},sick\n" for id in ids))
        flags += f" --labels {number}.csv"
    run(work, f"report in.csv --prob sick=p --id id --label y -o out.json {flags}", json.dumps(TWO))
    return json.loads(work.read("out.json"))["labels"]["matched"]


@pytest.mark.parametrize(("ours", "theirs"), [("042", "42"), ("42", "0042"), ("ab1", "AB1"), ("AB1", "ab1")])
def test_ids_that_differ_only_in_zeros_or_case(work, ours, theirs):
    table = f"id,p\n7,0.1\n{ours},0.2\n"
    with pytest.raises(BayescostError, match=f'"{theirs}" here is "{ours}" in the input'):
        joined(work, table, [7, theirs])
    assert joined(work, table, [7, theirs], flags="--trust ids") == 1
    assert joined(work, table + f"{theirs},0.3\n", [7, theirs, "elsewhere"]) == 2


def test_label_files_add_up(work):
    assert joined(work, "id,p\n1,0.1\n2,0.2\n3,0.3\n", [1], [3, 1]) == 3
    work.write("late.jsonl", '{"y": "sick", "note": "x", "id": 2}\n')
    assert joined(work, "id,p\n1,0.1\n2,0.2\n", [1], flags="--labels late.jsonl --labels 0.csv") == 2


def test_a_repeated_row_is_one_with_every_cell_the_same(work):
    assert joined(work, "id,p,note\n1,0.1,a\n1,0.1,b\n", [1]) == 1
    assert not doubt("repeats", {"id": ["", "", "3"], "p": 0.1}, id="id", **LONE)
    with pytest.raises(BayescostError, match='the id "2" comes twice'):
        joined(work, "id,p,note\n1,0.1,a\n2,0.1,a\n2,0.1,a\n", [1])
    assert joined(work, "id,p\n1,0.1\n1,0.1\n", [1], flags="--trust repeats") == 1


@pytest.mark.parametrize(("again", "is_found"), [(5, True), (29_999, True), (15_000, False)])
def test_repeats_are_sought_in_the_first_rows_and_the_latest(work, monkeypatch, again, is_found):
    monkeypatch.setattr(repeats, "_WINDOW", 10_000)
    table = "id,p\n" + "".join(f"{id},0.1\n" for id in [*range(30_005), again])
    if is_found:
        with pytest.raises(BayescostError, match=f'"{again}" comes twice'):
            joined(work, table, [1])
    else:
        assert joined(work, table, [1]) == 1


def test_a_guarantee_remembers_its_scores(work, model):
    missed = {"mean": 'truth == "sick"', "among": 'action == "well"', "at_most": "30%", "confidence": "90%"}
    asked = TWO | {"constraints": {"missed": missed}}
    history = pd.DataFrame(patients(300, 0) | {"p": RISK, "q": 1 - RISK, "y": named(LUCK < RISK)})
    live = api.price(history, asked, label="y", **LONE)
    assert not doubt("guarantee", history, live, prob={"sick": "P", "well": "q"})
    assert 'priced on "sick=p"' in doubt("guarantee", history, live, prob={"sick": "q"})
    assert doubt("guarantee", history, live, model=model)

    work.write("in.csv", history[:100].to_csv(index=False))
    run(work, "calibrate in.csv --label y --prob sick=p -o fix.json", json.dumps(TWO))
    calibrator = work.folder / "fix.json"
    corrected = api.price(history[100:], asked, label="y", model=calibrator)
    assert not doubt("guarantee", history, corrected, model=calibrator, **LONE)
    assert doubt("guarantee", history, corrected, model=calibrator, prob={"sick": "q"})
    assert doubt("guarantee", history, live, model=calibrator)

    renamed = history.rename(columns={"p": "posterior_sick"})
    again = api.price(renamed, live, label="y", prob={"sick": "posterior_sick"})
    assert not doubt("guarantee", history, again, model=model)

    live.save(work.folder / "live.yaml")
    command = "sql -c live.yaml --table t --columns p,q -o out.sql --prob sick=q"
    with chdir(work.folder):
        with pytest.raises(BayescostError, match="--trust guarantee"):
            run_app(command.split())
        assert run_app([*command.split(), "--trust", "guarantee"]) == 0


def test_an_estimator_s_32_bit_scores_tie_as_a_frame_s_do():
    scores = np.array([[0.8, 0.2], [0.9, 0.1]], np.float32)

    class Estimator:
        classes_ = ("well", "sick")

        def predict_proba(self, features):
            return scores

    frame = pd.DataFrame(scores, columns=Estimator.classes_)
    pd.testing.assert_frame_equal(api.decide(frame, TWO, model=Estimator()), api.decide(frame, TWO))
