"""`explain`, in words and in JSON."""

import pytest
from in_process import decided

from bayescost_cli.commands.explain.explanation import explanation_of
from bayescost_cli.costs.file import parse_cost_file

from support import SICK_COSTS, parse_json

PAYMENTS = """
currency: EUR
params: {fee: 2}
costs:
  ok:    {approve: 0,      review: fee, block: 20, call: 9}
  fraud: {approve: amount, review: fee, block: 0,  call: 3}
"""
SHIFTED = "priors: {train: {well: 0.6, sick: 0.4}, deploy: {well: 0.95, sick: 0.05}}\n"


def text_of(work, costs, flags=""):
    work.write("costs.yaml", costs)
    return work.run(f"explain -c costs.yaml {flags}").out


def words_of(work, costs, flags=""):
    return " ".join(text_of(work, costs, flags).split())


def json_of(work, costs, flags=""):
    return parse_json(text_of(work, costs, f"--format json {flags}"))


def spans(regions):
    return [(region["action"], region["from"], region["to"]) for region in regions]


def test_set_gives_params_and_columns(work):
    explained = json_of(work, PAYMENTS, "--set Amount=200 --set fee=1")
    assert spans(explained["regions"]) == [("approve", 0, 0.005), ("review", 0.005, 0.95), ("block", 0.95, 1)]
    assert explained["never_chosen"] == ["call"]
    words = words_of(work, PAYMENTS, "--set amount=200")
    assert words.startswith("Deciding approve when the truth is fraud costs 200 EUR.")
    assert "review 0.01 to 0.9 block 0.9 to 1" in words
    assert "call (review never costs more)" in words


def test_without_its_columns_a_formula_is_shown_and_nothing_is_guessed(work):
    explained = json_of(work, PAYMENTS)
    assert explained["costs"]["fraud"] == {"approve": "amount", "review": 2, "block": 0, "call": 3}
    assert (explained["regions"], explained["never_chosen"]) == (None, None)
    assert "--set amount=100" in words_of(work, PAYMENTS)


@pytest.mark.parametrize(
    ("key", "row", "flags"),
    [
        ("score_regions", lambda score: f"{1 - score},{score}", ""),
        ("likelihood_ratio_regions", lambda ratio: f"1,{ratio}", "--scores likelihood"),
    ],
)
def test_thresholds_under_priors_are_where_decide_changes_its_mind(work, key, row, flags):
    threshold = json_of(work, SICK_COSTS + SHIFTED)[key][0]["to"]
    table = "\n".join(["well,sick", row(threshold * 0.999999), row(threshold * 1.000001)])
    assert [row["decision"] for row in work.decide(table, SICK_COSTS + SHIFTED, flags)] == ["wait", "treat"]


def test_the_other_keys_are_put_in_words(work):
    keys = "limits: {treat: 1200, wait: 90%}\nallow: {treat: age > 17}\nobserved: [wait, treat]\n"
    words = words_of(work, SICK_COSTS + SHIFTED + keys)
    for phrase in (
        "At most 1,200 rows may get treat",
        "At most 90% of the rows may get wait",
        "treat only where age > 17",
        "only after wait or treat",
        "sick 40.0% 5.0%",
        "Likelihood ratio",
    ):
        assert phrase in words


def test_allow_applies_once_its_columns_are_given(work):
    costs = PAYMENTS + "allow: {review: tier != 'gold'}"
    explained = json_of(work, costs, "--set amount=100 --set tier=Gold")
    assert [region["action"] for region in explained["regions"]] == ["approve", "call", "block"]
    assert explained["barred"] == explained["never_chosen"] == ["review"]
    assert json_of(work, costs, "--set amount=100")["never_chosen"] == ["call"]


def test_with_more_classes_a_high_posterior_settles_the_action(work):
    costs = "miss_cost: {a: 1, b: 1, c: 1, d: 4}\nabstain: 0.99"
    assert "a above 0.8 a b above 0.8 b c above 0.8 c d above 0.2 d" in words_of(work, costs)
    explained = json_of(work, costs)
    assert (explained["regions"], explained["never_chosen"]) == (None, ["abstain"])


