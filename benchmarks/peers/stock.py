"""Stocking by samples, as somebody who knows NumPy well would write it: INPUT OUTPUT."""

import sys

import numpy as np
import pyarrow as pa
from pyarrow import csv

ACTIONS = np.arange(101.0)
ROWS_AT_ONCE = 2000  # so that the temporaries stay in the cache

table = csv.read_csv(sys.argv[1])
samples = np.array([table[name] for name in table.column_names if name.startswith("run_")], float)
risk = np.empty((len(ACTIONS), len(table)))
for start in range(0, len(table), ROWS_AT_ONCE):
    part = np.ascontiguousarray(samples[:, start : start + ROWS_AT_ONCE])
    for at, action in enumerate(ACTIONS):
        short = part - action
        risk[at, start : start + ROWS_AT_ONCE] = np.maximum(4 * short, -short).mean(axis=0)
table = table.append_column("decision", pa.array(ACTIONS[risk.argmin(axis=0)]))
csv.write_csv(table.append_column("expected_cost", pa.array(risk.min(axis=0))), sys.argv[2])
