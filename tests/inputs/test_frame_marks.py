"""A frame whose numbers are texts with decimal commas."""

import pandas as pd

from bayescost_cli import api


def test_the_api_takes_the_decimal_mark():
    frame = pd.DataFrame({"p": ["0,1"], "fee": ["2.500"]})
    decided = api.decide(frame, {"miss_cost": {"well": 1, "sick": "fee"}}, prob={"sick": "p"}, decimal=",")
    assert list(decided["decision"]) == ["sick"]
