"""The flags that several commands share. What rules each other out is checked here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.flags import File
from bayescost_cli.costs.file import CostFile, load_cost_file
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.source import STDIN
from bayescost_cli.tables.io.table import Files


@dataclass(frozen=True, kw_only=True)
class Job:
    """What every command has."""

    HEADING = "Output"

    output: str | None = flags.flag("FILE", "Write here, not to stdout.", short="-o", file=File.WRITTEN)


@dataclass(frozen=True, kw_only=True)
class TableJob(Job):
    """What every command that reads a table has."""

    inputs: Sequence[str] = flags.repeated(
        "INPUT", "Files or folders with the same columns, read as one; by default, or as -, stdin.", File.READ
    )
    job: str | None = flags.flag("FILE", "More flags, as YAML; those typed here win.", file=File.READ)
    reading: ReadOptions = flags.group(ReadOptions)

    @property
    def table(self) -> Files:
        return Files(self.inputs, self.reading)

    def files_read(self, reads_table: bool = True) -> list[str]:
        """No output may replace one of these by mistake."""
        paths = flags.files_read(self) + ([STDIN] if reads_table and not self.inputs else [])
        if paths.count(STDIN) > 1:
            raise UsageError("only one input can come from stdin", hint="name a file for the others")
        return paths


@dataclass(frozen=True)
class CostOptions:
    HEADING = "Costs"

    costs: str | None = flags.flag("FILE", "The cost file, in YAML. Required.", short="-c", file=File.READ)
    set: Mapping[str, str] = flags.pairs("PARAM=VALUE", "Override one of the cost file's params. Repeatable.")
    limit: Mapping[str, str] = flags.pairs("ACTION=N", "At most N rows, or N%, for an action. Repeatable.")

    @property
    def path(self) -> str:
        if self.costs is None:
            raise UsageError("--costs is missing", hint="pass -c FILE; bayescost init writes a starter")
        return self.costs

    def load(self) -> CostFile:
        return load_cost_file(self.path)

    def apply(self, file: CostFile | None = None) -> CostFile:
        """The overrides on a cost file, by default the one that is named."""
        return (file or self.load()).with_params(self.set).with_limits(self.limit)


@dataclass(frozen=True)
class TruthOptions:
    HEADING = "Outcomes"

    label: str | None = flags.flag("COLUMN", "The true class; empty where it is not known.")
    weight: str | None = flags.flag("COLUMN", "Row weights, for the report and for fitting.")
    decided: str | None = flags.flag("COLUMN", "The actions that were taken.")
    labels: str | None = flags.flag(
        "FILE", "A table that holds the --label column, joined by --id.", file=File.READ
    )
    id: str | None = flags.flag("COLUMN", "The id that joins --labels to the input.")
    label_default: str | None = flags.flag("CLASS", "The label of the rows that have none.")
    mature: str | None = flags.flag("FORMULA", "Where this is false, a row is too young to have a label.")
    propensity: str | None = flags.flag(
        "FORMULA", "Each row's chance of the action that it got: a column, or 1/3, say."
    )

    def __post_init__(self) -> None:
        if (self.labels is None) != (self.id is None):
            raise UsageError("--labels and --id go together", hint="as in --labels outcomes.csv --id id")
        about_labels = {"labels": self.labels, "label-default": self.label_default, "mature": self.mature}
        for name, value in about_labels.items():
            if value is not None and self.label is None:
                raise UsageError(f"--{name} needs --label", hint="name the column that holds the true class")


LOOKING_BACK = ("decided", "labels", "id", "label-default", "propensity")
"""The flags about rows that were decided earlier."""


class OnBad(StrEnum):
    STOP = "stop"
    SKIP = "skip"
    BLANK = "blank"


@dataclass(frozen=True)
class BadRowOptions:
    HEADING = "Bad rows"

    on_bad: OnBad = flags.choice(
        "stop|skip|blank", "Stop at a bad row, leave it out, or keep it undecided.", OnBad, OnBad.STOP
    )
    rejects: str | None = flags.flag(
        "FILE", "Write the bad rows here, each with its line and reason.", file=File.WRITTEN
    )
