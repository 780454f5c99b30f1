"""Synthetic tables and cost files for the benchmarks."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

CLASSES = ["low", "mid", "high"]
MATRIX = "classes: [low, mid, high]\ncosts: [[0, 1, 4], [3, 0, 1], [12, 5, 0]]\n"
TWO_CLASSES = "classes: [ok, fraud]\ncosts: [[0, 1], [9, 0]]\n"
FORMULAS = """
params: {fee: 2}
costs:
  low:  {pass: 0,           check: fee,                hold: 5 + amount / 20, call: 3}
  mid:  {pass: amount / 10, check: fee + amount / 100, hold: 4,               call: 3 + amount / 200}
  high: {pass: amount,      check: fee + amount / 4,   hold: 0,               call: "min(amount, 9)"}
"""

_ROWS_AT_ONCE = 1_000_000
_TEAMS, _TICKETS = [f"t{number}" for number in range(50)], 20_000


def _parts(rows: int) -> Iterator[pl.DataFrame]:
    random = np.random.default_rng(0)
    for start in range(0, rows, _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE, rows - start)
        posteriors = random.dirichlet([2, 1, 0.5], size)
        labels = (random.random(size)[:, None] > posteriors.cumsum(axis=1)[:, :-1]).sum(axis=1)
        yield pl.DataFrame(
            {
                "id": pl.Series(np.arange(start, start + size)).cast(pl.String).str.zfill(9),
                "amount": random.lognormal(3.5, 1, size).round(2),
                "label": pl.Series(CLASSES).gather(labels),
                **{f"p_{name}": posteriors[:, index] for index, name in enumerate(CLASSES)},
            }
        )


def write_table(
    path: Path, rows: int, change: Callable[[pl.DataFrame], pl.DataFrame] | None = None, **style: Any
) -> Path:
    """A zero-padded id, an amount, a label and three full-precision probabilities."""
    with path.open("wb") as file:
        for number, part in enumerate(_parts(rows)):
            (change(part) if change else part).write_csv(file, include_header=number == 0, **style)
    return path


def write_served(path: Path, rows: int) -> Path:
    """JSON Lines as model servers write them: a list of labels with their scores, the highest first."""
    entries = pl.concat_list(pl.struct(label=pl.lit(name), score=f"p_{name}") for name in CLASSES)
    ranked = entries.list.eval(pl.element().sort_by(pl.element().struct.field("score"), descending=True))
    with path.open("wb") as file:
        for part in _parts(rows):
            part.select("id", output=pl.struct(top=ranked)).write_ndjson(file)
    return path


def write_teams(path: Path) -> Path:
    """For each ticket, the chance that it belongs to each of 50 teams."""
    chances = np.random.default_rng(0).dirichlet(np.full(len(_TEAMS), 0.2), _TICKETS)
    pl.DataFrame(chances, schema=_TEAMS).write_csv(path)
    return path


def teams_with_limits(count: int) -> str:
    """So many of the teams can take only 70% of an even share."""
    limits = dict.fromkeys(_TEAMS[:count], int(0.7 * _TICKETS / len(_TEAMS)))
    return f"classes: {_TEAMS}\ncosts: zero-one\nabstain: 0.97\nlimits: {limits}\n"


def as_short_rows(part: pl.DataFrame) -> pl.DataFrame:
    """An id, one score of four decimals, and a note."""
    note = pl.format("shop {}", pl.col("id").str.tail(3))
    return part.select(pl.col("id").cast(pl.Int64), p_fraud=pl.col("p_high").round(4), note=note)


def with_quoted_text(part: pl.DataFrame) -> pl.DataFrame:
    return part.with_columns(note=pl.format('Shop {}, the "{}" one', pl.col("id").str.tail(3), "label"))


def with_heavy_ties(part: pl.DataFrame) -> pl.DataFrame:
    """Scores in tenths, and three amounts."""
    low, high = ((pl.col(name) * 10).floor() for name in ("p_low", "p_high"))
    amount = 10 ** pl.col("amount").log10().round().clip(1, 3)
    return part.with_columns(amount=amount, p_low=low / 10, p_mid=(10 - low - high) / 10, p_high=high / 10)
