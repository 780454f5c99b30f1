"""From score columns to posteriors in SQL. On a bad row, every posterior is NULL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import (
    BEYOND,
    LARGEST,
    Arithmetic,
    Value,
    double,
    literal,
    negative,
)
from bayescost_cli.commands.sql.nodes import Sql, between, binary, call, case, extreme, null_if
from bayescost_cli.core.arrays import Floats
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, ScoreKind


@dataclass(frozen=True)
class Scores:
    columns: Sequence[str | None]  # by class; None for the other class of a lone column
    kind: ScoreKind = ScoreKind.PROBABILITY
    normalize: bool = False
    log_priors: Floats | None = None  # added to the log of each class's score


def posteriors(scores: Scores, math: Arithmetic) -> list[Value]:
    factors = [1.0] * len(scores.columns)
    if scores.log_priors is not None:
        factors = np.exp(scores.log_priors - scores.log_priors.max()).tolist()
    if scores.kind.is_log:
        weights = _from_logs(scores, factors, math)
    else:
        weights = _from_shares(scores, math)
        if scores.log_priors is None:
            return weights
    weights = [
        math.stored(math.multiply(weight, literal(factor)), "weight")
        for weight, factor in zip(weights, factors, strict=True)
    ]
    return _shares(weights, math.sum(weights), math)


def _from_shares(scores: Scores, math: Arithmetic) -> list[Value]:
    is_lone = None in scores.columns
    sums_to_one = scores.kind is ScoreKind.PROBABILITY and not scores.normalize
    most = 1 if is_lone else 2 if sums_to_one else LARGEST

    def check(number: Sql) -> Sql:
        rounded_up = [(between(number, 1, 1 + SUM_TOLERANCE), 1)] if is_lone and sums_to_one else []
        return case((between(number, 0, most), number), *rounded_up)

    checked = map(check, _numbers(scores, math))
    parts = [math.stored(Value(score, most), "score") for score in checked]
    if is_lone:
        rest = replace(math.sum([literal(1), negative(parts[0])]), most=1)
        parts.insert(scores.columns.index(None), math.stored(rest, "score"))
        return parts
    total = math.sum(parts)
    if sums_to_one:
        total = math.stored(total, "total")
        is_near_one = binary(exp.LTE, call(exp.Abs, binary(exp.Sub, total.sql, 1)), SUM_TOLERANCE)
        total = Value(case((is_near_one, total.sql)))
    return _shares(parts, total, math)


def _from_logs(scores: Scores, factors: Sequence[float], math: Arithmetic) -> list[Value]:
    """Each score's exponential, scaled so that the largest is 1."""
    logs = [
        math.stages.store(
            case((between(number, -LARGEST, LARGEST), number), (binary(exp.LT, number, 0), -BEYOND)), "score"
        )
        for number in _numbers(scores, math)
    ]
    if None in scores.columns:
        logs.insert(scores.columns.index(None), math.stages.store(double(literal(0)), "score"))
    possible = [log for log, factor in zip(logs, factors, strict=True) if factor]
    peak = math.stages.store(null_if(extreme(exp.Greatest, *possible), -BEYOND), "peak")
    return [
        replace(math.exp(Value(binary(exp.Sub, log, peak))), most=1) if factor else Value(log, BEYOND)
        for log, factor in zip(logs, factors, strict=True)
    ]


def _numbers(scores: Scores, math: Arithmetic) -> list[exp.Expr]:
    stages = math.stages
    return [
        stages.store(stages.engine.number(stages.cell(name)), "x")
        for name in scores.columns
        if name is not None
    ]


def _shares(parts: Sequence[Value], total: Value, math: Arithmetic) -> list[Value]:
    return [math.stored(math.divide(part, total, most=1), "p") for part in parts]
