"""Each constraint, read back in words."""

from collections.abc import Iterator, Mapping

from bayescost_cli.core.errors import joined
from bayescost_cli.core.texts import ANY_OTHER
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import Constraint, Term
from bayescost_cli.costs.formula.tree import Formula, Number
from bayescost_cli.report.document import Paragraph, Section
from bayescost_cli.tables.cells.times import split_key


def constraint_sections(compiled: CompiledCosts) -> Iterator[Section]:
    for name, constraint in compiled.file.constraints.items():
        words = _Sentences(constraint, compiled)
        yield Section(f"Constraint {name}", [Paragraph(" ".join([words.demand(), *words.remarks()]))])


class _Sentences:
    def __init__(self, constraint: Constraint, compiled: CompiledCosts) -> None:
        self._constraint = constraint
        self._file = compiled.file
        self._bound = compiled.terms[constraint.name].bound

    def demand(self) -> str:
        constraint = self._constraint
        each = f" for each {joined(map(_key, constraint.per))}" if constraint.per else ""
        return f"{self._subject()} must be {constraint.side} {self._limit()}{each}."

    def remarks(self) -> Iterator[str]:
        constraint = self._constraint
        if constraint.confidence is not None:
            sure = _percent(constraint.confidence)
            yield f"With {sure} confidence, the true rate is to keep that on rows like the labelled ones."
            if constraint.price is None:
                yield "That needs a price, which bayescost price finds from the labels."
        elif constraint.reads_truth:
            yield "The truth is not known yet, so this is what the posteriors expect."
        if constraint.price is not None:
            yield self._charge()
            yield (
                "The bound is hard: in input order, an action is closed to a row that no longer fits."
                if constraint.hard
                else "Each row is decided alone, so a run can miss the bound."
            )

    def _subject(self) -> str:
        constraint, value, among = self._constraint, self._constraint.value, self._constraint.among
        if not constraint.is_mean:
            if constraint.is_yes_or_no:
                return f"The number of rows {self._where(value)}"
            return f"The sum of {self._amount(value)}"
        mean = f"mean of {self._amount(value)}"
        if constraint.is_share:
            mean = f"share of rows {self._where(value)}"
        if among is None:
            return f"The {mean}"
        if constraint.is_among_some:
            return f"Among the rows {self._where(among)}, the {mean}"
        return f"With each row weighted by {self._amount(among)}, the {mean}"

    def _where(self, term: Term) -> str:
        if isinstance(term, Formula):
            return f"where {term.text}"
        cases = (
            self._file.actions[action] + ("" if formula.tree == Number(1) else f" with {formula.text}")
            for action, formula in term.items()
        )
        return f"that get {joined(cases, 'or')}"

    def _amount(self, term: Term) -> str:
        if isinstance(term, Formula):
            return term.text
        return joined(f"{formula.text} for {self._file.actions[action]}" for action, formula in term.items())

    def _limit(self) -> str:
        written = self._constraint.bound
        if isinstance(self._bound, Formula):
            return written.text
        value = self._level(self._bound)
        return value if isinstance(written.tree, Number) else f"{written.text} ({value})"

    def _level(self, value: float) -> str:
        return _percent(value) if self._constraint.is_share else _exact(value)

    def _charge(self) -> str:
        constraint = self._constraint
        verb = "charged" if constraint.is_at_most else "credited"
        if isinstance(price := constraint.price, Mapping):
            named = [
                f"{_exact(value)} for {group or 'an empty cell'}"
                for group, value in price.items()
                if group != ANY_OTHER
            ]
            factor, detail = "a price", f": {joined([*named, f'{_exact(price[ANY_OTHER])} for any other'])}"
        else:
            factor, detail = _exact(price or 0), ""
        if not constraint.is_mean:
            return f"Each {'such row' if constraint.is_yes_or_no else 'unit'} is {verb} {factor}{detail}."
        aim = self._limit() if constraint.aim is None else self._level(constraint.aim)
        weight = "" if constraint.among is None or constraint.is_among_some else ", times its weight"
        row = "Each of those rows" if constraint.is_among_some else "Each row"
        return f"{row} is {verb} {factor} times (its value minus {aim}){weight}{detail}."


def _key(text: str) -> str:
    name, period = split_key(text)
    return f"{period} of {name}" if period else text


def _exact(value: float) -> str:
    return f"{value:,.10g}"


def _percent(share: float) -> str:
    return f"{_exact(100 * share)}%"
