"""How `explain` shows a cell of a matrix that is one formula."""

import json

from bayescost_cli.commands.explain.explanation import explanation_of
from bayescost_cli.costs.file import parse_cost_file


def shown(formula):
    text = json.dumps({"classes": ["well", "sick"], "costs": formula})
    return explanation_of(parse_cost_file(text.encode(), "c.yaml"), {}).cell(1, 0)


def test_a_cell_that_lacks_a_column_shows_the_whole_formula():
    formula = '0 if truth == action else 2 if ward == "a" else 1'
    assert shown(formula) == formula
