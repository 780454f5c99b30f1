"""The benchmark's job from features, with polars and one default XGBoost model, and no checks or report.

Usage: with_xgboost.py TABLE MODEL [OUTPUT]. Without an output, it fits the model on the table.
"""

import sys

import numpy as np
import polars as pl

sys.modules["sklearn"] = sys.modules["pandas"] = None  # or XGBoost would spend a second on loading them
import xgboost  # noqa: E402

CLASSES = pl.Series(["low", "mid", "high"])
COSTS = np.array([[0, 1, 4], [3, 0, 1], [12, 5, 0]], np.float32)

path, model, *output = sys.argv[1:]
table = pl.read_csv(path, infer_schema=False)
features = table.select(pl.col("amount", "p_low", "p_mid", "p_high").cast(pl.Float32)).to_numpy(order="c")
if output:
    costs = xgboost.Booster(model_file=model).inplace_predict(features) @ COSTS
    decisions = CLASSES.gather(costs.argmin(axis=1))
    table.with_columns(decision=decisions, expected_cost=pl.Series(costs.min(axis=1))).write_csv(output[0])
else:
    labels = table["label"].cast(pl.Enum(CLASSES)).to_physical().to_numpy()
    settings = {"objective": "multi:softprob", "num_class": len(CLASSES)}
    xgboost.train(settings, xgboost.DMatrix(features, labels), 100).save_model(model)  # as XGBClassifier()
