"""Finding a forecast's columns, and refusing the costs that its kind cannot serve."""

import re
from collections.abc import Sequence

from bayescost_cli.core.errors import BayescostError, UsageError, choices, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile
from bayescost_cli.costs.formula.outcomes import is_straight
from bayescost_cli.inputs.scores.columns import NoScoresError
from bayescost_cli.inputs.scores.options import ACTION, ScoreSearch
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.header import Header

MOST_SAMPLES = 10_000
ONLY_MEANS = (
    "write each cost as A + B * truth, since fit --treatment learns only means; "
    "or give quantiles or samples for each action"
)

_NUMBER = re.compile(r"\d*\.?\d+%?")
_SPREAD = "--scores quantiles or --scores samples"


@frozen
class ForecastColumns:
    kind: ScoreKind
    by_action: Sequence[Sequence[int]]  # one entry may stand for all; the uplifts' base has no column
    levels: Sequence[float] = ()  # of the quantiles, in the columns' order

    @property
    def against(self) -> int | None:
        return next((action for action, columns in enumerate(self.by_action) if not columns), None)

    @property
    def are_lists(self) -> bool:
        return self.kind is ScoreKind.SAMPLES and len(self.by_action[0]) == 1


def find_forecast_columns(search: ScoreSearch) -> ForecastColumns:
    header, costs, options = search.header, search.costs, search.options
    if options.names_columns or options.normalize or (options.scores and not options.scores.is_forecast):
        message = f"{costs.source} has truth: number, so the flags for the scores of classes do not apply"
        raise UsageError(message, hint="pass --forecast, with --scores mean, samples, quantiles or uplift")
    if (name := options.forecast) is None:
        hint = f"pass --forecast COLUMN, a pattern such as --forecast 'q{{}}' with {_SPREAD}, or --model"
        raise NoScoresError(f"{costs.source} has truth: number, but no forecast is named", hint=hint)
    kind, is_pattern = options.scores or ScoreKind.MEAN, "{}" in name
    names = [name.replace(ACTION, action) for action in costs.actions] if ACTION in name else [name]
    if kind in (ScoreKind.MEAN, ScoreKind.UPLIFT):
        if is_pattern:
            hint = f"say what they are with {_SPREAD}; for a column for each action, write {ACTION}"
            raise UsageError(f"--forecast {quoted(name)} names several columns", hint=hint)
        if kind is ScoreKind.MEAN:
            for each in names:
                header.find(each, "--forecast")
        spread = f"give the forecast's spread, with {_SPREAD}, or fit --truth number"
        require_straight_lines(costs, ONLY_MEANS if ACTION in name else spread)
    if kind is ScoreKind.UPLIFT:
        return ForecastColumns(kind, _uplifts(header, costs, name, names))
    if not is_pattern:
        if kind is ScoreKind.QUANTILES:
            hint = "write a pattern, as in --forecast 'q{}' for q10, q50 and q90"
            raise UsageError("quantiles need their levels in the columns' names", hint=hint)
        return ForecastColumns(kind, [[header.find(each, "--forecast")] for each in names])
    found = [_fitting(search, each, kind) for each in names]
    if any(each.keys() != found[0].keys() for each in found):
        message = f"the actions do not all have the same columns of {quoted(name)}"
        raise BayescostError(message, hint=f"give each the same {kind}")
    levels = _levels(list(found[0])) if kind is ScoreKind.QUANTILES else ()
    return ForecastColumns(kind, [[each[key] for key in found[0]] for each in found], levels)


def require_straight_lines(costs: CostFile, cure: str) -> None:
    """For a forecast that is only a mean."""
    for formula in costs.outcome_formulas:
        if not is_straight(formula):
            message = f"{quoted(formula.text)} is not a straight line in truth, so a mean cannot decide by it"
            raise BayescostError(message, formula.place, cure)


def _uplifts(header: Header, costs: CostFile, pattern: str, names: Sequence[str]) -> list[list[int]]:
    if ACTION not in pattern:
        hint = f"name it after its action, as in up_{costs.actions[-1]}, with --forecast 'up_{ACTION}'"
        raise UsageError(f"nothing says which action's uplift {quoted(pattern)} is", hint=hint)
    lacking = [name for name in names if not header.has(name)]
    if len(lacking) != 1:
        found = f"there is no column {listed(lacking, 5)}" if lacking else "every action has a column"
        hint = "give a column to every action but the one that they are measured against"
        raise BayescostError(f"uplifts are against the one action without a column, but {found}", hint=hint)
    for constraint in costs.constraints.values():
        if constraint.reads_truth:
            hint = "give each action's mean instead, with --scores mean"
            raise constraint.error("truth is the outcome itself, which uplifts do not give", hint)
    return [[] if name in lacking else [header.find(name, "--forecast")] for name in names]


def _fitting(search: ScoreSearch, pattern: str, kind: ScoreKind) -> dict[str, int]:
    """The columns by what stands for {}. Beside numbered columns, one such as run_id is no forecast."""
    header = search.header
    form = re.compile("(.+)".join(map(re.escape, pattern.strip().split("{}"))), re.IGNORECASE)
    fits = [(fit[1], at) for at, name in enumerate(header.columns) if (fit := form.fullmatch(name.strip()))]
    fits = [(middle, at) for middle, at in fits if at not in search.taken]
    numbered = [(middle, at) for middle, at in fits if _NUMBER.fullmatch(middle)]
    if kind is ScoreKind.QUANTILES:
        fits = numbered
    elif numbered and len(numbered) < len(fits):
        strays = listed(header.columns[at] for middle, at in fits if not _NUMBER.fullmatch(middle))
        search.warn(f"ignoring {strays}: named like the samples, but without a number")
        fits = numbered
    if not 2 <= len(fits) <= MOST_SAMPLES:
        message = f"{kind} take 2 to {MOST_SAMPLES:,} columns, but {quoted(pattern)} fits {len(fits):,}"
        raise BayescostError(message, hint=choices(pattern, header.columns, "columns"))
    return {middle.lower(): header.find(header.columns[at], "--forecast") for middle, at in fits}


def _levels(written: Sequence[str]) -> list[float]:
    """All are shares, or else all are percentages."""
    numbers = [float(text.rstrip("%")) for text in written]
    are_shares = max(numbers) <= 1
    is_padded = any(re.match(r"0\d\d", text) for text in written)  # 025 may be 2.5% or 25%
    is_unclear = (is_padded and len(set(map(len, written))) > 1) or len(set(numbers)) < len(numbers)
    if is_unclear or not (are_shares or 10 <= max(numbers) <= 100):
        hint = "name the columns by percentages, as in q2.5, q50 and q90, or by shares, as in q0.9"
        raise BayescostError(f"{listed(written)} are not plainly the levels of quantiles", hint=hint)
    return [number if are_shares else number / 100 for number in numbers]
