"""The benchmark's job as the usual pandas script, with no checks and no report."""

import sys

import numpy as np
import pandas as pd

table = pd.read_csv(sys.argv[1], dtype={"id": str})
costs = table[["p_low", "p_mid", "p_high"]].to_numpy() @ np.array([[0, 1, 4], [3, 0, 1], [12, 5, 0]])
table["decision"] = np.array(["low", "mid", "high"])[costs.argmin(axis=1)]
table["expected_cost"] = costs.min(axis=1)
table.to_csv(sys.argv[2], index=False)
