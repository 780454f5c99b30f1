"""One score and two classes as a tuned polars script, with no checks and no report."""

import sys

import polars as pl

score, ok, fraud = pl.col("score"), pl.col("ok"), pl.col("fraud")
(
    pl.scan_csv(sys.argv[1], infer_schema=False)
    .with_columns(score=pl.col("p_fraud").cast(pl.Float64))
    .with_columns(ok=9 * score, fraud=1 - score)
    .with_columns(
        decision=pl.when(ok <= fraud + 1e-12).then(pl.lit("ok")).otherwise(pl.lit("fraud")),
        expected_cost=pl.min_horizontal(ok, fraud),
    )
    .drop("score", "ok", "fraud")
    .sink_csv(sys.argv[2])
)
