"""The benchmark's job as a DuckDB query, with no checks and no report."""

import sys

import duckdb

QUERY = """
SELECT * EXCLUDE (low, mid, high),
       CASE least(low, mid, high) WHEN low THEN 'low' WHEN mid THEN 'mid' ELSE 'high' END AS decision,
       least(low, mid, high) AS expected_cost
FROM (SELECT *,
             3 * p_mid::DOUBLE + 12 * p_high::DOUBLE AS low,
             p_low::DOUBLE + 5 * p_high::DOUBLE AS mid,
             4 * p_low::DOUBLE + p_mid::DOUBLE AS high
      FROM scores)
"""
duckdb.read_csv(sys.argv[1], all_varchar=True).query("scores", QUERY).write_csv(sys.argv[2])