@pytest.mark.parametrize("count", [2, 4, 12, 100])
def test_it_fits_a_screen(work, count):
    names = ", ".join(f"a rather long class {n}" for n in range(count))
    lines = text_of(work, f"classes: [{names}]\ncosts: quadratic\npriors: {{deploy: uniform}}").splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 80


def test_names_are_shown_as_typed(work):
    words = words_of(work, 'miss_cost: {"[bold]x": 1, ":ok:\\e[2J": 3}')
    assert words.startswith("Deciding [bold]x when the truth is :ok:\\x1b[2J costs 3.")


@pytest.mark.parametrize(
    "costs",
    [
        "costs: {ok: {ok: 0, fraud: 9}, fraud: {ok: 1, fraud: 0}}",
        "costs: {x: {x: 0, y: 9}, y: {x: 1, y: 0}}\npriors: {deploy: {x: 0.99, y: 0.01}}",
        "costs: {x: {x: 0, y: 20}, y: {x: 1, y: 5}}",
        "costs: {approve: {x: 0, y: amount}, block: {x: 5, y: 0}}",
        "costs: {p: {x: 0, y: amount}, q: {x: 2, y: 2}, r: {x: 9, y: 0}}",
        "costs: {p: {x: 0, y: 50}, q: {x: 2, y: 3}}",
    ],
)
def test_a_matrix_that_looks_transposed_gets_a_warning_until_it_is_turned(costs):
    def warnings(text):
        return explanation_of(parse_cost_file(text.encode(), "costs.yaml"), {}).warnings

    [warning] = warnings(costs)
    assert 'add "rows: action"' in warning
    assert warnings(costs + "\nrows: action") == []


def test_the_warning_is_in_both_formats(work):
    costs = "rows: action\n" + SICK_COSTS
    assert 'remove "rows: action"' in words_of(work, costs)
    result = work.run("explain -c costs.yaml -o explained.json")
    assert "transposed" in result.err
    assert "transposed" in parse_json(work.read("explained.json"))["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--set amont=5", 2, 'did you mean "amount"'),
        ("--set amount=lots", 2, "not a number"),
        ("--set amount=0 --set fee=1/amount", 1, "not a finite number"),
        ("-o costs.yaml", 2, "destroy"),
    ],
)
def test_refusals(work, flags, status, words):
    work.write("costs.yaml", PAYMENTS)
    assert words in work.fail(f"explain -c costs.yaml {flags}", status)


CONSTRAINED = """
params: {budget: 5000}
costs: {ok: {pass: 0, review: 1}, bad: {pass: 10, review: 1}}
constraints:
"""


@pytest.mark.parametrize(
    ("constraint", "words"),
    [
        (
            "{sum: {pass: 0.6, review: 4 + x}, at_most: budget}",
            "The sum of 0.6 for pass and 4 + x for review must be at most budget (5,000).",
        ),
        (
            "{sum: {review: 1}, at_least: shift, per: [ts:day, region]}",
            "The number of rows that get review must be at least shift for each day of ts and region.",
        ),
        (
            '{mean: truth == "bad", among: action == "pass", at_most: 0.5%}',
            'Among the rows where action == "pass", the share of rows where truth == "bad" must be at most '
            "0.5%. The truth is not known yet",
        ),
        (
            "{mean: {review: minutes}, among: x, at_most: 3, price: 2, aim: 2.5}",
            "With each row weighted by x, the mean of minutes for review must be at most 3. Its price is 2.",
        ),
        (
            '{sum: {review: x}, at_most: 9, per: g, price: {n: 1.28, "*": 1}, hard: true}',
            "Its price is 1.28 for n and 1 for any other. The bound is hard",
        ),
        ("{sum: {review: 1}, at_least: 9, price: 0.5}", "Its price is 0.5."),
        ('{mean: truth == "bad", among: {pass: 1}, at_most: 2%, confidence: 95%}', "That needs a price"),
    ],
)
def test_a_constraint_is_read_back(work, constraint, words):
    assert words in words_of(work, f"{CONSTRAINED}  c: {constraint}")


