"""A guarantee holds for the scores that it was priced on, and for no others."""

from collections.abc import Sequence

from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.core.texts import fold
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.doubts.doubt import Doubt, Evidence
from bayescost_cli.inputs.output_columns import POSTERIOR_OF

DOUBT = Doubt(
    "guarantee",
    "A `confidence` was priced on other score columns, or with another model file; `sql` checks too. "
    "`--held-out` posteriors serve their model",
)

_MODEL = "model sha256:"


def of_model(sha256: str) -> list[str]:
    return [_MODEL + sha256[:16]]


def other_scores(costs: CostFile, scores: Sequence[str]) -> Evidence | None:
    """`scores` say where this run's come from, in the words of `priced_on`."""
    for each in costs.constraints.values():
        if each.confidence is not None and each.priced_on and not _are_alike(each.priced_on, scores):
            return Evidence(
                f"the guarantee {quoted(each.name)} was priced on {listed(each.priced_on, 3)}, and does not "
                f"hold for {listed(scores, 3)}",
                "use the scores that it was priced on, or run bayescost price again on these",
                each.place,
            )
    return None


def _are_alike(priced: Sequence[str], used: Sequence[str]) -> bool:
    """A model comes first, and a calibrator has the columns that it corrects after it."""
    for one, other in (priced, used), (used, priced):
        if one[0].startswith(_MODEL) and not other[0].startswith(_MODEL):
            return all(POSTERIOR_OF in fold(name) for name in other)
    ours, theirs = set(map(fold, priced)), set(map(fold, used))
    return ours <= theirs or theirs <= ours  # one of two columns implies the other
