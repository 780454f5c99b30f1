"""How `explain` shows a cell of a matrix that is one formula."""

import json

import pytest

from bayescost_cli.commands.explain.explanation import explanation_of
from bayescost_cli.costs.file import parse_cost_file


def shown(formula):
    text = json.dumps({"classes": ["well", "sick"], "costs": formula})
    return explanation_of(parse_cost_file(text.encode(), "c.yaml"), {}).cell(1, 0)


@pytest.mark.parametrize(
    "part",
    ["fee", "2 * (fee + 0.5)", "min(fee, 10) / 3", "(-2) ** fee", "5 if fee > 1 and (not old) else 1",
     "col('a b') * col('in')"],
)  # fmt: skip
def test_a_cell_shows_only_its_own_part(part):
    assert shown(f'0 if truth == action else ({part}) if truth == "sick" else 1') == part


def test_a_cell_that_reads_text_shows_the_whole():
    formula = '0 if truth == action else 2 if ward == "a" else 1'
    assert shown(formula) == formula
