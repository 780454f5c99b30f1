"""What is left of a matrix's one formula in a single cell, written as a formula again."""

import ast
import keyword
import math

from bayescost_cli.costs.formula.tree import Apply, Column, Formula, Node, Number, Param

_PREFIXES = {"neg": "-", "not": "not "}


def cell_formula(formula: Formula) -> str:
    """The whole formula where the cell reads texts or dates, which a tree holds only as numbers."""
    try:
        return ast.unparse(ast.parse(_bracketed(formula.tree)))  # which drops the needless brackets
    except (ValueError, SyntaxError):
        return formula.text


def _bracketed(node: Node) -> str:
    match node:
        case Number(value) if math.isfinite(value):
            return f"({value:.15g})"
        case Param(name) | Column(name) if (
            name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        ):
            return name
        case Column(name):
            return f"col({name!r})"
        case Apply("if", (condition, then, otherwise)):
            return f"({_bracketed(then)} if {_bracketed(condition)} else {_bracketed(otherwise)})"
        case Apply(operator, (argument,)) if operator in _PREFIXES:
            return f"({_PREFIXES[operator]}{_bracketed(argument)})"
        case Apply(operator, arguments) if operator.isalpha() and operator not in ("and", "or"):
            return f"{operator}({', '.join(map(_bracketed, arguments))})"
        case Apply(operator, arguments):
            return "(" + f" {operator} ".join(map(_bracketed, arguments)) + ")"
    raise ValueError(node)
