"""From score columns to posteriors in SQL. On a bad row, every posterior is NULL."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlglot import exp

from bayescost_cli.commands.sql.arithmetic import Arithmetic, choose, literal, negative
from bayescost_cli.commands.sql.nodes import BEYOND, LARGEST, Sql, Value, double, extreme, sql
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.estimator import Calibration
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, ScoreKind

_NO_FLOOR = -1e200
_LOG_SCORE = """CASE WHEN x BETWEEN -LARGEST AND LARGEST THEN x
    WHEN x < 0.0 OR t IN ('-inf', '-infinity') THEN -BEYOND END"""


@frozen
class Scores:
    columns: Sequence[str | None]  # by class; None for the other class of a lone column
    kind: ScoreKind
    normalize: bool
    log_priors: Floats | None  # added to the log of each class's score
    calibration: Calibration | None  # applied before the priors


def posteriors(scores: Scores, math: Arithmetic) -> list[Value]:
    factors = [1.0] * len(scores.columns)
    if scores.log_priors is not None:
        factors = np.exp(scores.log_priors - scores.log_priors.max()).tolist()
    if scores.calibration:
        weights = _exponentials(_calibrated(scores, scores.calibration, math), factors, math)
    elif scores.kind.is_log:
        weights = _exponentials(_logs(scores, math), factors, math)
    else:
        weights = _from_shares(scores, math)
        if scores.log_priors is None:
            return weights
    weights = [
        math.stored(math.multiply(weight, literal(factor)), "weight")
        for weight, factor in zip(weights, factors, strict=True)
    ]
    return _shares(weights, math.sum(weights), math)


def _calibrated(scores: Scores, calibration: Calibration, math: Arithmetic) -> list[Sql]:
    """Return `scale × max(log posterior, floor) + bias` for each class."""
    floor = _NO_FLOOR if calibration.floor is None else calibration.floor
    corrected = []
    for log, bias in zip(_log_posteriors(scores, math), calibration.bias.tolist(), strict=True):
        floored = choose(sql("a > b", a=log, b=floor), Value(log, abs(floor)), literal(floor))
        scaled = math.multiply(floored, literal(float(calibration.scales[0])))
        corrected.append(math.stages.store(math.sum([scaled, literal(bias)]).sql, "calibrated"))
    return corrected


def _log_posteriors(scores: Scores, math: Arithmetic) -> list[Sql]:
    """A logit stays a logarithm throughout, since a floor may lie below the log of the smallest double."""
    if scores.kind.is_log:
        logs = _logs(scores, math)
        ones = [1.0] * len(logs)
        evidence = math.stored(math.log(math.sum(_exponentials(logs, ones, math))), "evidence")
        results = [sql("x - a - b", x=log, a=_peak(logs, math), b=evidence) for log in logs]
    else:
        shares = _from_shares(scores, math)
        results = [sql("CASE WHEN p = 0.0 THEN -BEYOND ELSE x END", p=p, x=math.log(p)) for p in shares]
    return [math.stages.store(result, "log") for result in results]


def _from_shares(scores: Scores, math: Arithmetic) -> list[Value]:
    is_lone = None in scores.columns
    sums_to_one = scores.kind is ScoreKind.PROBABILITY and not scores.normalize
    most, rounded_up = 2 if sums_to_one else LARGEST, ""
    if is_lone:
        most, rounded_up = 1, "WHEN x BETWEEN 1.0 AND near THEN 1.0" if sums_to_one else ""
    check = f"CASE WHEN x BETWEEN 0.0 AND most THEN x {rounded_up} END"
    numbers = (_number(name, math) for name in scores.columns if name is not None)
    checked = (sql(check, x=number, most=most, near=1 + SUM_TOLERANCE) for number in numbers)
    parts = [math.stored(Value(score, most), "score") for score in checked]
    if is_lone:
        rest = replace(math.sum([literal(1), negative(parts[0])]), most=1)
        parts.insert(scores.columns.index(None), math.stored(rest, "score"))
        return parts
    total = math.sum(parts)
    if sums_to_one:
        total = math.stored(total, "total")
        total = Value(sql("CASE WHEN ABS(x - 1.0) <= slack THEN x END", x=total, slack=SUM_TOLERANCE))
    return _shares(parts, total, math)


def _logs(scores: Scores, math: Arithmetic) -> list[Sql]:
    """Read scores that are logarithms, with -BEYOND for minus infinity."""

    def read(name: str | None) -> Sql:
        if name is None:
            return double(literal(0))
        number, cell = _number(name, math), math.stages.cell(name)
        text = math.stages.compute("text", "LOWER(TRIM(CAST(x AS TEXT)))", x=cell)
        return sql(_LOG_SCORE, x=number, t=text)

    return [math.stages.store(read(name), "score") for name in scores.columns]


def _exponentials(logs: Sequence[Sql], factors: Sequence[float], math: Arithmetic) -> list[Value]:
    """Scale the exponentials so that the largest is 1, among the classes whose factor is not 0."""
    peak = _peak([log for log, factor in zip(logs, factors, strict=True) if factor], math)
    return [
        replace(math.exp(Value(sql("a - b", a=log, b=peak))), most=1) if factor else Value(log, BEYOND)
        for log, factor in zip(logs, factors, strict=True)
    ]


def _peak(logs: Sequence[Sql], math: Arithmetic) -> Sql:
    return math.stages.compute("peak", "NULLIF(x, -BEYOND)", x=extreme(exp.Greatest, *logs))


def _number(name: str, math: Arithmetic) -> Sql:
    return math.stages.store(math.stages.engine.number(math.stages.cell(name)), "x")


def _shares(parts: Sequence[Value], total: Value, math: Arithmetic) -> list[Value]:
    return [math.stored(math.divide(part, total, most=1), "p") for part in parts]
