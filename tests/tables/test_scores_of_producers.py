"""Score columns and vectors as common programs write them."""

import json

import pytest
from in_process import decided, refusal

NUMBERED = "costs:\n  0: {wait: 0, treat: 2}\n  1: {wait: 10, treat: 1}\n"
TREATED = [("treat", 1.6)]


@pytest.mark.parametrize(
    "pattern",
    [
        "{}",
        ".pred_{}",
        "prob.{}",
        "P_outcome{}",
        "P (outcome={})",
        "confidence({})",
        "outcome_{}_PREDICTION",
        "prediction_score_{}",
        "p[{}]",
    ],
)
def test_columns_are_found_by_name_in_any_order(work, pattern):
    table = f"{pattern.format('SICK')},predict,{pattern.format('well')}\n0.4,well,0.6\n"
    assert decided(work, table) == TREATED


@pytest.mark.parametrize("names", ["0,1", "p0,p1", "X0,X1", "P_BAD0,P_BAD1", "proba_0.0,proba_1.0"])
def test_numbered_classes(work, names):
    assert decided(work, f",x10,x11,{names}\n0,5,5,0.6,0.4\n", costs=NUMBERED) == TREATED


def test_two_sets_are_not_guessed_between(work):
    table = "a_well,a_sick,b_well,b_sick\n1,0,0.6,0.4\n"
    assert '"a_{}", "b_{}"' in refusal(work, table)
    assert decided(work, table, "--prob-pattern b_{}") == TREATED


def test_a_lone_column_is_not_guessed(work):
    assert "--prob sick=p_sick" in refusal(work, "id,p_sick\n1,0.4\n")
    assert "--prob sick=COLUMN" in refusal(work, "id,p_not_sick\n1,0.4\n")


def test_residuals_are_not_offered_for_the_scores(work):
    assert "--prob-pattern 'P_y{}'" in refusal(work, "R_ywell,R_ysick,P_ywell,P_ysick\n.4,-.4,.6,.4\n")


@pytest.mark.parametrize(
    "cell",
    [
        "[0.6,0.4]",
        "[ 0.6  0.4 ]",
        "[6.e-01\n 4.e-01]",
        "(0.6, 0.4)",
        "{0.6,0.4}",
        "[0,6; 0,4]",
        "c(0.6, 0.4)",
        "DenseVector([0.6, 0.4])",
        "[np.float32(0.6), np.float32(0.4)]",
    ],
)
def test_vectors_as_text(work, cell):
    table = f'id,p\n1,"{cell}"\n2,"[0.6, 0.4]"\n3,[0.6 0.4]\n'
    assert decided(work, table, "--prob-vector p") == TREATED * 3


@pytest.mark.parametrize("vector", [[0.6, 0.4], {"type": 1, "values": [0.6, 0.4]}])
def test_vectors_in_json(work, vector):
    assert decided(work, json.dumps({"p": vector}), "--prob-vector p", "in.jsonl") == TREATED


@pytest.mark.parametrize(
    "cell", ["", "[]", "[1]", "[1,0,0]", "[1,]", "[1,x]", "(3,[1],[1.0])", "[log(1), 0]"]
)
def test_other_cells_are_no_vectors(work, cell):
    message = refusal(work, f'id,p\n1,"{cell}"\n', "--prob-vector p")
    assert 'line 2, column "p"' in message
    assert "each of the 2 classes" in message
