"""Saying that a model was given its own training rows. `Sample.flattered` withholds the figures."""

from collections.abc import Iterator

from bayescost_cli.core.errors import quoted
from bayescost_cli.report.sample import challengers_of, flattery
from bayescost_cli.report.tally import Over, sums_over
from bayescost_cli.report.topic import Report, Topic


def _warnings(report: Report) -> Iterator[str]:
    for name in (None, *challengers_of(report.whole.sums)):
        if flattery(report.whole.sums, name):
            yield (
                f"{'the model' if name is None else quoted(name)} was fitted on some of these very rows, so "
                "they cannot judge it; use other rows or the file that fit --held-out writes, or pass "
                "--trust training to see the figures anyway"
            )


TOPIC = Topic(sums=sums_over(Over.RARE_ROWS, "training"), warnings=_warnings)
