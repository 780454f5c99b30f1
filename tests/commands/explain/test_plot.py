"""`explain` draws the regions that the rule has."""

from xml.etree import ElementTree

import numpy as np
import pytest
from in_process import run
from matplotlib.path import Path

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.rule.regions import polygon, regions

from support import SICK_COSTS


def drawn(work, costs, flags=""):
    run(work, f"explain -o regions.svg {flags}", costs)
    return " ".join(ElementTree.fromstring(work.read("regions.svg")).itertext())


@pytest.mark.parametrize("seed", range(20))
def test_each_posterior_lies_in_the_polygon_of_its_cheapest_action_alone(seed):
    random = np.random.default_rng(seed)
    costs, posteriors = random.integers(0, 4, (3, 5)).astype(float), random.dirichlet([1, 1, 1], 200)
    for action in range(5):
        corners = polygon(costs, action)
        inside = Path(corners[:, :2]).contains_points(posteriors[:, :2])
        assert np.array_equal(inside, (posteriors @ costs).argmin(axis=1) == action)
    for region in regions(costs[:2]):
        if region.start < region.end:
            shares = polygon(costs[:2], region.action)[:, 1]
            assert (shares.min(), shares.max()) == pytest.approx((region.start, region.end))


def test_two_classes_give_a_line_with_the_thresholds(work):
    assert "treat: 18.2% to 100" in drawn(work, SICK_COSTS)


def test_three_classes_give_a_triangle_in_which_names_stay_text(work):
    text = drawn(work, "classes: [a, b, '<b>$x$']\ncosts: zero-one\nabstain: 0.4\n")
    assert "100% <b>$x$" in text
    assert "abstain" in text


@pytest.mark.parametrize(
    ("costs", "flags", "words"),
    [
        ("classes: [a, b, c, d]\ncosts: zero-one\n", "-o x.svg", "two or three classes"),
        (SICK_COSTS + "abstain: fee\n", "-o x.svg", "--set fee="),
        (SICK_COSTS, "-o x.png", "cannot write .png"),
    ],
)
def test_what_cannot_be_drawn_is_refused(work, costs, flags, words):
    with pytest.raises(BayescostError, match=words):
        run(work, f"explain {flags}", costs)
    assert work.files() == ["costs.yaml"]