@pytest.mark.parametrize(
    ("constraint", "cells", "threshold"),
    [
        ("{sum: {review: 1}, at_most: 9}", {}, 0.1),
        ("{sum: {review: 1}, at_most: 9, price: 2}", {}, 0.3),
        ("{sum: {review: 1}, at_least: 9, price: 0.5}", {}, 0.05),
        ('{mean: truth == "bad", among: {pass: 1}, at_most: 5%, price: 10}', {}, 0.075),
        ('{mean: truth == "bad", among: {pass: 1}, at_most: 5%, price: 10, aim: 0}', {}, 0.05),
        ('{sum: {review: x}, at_most: 9, per: g, price: {n: 1, "*": 2}}', {"x": "$3", "g": "N"}, 0.4),
        ('{sum: {review: x}, at_most: 9, per: g, price: {n: 1, "*": 2}}', {"x": "3", "g": "s"}, 0.7),
    ],
)
def test_priced_thresholds_are_those_of_decide(work, constraint, cells, threshold):
    costs = f"{CONSTRAINED}  c: {constraint}"
    explained = explanation_of(parse_cost_file(costs.encode(), "c.yaml"), cells).as_json()
    assert explained["regions"][0]["to"] == pytest.approx(threshold)
    assert explained["costs"]["bad"] == {"pass": 10, "review": 1}
    rows = [["p", *cells], *([str(threshold + step), *cells.values()] for step in (-1e-6, 1e-6))]
    found = decided(work, "\n".join(map(",".join, rows)), "--prob bad=p", costs=costs)
    assert [action for action, _ in found] == ["pass", "review"]


def test_the_suggested_values_give_thresholds(work):
    costs = (
        'lookups: {rate: {gold: 2}}\nmiss_cost: {ok: "rate[tier]", bad: 6 + (ts < "2026-01-01")}\n'
        'constraints: {c: {sum: {bad: 1}, at_most: 9, per: [d:day, g, h], price: {n / 1: 1, "*": 2}}}'
    )
    flags = "--set tier=gold --set ts=2026-03-01 --set g=n --set h=1"
    assert flags in words_of(work, costs)
    assert spans(json_of(work, costs, flags)["regions"])[0] == ("ok", 0, 0.375)


def test_a_key_that_a_lookup_lacks_is_named(work):
    work.write("costs.yaml", SICK_COSTS + "lookups: {rate: {gold: 2}}\nabstain: rate[tier]")
    assert 'rate[tier] has no value for "tin"' in work.fail("explain -c costs.yaml --set tier=tin")


def test_an_unscored_class_moves_no_threshold(work):
    costs = (
        "classes: [other, ok, bad]\nactions: [ok, bad]\ncosts: [[5, 0], [0, 1], [3, 0]]\nunscored: [other]"
    )
    words = words_of(work, costs)
    assert "The scores leave out other" in words
    assert "ok 0 to 0.25 bad 0.25 to 1" in words


@pytest.mark.parametrize("command", ["explain", "sql --table t --columns well,sick"])
def test_a_lookups_file_is_not_overwritten(work, command):
    work.write("t.csv", "k,v\na,1\n")
    work.write("costs.yaml", SICK_COSTS + "lookups: {t: t.csv}")
    assert "t.csv" in work.fail(f"{command} -c costs.yaml -o t.csv", 2)
    assert work.read("t.csv") == "k,v\na,1\n"


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ("actions: 0:9:1\ncosts: max(3 * (truth - action), action - truth)", "enough 75.0% of the time"),
        ("costs: {none: -truth / 4, mail: 1 - truth / 4}", "mail pays where it raises the outcome by over 4"),
        ("costs: {none: truth / 2, call: 1 + truth / 2}", "call pays where it lowers the outcome by over 2"),
        ("actions: 0:9:1\ncosts: price * abs(truth - action)", "--set price=100"),
    ],
)
def test_the_costs_of_an_amount_are_put_in_words(work, costs, words):
    assert words in words_of(work, f"truth: number\n{costs}")
    assert json_of(work, f"truth: number\n{costs}")["takes_a_mean"] == ("pays" in words)
