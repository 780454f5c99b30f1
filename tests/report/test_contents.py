"""The list of topics and the types of the JSON report say the same thing."""

from collections import Counter

import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.report.contents import SUMS, TOPICS, Figures, Summary

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"miss_cost": {"no": 1, "yes": 4}}
ROWS = {"p": [0.1, 0.4, 0.9], "y": ["no", "yes", "yes"], "shop": ["a", "b", "a"]}


def report():
    return api.report(pd.DataFrame(ROWS), COSTS, prob={"yes": "p"}, label="y", by="shop")


def test_the_topics_give_exactly_the_keys_that_gates_are_checked_against():
    found = report()
    assert found.keys() - {"tally"} == Summary.__annotations__.keys()
    assert found["groups"]["a"].keys() == Figures.__annotations__.keys()


def test_every_sum_that_is_counted_has_a_rule_for_merging():
    tally = report()["tally"]
    assert {name.partition("/")[0] for name in [*tally["by_group"], *tally["overall"]]} <= SUMS.keys()


def test_no_two_topics_claim_one_sum():
    assert max(Counter(name for topic in TOPICS for name in topic.sums).values()) == 1
