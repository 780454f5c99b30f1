"""A model server's JSON Lines as a tuned polars script, with no checks and no report.

It decodes only the scores and passes each line through as text, which is twice as fast as `scan_ndjson`.
"""

import sys

import polars as pl

ENTRY = pl.Struct({"label": pl.String, "score": pl.Float64})
RECORD = pl.Struct({"output": pl.Struct({"top": pl.List(ENTRY)})})

line, least = pl.col("line"), pl.col("least")
low, mid, high = pl.col("low"), pl.col("mid"), pl.col("high")
entries = [pl.col("top").list.get(rank).struct for rank in range(3)]
scores = {
    name: pl.coalesce(pl.when(entry.field("label") == name).then(entry.field("score")) for entry in entries)
    for name in ("low", "mid", "high")
}
decision = (
    pl.when(low == least).then(pl.lit("low")).when(mid == least).then(pl.lit("mid")).otherwise(pl.lit("high"))
)
added = [pl.lit(',"decision":"'), decision, pl.lit('","expected_cost":'), least, pl.lit("}")]
(
    pl.scan_lines(sys.argv[1], name="line")
    .with_columns(top=line.str.json_decode(RECORD).struct.field("output").struct.field("top"))
    .with_columns(**scores)
    .with_columns(low=3 * mid + 12 * high, mid=low + 5 * high, high=4 * low + mid)
    .with_columns(least=pl.min_horizontal(low, mid, high))
    .select(pl.concat_str(line.str.strip_suffix("}"), *added))
    .sink_csv(sys.argv[2], include_header=False, quote_style="never")
)
