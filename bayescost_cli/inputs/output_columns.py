"""The columns of a written table: those of the input that are kept, and the names of those added."""

from collections.abc import Sequence
from enum import StrEnum

import pyarrow as pa

from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, Place, UsageError, listed
from bayescost_cli.core.flags.forms import Choice
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import fold
from bayescost_cli.tables.batch import Layout
from bayescost_cli.tables.cells.significant import MOST_DIGITS
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.writer import DEFAULT_DIGITS, Shape

DECISION = "decision"
EXPECTED_COST = "expected_cost"
RUNNER_UP = "runner_up"
MARGIN = "margin"
MOST_PROBABLE = "most_probable"
REALIZED_COST = "realized_cost"
PROPENSITY = "propensity"
WHY = "why"
REASONS = ("reason_1", "reason_2", "reason_3")
COST_OF = "expected_cost_"  # before an action
POSTERIOR_OF = "posterior_"  # before a class, and then an action where they differ by action


class Extra(StrEnum):
    MARGIN = "margin"
    COSTS = "costs"
    POSTERIORS = "posteriors"
    MOST_PROBABLE = "most-probable"
    REALIZED = "realized"
    REASONS = "reasons"
    WHY = "why"


@frozen
class ColumnOptions:
    keep: Sequence[str] = flags.listed(
        "A,B", "Keep only these input columns.", effect=flags.Effect.NONE, not_for=["report", "sql"]
    )
    add: Sequence[Extra] = flags.listed(
        "A,B",
        "More columns: " + ", ".join(Extra) + ".",
        Choice(Extra),
        effect=flags.Effect.NONE,
        only_for=["decide"],
    )
    prefix: str = flags.flag(
        "TEXT",
        "Goes before the name of every added column.",
        default="",
        effect=flags.Effect.NONE,
        not_for=["report"],
    )
    precision: int = flags.whole(
        "Significant digits in text output.", DEFAULT_DIGITS, effect=flags.Effect.NONE, only_for=["decide"]
    )

    def __post_init__(self) -> None:
        if not 1 <= self.precision <= MOST_DIGITS:
            raise UsageError(f"--precision must be from 1 to {MOST_DIGITS} significant digits")


def output_shape(layouts: Sequence[Layout], added: pa.Schema, options: ColumnOptions) -> Shape:
    """Refuses an added column whose name the input already uses."""
    columns, kept = layouts[0].columns, kept_columns(Header(layouts[0].columns), options)
    added = pa.schema([field.with_name(options.prefix + field.name) for field in added])
    header = Header(columns if kept is None else [columns[column] for column in kept])
    if clashes := [header.columns[found[0]] for name in added.names if (found := header.positions(name))]:
        hint = "pass --prefix new_ to rename the added columns, or choose the input's with --keep"
        raise BayescostError(f"the input already has {listed(clashes, 5)}", Place(layouts[0].file), hint)
    return Shape(layouts, added, kept, options.precision)


def kept_columns(header: Header, options: ColumnOptions) -> list[int] | None:
    if not options.keep:
        return None
    return list(dict.fromkeys(header.find(name, "--keep") for name in options.keep))


def earlier_prefixes(columns: Sequence[str]) -> list[str]:
    """Those under which a table may hold the columns of an earlier `decide`. The empty one is first."""
    names = [fold(column) for column in columns]
    prefixes = (name.removesuffix(EXPECTED_COST) for name in names if name.endswith(EXPECTED_COST))
    return list(dict.fromkeys(["", *(prefix for prefix in prefixes if prefix + DECISION in names)]))


def earlier_decisions(header: Header) -> list[int]:
    """The columns that look like the decisions of an earlier run."""
    return [at for prefix in earlier_prefixes(header.columns) for at in header.positions(prefix + DECISION)]
