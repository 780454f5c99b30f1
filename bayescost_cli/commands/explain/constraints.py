"""Each constraint, read back in words."""

from collections.abc import Iterator, Mapping, Sequence

from bayescost_cli.core.errors import joined
from bayescost_cli.core.texts import ANY_OTHER
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint, Term
from bayescost_cli.costs.formula.tree import Formula, Number
from bayescost_cli.report.document import Paragraph, Section
from bayescost_cli.tables.cells.times import split_key


def constraint_sections(compiled: CompiledCosts) -> Iterator[Section]:
    for name, constraint in compiled.file.constraints.items():
        bound, value = constraint.bound.text, compiled.terms[name].bound
        if not isinstance(value, Formula):
            exact = f"{100 * value:,.10g}%" if constraint.is_share else f"{value:,.10g}"
            bound = exact if isinstance(constraint.bound.tree, Number) else f"{bound} ({exact})"
        keys = [f"{period} of {key}" if period else key for key, period in map(split_key, constraint.per)]
        each = f" for each {joined(keys)}" if keys else ""
        demand = f"{_subject(constraint, compiled.file.actions)} must be {constraint.side} {bound}{each}."
        yield Section(f"Constraint {name}", [Paragraph(" ".join([demand, *_remarks(constraint)]))])


def _subject(constraint: Constraint, actions: Sequence[str]) -> str:
    def where(term: Term) -> str:
        if isinstance(term, Formula):
            return f"where {term.text}"
        cases = (actions[a] + ("" if f.tree == Number(1) else f" with {f.text}") for a, f in term.items())
        return f"that get {joined(cases, 'or')}"

    def amount(term: Term) -> str:
        if isinstance(term, Formula):
            return term.text
        return joined(f"{formula.text} for {actions[action]}" for action, formula in term.items())

    value, among = constraint.value, constraint.among
    if not constraint.is_mean:
        total = f"number of rows {where(value)}" if constraint.is_yes_or_no else f"sum of {amount(value)}"
        return f"The {total}"
    mean = f"share of rows {where(value)}" if constraint.is_share else f"mean of {amount(value)}"
    if among is None:
        return f"The {mean}"
    if constraint.is_among_some:
        return f"Among the rows {where(among)}, the {mean}"
    return f"With each row weighted by {amount(among)}, the {mean}"


def _remarks(constraint: Constraint) -> Iterator[str]:
    if constraint.confidence is not None:
        yield f"That is to hold with {100 * constraint.confidence:.10g}% confidence on rows like past ones."
        if constraint.price is None:
            yield "That needs a price, which bayescost price finds from the labels."
    elif constraint.reads_truth:
        yield "The truth is not known yet, so this goes by what the scores expect."
    if (price := constraint.price) is None:
        return
    if isinstance(price, Mapping):
        names = {ANY_OTHER: "any other", "": "an empty cell"}
        prices = (f"{each:,.10g} for {names.get(group, group)}" for group, each in price.items())
        yield f"Its price is {joined(prices)}."
    else:
        yield f"Its price is {price:,.10g}."
    if constraint.hard:
        yield "The bound is hard: a row that no longer fits gets another action."
    else:
        yield "Each row is decided alone, so a run can miss the bound."
