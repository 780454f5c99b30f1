"""The benchmark's job as a tuned polars script, with no checks and no report.

It streams, passes the input's cells through as text, and works out each number only once.
"""

import sys

import polars as pl

low, mid, high = pl.col("low"), pl.col("mid"), pl.col("high")
least = pl.col("least")
decision = (
    pl.when(low == least).then(pl.lit("low")).when(mid == least).then(pl.lit("mid")).otherwise(pl.lit("high"))
)
(
    pl.scan_csv(sys.argv[1], infer_schema=False)
    .with_columns(**{name: pl.col(f"p_{name}").cast(pl.Float64) for name in ("low", "mid", "high")})
    .with_columns(low=3 * mid + 12 * high, mid=low + 5 * high, high=4 * low + mid)
    .with_columns(least=pl.min_horizontal(low, mid, high))
    .with_columns(decision=decision, expected_cost=least)
    .drop("low", "mid", "high", "least")
    .sink_csv(sys.argv[2])
)
