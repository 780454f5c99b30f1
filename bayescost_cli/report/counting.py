"""From a block of decided rows to its tally. In the topics, `w` is a row's weight, and 1 without weights."""

from collections.abc import Mapping

import numpy as np

from bayescost_cli.inputs.cases import Decisions, written
from bayescost_cli.report.block import DecidedRows, Inputs
from bayescost_cli.report.contents import SUMS, TOPICS
from bayescost_cli.report.tally import Keyed, Tally


def count(
    decisions: Decisions,
    uncounted: Mapping[str, int],
    with_bins: bool,
    with_priors: bool = True,
    inputs: Inputs | None = None,
) -> Tally:
    """`uncounted` says how many rows of the block are not among the decisions, by the reason."""
    cases, rows = written(decisions).cases, DecidedRows.of(decisions, with_bins, with_priors, inputs)
    overall = {name: np.array(float(number)) for name, number in uncounted.items()}
    tally = Tally(Keyed.of(cases.group_names, {}), overall, rules=SUMS)
    for topic in TOPICS:
        topic.count(tally, rows)
    if cases.hidden is not None:
        tally.by_group["hidden_rows"] = rows.add.unweighted().total(cases.hidden.astype(np.float64))
    if labelled := rows.labelled():
        for topic in TOPICS:
            topic.count_labelled(tally, labelled)
    return tally
