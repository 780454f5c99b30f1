"""A class that the scorer does not know has the posterior 0, and changes nothing else."""

import numpy as np
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.core.errors import BayescostError

TWO = {"classes": ["a", "b"], "costs": [[0, 1], [4, 0]]}
THREE = {
    "classes": ["a", "other", "b"],
    "actions": ["a", "b"],
    "costs": [[0, 1], [7, 9], [4, 0]],
    "unscored": ["other"],
}
P = np.random.default_rng(0).beta(1, 2, 60)
FRAME = pd.DataFrame({"a": 1 - P, "b": P, "both": [[1 - p, p] for p in P], "top": [{"b": p} for p in P]})
SHIFT = {"train": {"a": 0.5, "b": 0.5}, "deploy": {"a": 0.9, "b": 0.1}}


def assert_alike(more, **options):
    two, three = (api.decide(FRAME, costs | more, add=["posteriors"], **options) for costs in (TWO, THREE))
    assert (three.pop("posterior_other") == 0).all()
    pd.testing.assert_frame_equal(two, three)


@pytest.mark.parametrize(
    "options", [{}, {"prob": {"b": "b"}}, {"prob_vector": "both"}, {"prob_vector": "top"}]
)
def test_every_shape_of_scores(options):
    assert_alike({}, **options)


@pytest.mark.parametrize("priors", [SHIFT, SHIFT | {"deploy": "estimate"}])
def test_priors(priors):
    assert_alike({"priors": priors})


def test_a_model_that_lacks_the_class():
    history = pd.DataFrame({"b": P, "y": np.where(np.roll(P, 1) + 2 * P > 1, "b", "a")})
    model = api.fit(history, "y", method="lda")
    assert_alike({"priors": {"deploy": SHIFT["deploy"]}}, model=model)


def test_its_label_is_priced():
    frame = pd.DataFrame({"a": [0.9], "b": [0.1], "y": ["other"]})
    assert api.report(frame, THREE, label="y")["realized"]["total"] == 7


def test_a_score_for_it_is_refused():
    with pytest.raises(BayescostError, match="not one of the scored classes"):
        api.decide(pd.DataFrame({"p": [{"a": 0.5, "other": 0.5}]}), THREE, prob_vector="p")
