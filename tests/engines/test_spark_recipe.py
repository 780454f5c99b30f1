import pandas as pd
import pytest

from bayescost_cli import api

from docs.pages import blocks
from support import ROOT


@pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")
def test_the_manuals_recipe_decides_as_one_process_does(spark):
    recipe = {}
    exec(*blocks(ROOT / "docs/scale.md", "python"), recipe)
    tumours = pd.read_csv(ROOT / "sample_data/breast_cancer_features.csv")
    costs, model = api.load_costs(ROOT / "configs/breast_cancer.yaml"), api.fit(tumours, "diagnosis")
    tumours.loc[3, "radius"], tumours.loc[4, "area"] = None, float("inf")

    table = spark.createDataFrame(tumours).repartition(2)
    found = recipe["with_decisions"](table, costs, model).toPandas().sort_values("patient", ignore_index=True)
    expected = api.decide(tumours, costs, model=model, on_bad="blank")
    assert expected["decision"].isna().sum() == 1
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
