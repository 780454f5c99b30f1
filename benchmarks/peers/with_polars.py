"""The benchmark's job as a tuned polars script, with no checks and no report."""

import sys

import polars as pl

low, mid, high = (pl.col(name).cast(pl.Float64) for name in ("p_low", "p_mid", "p_high"))
costs = {"low": 3 * mid + 12 * high, "mid": low + 5 * high, "high": 4 * low + mid}
least = pl.min_horizontal(*costs.values())
decision = (
    pl.when(costs["low"] == least)
    .then(pl.lit("low"))
    .when(costs["mid"] == least)
    .then(pl.lit("mid"))
    .otherwise(pl.lit("high"))
)
table = pl.scan_csv(sys.argv[1], infer_schema=False)
table.with_columns(decision=decision, expected_cost=least).sink_csv(sys.argv[2])
