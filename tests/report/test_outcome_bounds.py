"""A constraint on the outcome alone, which the decisions can move only where they change it."""

import pandas as pd
import pytest

from bayescost_cli import api

COSTS = {
    "costs": {"gone": {"wait": 0, "call": 1}, "kept": {"wait": 0, "call": 1}},
    "constraints": {"kept": {"mean": 'truth == "kept"', "at_least": "55%"}},
}
ROWS = pd.DataFrame({"p_wait": [0.4, 0.4, 0.4], "p_call": [0.45, 0.9, 0.3]})


def test_the_fewest_calls_are_made_that_keep_enough():
    assert api.decide(ROWS, COSTS, prob={"kept": "p_{action}"})["decision"].tolist() == [
        "wait",
        "call",
        "wait",
    ]


def test_with_one_posterior_for_all_actions_it_is_refused():
    with pytest.raises(api.BayescostError, match="the same whatever is decided"):
        api.decide(ROWS, COSTS, prob={"kept": "p_wait"})
