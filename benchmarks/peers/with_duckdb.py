"""The benchmark's job as a tuned DuckDB query, with no checks and no report."""

import sys

import duckdb

COLUMNS = dict.fromkeys(["id", "amount", "label", "p_low", "p_mid", "p_high"], "VARCHAR")
QUERY = """
WITH numbers AS (SELECT *, p_low::DOUBLE AS a, p_mid::DOUBLE AS b, p_high::DOUBLE AS c FROM scores),
     costs AS (SELECT *, 3 * b + 12 * c AS low, a + 5 * c AS mid, 4 * a + b AS high FROM numbers)
SELECT * EXCLUDE (a, b, c, low, mid, high),
       CASE least(low, mid, high) WHEN low THEN 'low' WHEN mid THEN 'mid' ELSE 'high' END AS decision,
       least(low, mid, high) AS expected_cost
FROM costs
"""
scores = duckdb.read_csv(sys.argv[1], columns=COLUMNS, header=True, auto_detect=False)
scores.query("scores", QUERY).write_csv(sys.argv[2])
