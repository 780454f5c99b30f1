from datetime import datetime

import pandas as pd
import pytest
from in_process import run
from pyspark.ml.linalg import Vectors

from bayescost_cli import api

from docs.pages import blocks
from support import ROOT


@pytest.fixture
def recipe():
    functions = {}
    exec("\n".join(blocks(ROOT / "docs/recipes/spark.md", "python")), functions)
    return functions


@pytest.fixture
def with_decisions(recipe):
    return recipe["with_decisions"]


@pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")
def test_the_manuals_recipe_decides_as_one_process_does(spark, with_decisions):
    tumours = pd.read_csv(ROOT / "sample_data/breast_cancer_features.csv")
    costs, model = api.load_costs(ROOT / "configs/breast_cancer.yaml"), api.fit(tumours, "diagnosis")
    tumours.loc[3, "radius"], tumours.loc[4, "area"] = None, float("inf")

    table = spark.createDataFrame(tumours).repartition(2)
    found = with_decisions(table, costs, model).toPandas().sort_values("patient", ignore_index=True)
    expected = api.decide(tumours, costs, model=model, on_bad="blank")
    assert expected["decision"].isna().sum() == 1
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_long_ids_beside_a_null_and_vectors_pass_through(spark, with_decisions):
    rows = [
        (2**62 + 1, Vectors.sparse(3, {1: 2.0}), Vectors.dense(0.75, 0.25)),
        (2**62 + 2, Vectors.dense(1, 2, 3), Vectors.dense(0.75, 0.25)),
        (None, Vectors.dense(1, 2, 3), None),
    ]
    table = spark.createDataFrame(rows, ["id", "features", "probability"]).coalesce(1)
    costs = api.load_costs(
        {"classes": ["a", "b"], "costs": "zero-one", "allow": {"a": f'id != "{2**62 + 2}"'}}
    )
    found = with_decisions(table, costs, prob_vector="probability").collect()
    added = [("a", 0.25), ("b", 0.75), (None, None)]
    assert list(map(tuple, found)) == [row + more for row, more in zip(rows, added, strict=True)]


def test_spark_reads_its_own_types_back_from_our_parquet(spark, work):
    rows = [(ward, datetime(2026, 3, 1, 12), Vectors.dense(0.25, 0.75)) for ward in ("a/b", None)]
    table = spark.createDataFrame(rows, ["ward", "seen", "probability"]).coalesce(1)
    table.write.partitionBy("ward").parquet(str(work.folder / "in"))
    run(work, "decide in --prob-vector probability -q -o out.parquet")
    back = spark.read.parquet(str(work.folder / "out.parquet")).select(table.columns)
    assert back.dtypes == table.dtypes
    assert set(map(tuple, back.collect())) == set(rows)


def test_prices_from_a_sample_keep_a_budget_over_all_partitions(spark, recipe):
    table = spark.createDataFrame(pd.read_csv(ROOT / "sample_data/loans.csv")).repartition(2)
    options = {"prob": {"bad": "p_bad"}, "params": {"budget": 8_000_000}}
    found = recipe["with_priced_decisions"](table, ROOT / "configs/loan_book.yaml", 0.5, **options).toPandas()
    assert found["amount"][found["decision"] == "approve"].sum() == pytest.approx(8_000_000, rel=0.15)
