"""The benchmark's job as a tuned pandas script, with no checks and no report.

Arrow reads and writes the CSV for it, which is several times faster than pandas' own way.
"""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

COLUMNS = ["id", "amount", "label", "p_low", "p_mid", "p_high"]
COSTS = np.array([[0, 1, 4], [3, 0, 1], [12, 5, 0]], float)

as_text = csv.ConvertOptions(column_types=dict.fromkeys(COLUMNS, pa.string()))
table = csv.read_csv(sys.argv[1], convert_options=as_text).to_pandas(types_mapper=pd.ArrowDtype)
costs = table[COLUMNS[3:]].astype("float64[pyarrow]").to_numpy(float) @ COSTS
table["decision"] = pd.Categorical.from_codes(costs.argmin(axis=1), ["low", "mid", "high"])
table["expected_cost"] = costs.min(axis=1)
result = pa.Table.from_pandas(table, preserve_index=False)
csv.write_csv(result, sys.argv[2], csv.WriteOptions(quoting_style="none"))
