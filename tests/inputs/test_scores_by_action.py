"""Scores for each action, and the options that read a challenger's."""

import numpy as np
import pytest
from in_process import batches

from bayescost_cli.core.errors import BayescostError, UsageError
from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.inputs.posteriors import PosteriorReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.options import ScoreOptions, ScoreSearch
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.header import Header

from support import SICK_COSTS

LONE = {"prob": {"sick": "p_{action}"}}


def posteriors(work, table, costs=SICK_COSTS, **options):
    (batch,) = batches(work.write("in.csv", table))
    header, costs = Header(batch.layout.columns), parse_cost_file(costs.encode(), "costs.yaml")
    reader = PosteriorReader(ScoreSearch(header, costs, ScoreOptions(**options), (), pytest.fail), None)
    return reader.read(Rows(batch, header.columns)).posteriors


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("p_treat,p_wait\n0.2,0.5\n", LONE),
        ("p_treat,p_wait\n-1.3862943611,0\n", LONE | {"scores": ScoreKind.LOGIT}),
        ("sick_treat,well_treat,well_wait,sick_wait\n.2,.8,.5,.5\n", {"prob_pattern": "{}_{action}"}),
        ("treat,wait\n[0.8 0.2],[0.5 0.5]\n", {"prob_vector": "{action}"}),
    ],
)
def test_each_action_has_its_posteriors(work, table, options):
    assert posteriors(work, table, **options) == pytest.approx(np.array([[[0.5], [0.5]], [[0.8], [0.2]]]))


@pytest.mark.parametrize(
    ("more", "options", "words"),
    [
        ("abstain: 1", {}, 'under the action "abstain"'),
        ("priors: {train: uniform, deploy: estimate}", {}, "priors cannot shift"),
        ("priors: {train: uniform, deploy: {well: 0.9, sick: 0.1}}", {}, "priors cannot shift"),
        ("", {"scores": ScoreKind.LIKELIHOOD}, "cannot be --scores likelihood"),
    ],
)
def test_what_does_not_go_with_scores_by_action(work, more, options, words):
    with pytest.raises(BayescostError, match=words):
        posteriors(work, "p_treat,p_wait\n0.2,0.5\n", SICK_COSTS + more, **LONE, **options)


@pytest.mark.parametrize(
    ("ours", "text", "theirs"),
    [
        ({"prob": {"sick": "new"}}, "old", {"prob": {"sick": "old"}}),
        ({}, "well=old", {"prob": {"well": "old"}}),
        ({"prob": {"sick": "new"}}, "old_{}", {"prob_pattern": "old_{}"}),
        ({"prob_vector": "new", "normalize": True}, "old", {"prob_vector": "old", "normalize": True}),
        ({"scores": ScoreKind.LOGIT}, "{}2", {"prob_pattern": "{}2", "scores": ScoreKind.LOGIT}),
    ],
)
def test_a_challenger_is_read_like_our_scores(ours, text, theirs):
    assert ScoreOptions(**ours).for_challenger(text) == ScoreOptions(**theirs)


@pytest.mark.parametrize("ours", [{}, {"prob_pattern": "p_{}"}, {"prob": {"well": "a", "sick": "b"}}])
def test_the_class_of_a_lone_challenger_is_not_guessed(ours):
    with pytest.raises(UsageError, match="which class"):
        ScoreOptions(**ours).for_challenger("old")
