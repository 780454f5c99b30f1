"""Which texts name which class or category."""

import pytest
from in_process import decided, refusal

from bayescost_cli.commands.init.survey import Survey, survey
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.vocabulary import MISSING, UNKNOWN, Vocabulary
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import Files


@pytest.mark.parametrize("names", [["0", "1"], ["No", "Yes"], ["f", "t"], ["False", "True", "maybe"]])
def test_the_spellings_of_yes_are_one_value(names):
    vocabulary = Vocabulary(names, "classes")
    assert {vocabulary.code(text) for text in ("TRUE", "t", " yes", "1", "1.0")} == {1}
    assert {vocabulary.code(text) for text in ("false", "F", "No", "0", "0.0")} == {0}


@pytest.mark.parametrize(("names", "text"), [(["1", "yes"], "true"), (["m", "f"], "0"), (["ok", "bad"], "1")])
def test_an_answer_needs_exactly_one_name_that_means_it(names, text):
    assert Vocabulary(names, "classes").code(text) == UNKNOWN


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "#N/A", r"\N", "<NA>", "pending"])
def test_a_gap_is_missing_unless_it_is_a_name(gap):
    style = ReadOptions(missing=("pending",)).style
    assert Vocabulary(["a", "b"], "classes").code(gap, style) == MISSING
    assert Vocabulary(["a", gap], "classes").code(gap, style) == 1


def test_a_declared_gap_is_no_answer():
    assert Vocabulary(["no", "yes"], "classes").code("0", ReadOptions(missing=("0",)).style) == MISSING


def test_a_full_stop_is_ignored_as_a_last_resort():
    assert Vocabulary(["low", "high."], "classes").code("high") == 1
    assert Vocabulary(["low", "high"], "classes").code("high.") == 1
    assert Vocabulary(["high", "high."], "classes").code("high.") == 1


def test_init_takes_labels_of_0_and_1_for_scores_of_false_and_true(work):
    path = work.write("in.csv", "p_False,p_True,y\n0.1,0.9,1\n0.8,0.2,0\n")
    assert survey(Files([str(path)], ReadOptions()), "y", []) == Survey(["False", "True"], ScoreOptions())


@pytest.mark.parametrize("yes", ["True", "yes", "t"])
def test_the_hint_for_a_yes_used_as_a_number_works(work, yes):
    table, costs = f"well,sick,frail\n0.8,0.2,{yes}\n", "miss_cost:\n  well: 1\n  sick: 9 if {} else 1\n"
    test = 'col("frail") == "true"'
    assert test in refusal(work, table, costs=costs.format("frail"))
    assert decided(work, table, costs=costs.format(test))[0][0] == "sick"
