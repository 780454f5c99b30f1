"""Prices a budget on a 1% sample of synthetic rows in Spark, and sees what all the rows then spend."""

import argparse
import os
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

SAMPLE, SPEND_PER_ROW, TOLERANCE = 0.01, 0.5, 0.03
COSTS = {
    "stays": {"none": 0, "mail": 0.6, "call": "4 + 0.01 * balance"},
    "leaves": {"none": "balance", "mail": "0.6 + 0.9 * balance", "call": "4 + 0.6 * balance"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    manual, recipe = (Path(__file__).parent.parent / "docs/recipes/spark.md").read_text(), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), recipe)

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings["spark.sql.execution.arrow.maxRecordsPerBatch"] = "100000"
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    table = spark.range(rows, numPartitions=4).select(
        f.exp(4 + f.randn(1) / 2).alias("balance"), f.pow(f.rand(2), 4).alias("p")
    )
    budget, scores = SPEND_PER_ROW * rows, {"leaves": "p"}
    spend = {"sum": {"mail": 0.6, "call": "4 + 0.01 * balance"}, "at_most": budget}
    costs = {"costs": COSTS, "constraints": {"spend": spend}}

    action = f.col("decision")
    cost = f.when(action == "mail", 0.6).when(action == "call", 4 + 0.01 * f.col("balance"))
    spent = recipe["with_priced_decisions"](table, costs, SAMPLE, prob=scores).agg(f.sum(cost)).first()[0]
    spark.stop()
    print(f"{rows:,} rows spend {spent / budget:.2%} of the budget.")
    if abs(spent / budget - 1) > TOLERANCE:
        sys.exit("that is too far from it")


if __name__ == "__main__":
    main()
