"""The flags that several commands share. What rules each other out is checked here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import Any

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.flags import Effect, File
from bayescost_cli.core.flags.forms import Choice, FileOrInline
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile, load_cost_file
from bayescost_cli.inputs.doubts import quotes
from bayescost_cli.inputs.doubts.doubt import DoubtName
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.source import STDIN
from bayescost_cli.tables.io.table import Files


def trust_flag() -> Any:
    help = "Go on despite this doubt about the input, as its refusal names it. Repeatable."
    return flags.listed("DOUBT", help, Choice(DoubtName), effect=Effect.NONE, adds_up=True, not_for=["init"])


def job_flag() -> Any:
    help = "More flags, as YAML; those typed here win."
    return flags.flag("FILE", help, file=File.READ, effect=Effect.NONE)


@frozen(kw_only=True)
class Job:
    """What every command has."""

    output: str | None = flags.flag("FILE", "Write here, not to stdout.", short="-o", file=File.WRITTEN)


@frozen(kw_only=True)
class TableJob(Job):
    """What every command that reads a table has."""

    inputs: Sequence[str] = flags.repeated(
        "INPUT",
        "Files or folders with the same columns, read as one; by default, or as -, stdin.",
        file=File.READ,
    )
    job: str | None = job_flag()
    trust: Sequence[str] = trust_flag()
    reading: ReadOptions = flags.group(ReadOptions)

    @property
    def table(self) -> Files:
        doubting = partial(quotes.at_swallowed_rows, self.trust)
        return Files(self.inputs, replace(self.reading, at_swallowed_rows=doubting))

    def files_read(self, reads_table: bool = True) -> list[str]:
        """No output may replace one of these by mistake."""
        paths = flags.files_read(self) + ([STDIN] if reads_table and not self.inputs else [])
        if paths.count(STDIN) > 1:
            raise UsageError("only one input can come from stdin", hint="name a file for the others")
        return paths


@frozen
class CostOptions:
    costs: str | None = flags.flag(
        "FILE",
        "The cost file, its text in {braces}, or a matrix in a table. Required.",
        FileOrInline(),
        short="-c",
        file=File.READ,
        effect=Effect.NONE,
    )
    set: Mapping[str, str] = flags.pairs(
        "PARAM=VALUE", "Override one of the cost file's params. Repeatable.", effect=Effect.RECORDED_APART
    )
    limit: Mapping[str, str] = flags.pairs(
        "ACTION=N",
        "At most N rows, or N%, for an action. Repeatable.",
        effect=Effect.RECORDED_APART,
        not_for=["calibrate", "explain"],
    )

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


@frozen
class TruthOptions:
    label: str | None = flags.flag("COLUMN", "The true outcome; empty where it is not known.")
    weight: str | None = flags.flag("COLUMN", "Row weights, for the report and for fitting.")
    decided: str | None = flags.flag("COLUMN", "The actions that were taken.", not_for=["decide"])
    labels: Sequence[str] = flags.repeated(
        "FILE",
        "A table that holds the --label column, joined by --id. Repeatable.",
        file=File.READ,
        effect=Effect.RECORDED_APART,
        not_for=["decide"],
    )
    id: str | None = flags.flag("COLUMN", "Each row's id, by which --labels is joined and --state knows it.")
    label_default: str | None = flags.flag(
        "CLASS", "The label of the rows that have none.", not_for=["decide"]
    )
    mature: str | None = flags.flag("FORMULA", "Where this is false, a row is too young to have a label.")
    propensity: str | None = flags.flag(
        "FORMULA",
        "Each row's chance of the action that it got: a column, or 1/3, say.",
        not_for=["decide", "price"],
    )

    def __post_init__(self) -> None:
        if self.labels and self.id is None:
            raise UsageError("--labels needs --id", hint="as in --labels outcomes.csv --id id")
        given = {"labels": self.labels or None, "label-default": self.label_default, "mature": self.mature}
        for name, value in given.items():
            if value is not None and self.label is None:
                raise UsageError(f"--{name} needs --label", hint="name the column that holds the true class")


class OnBad(StrEnum):
    STOP = "stop"
    SKIP = "skip"
    BLANK = "blank"


@frozen
class BadRowOptions:
    on_bad: OnBad = flags.choice(
        "stop|skip|blank", "Stop at a bad row, leave it out, or keep it undecided.", OnBad, OnBad.STOP
    )
    rejects: str | None = flags.flag(
        "FILE", "Write the bad rows here, each with its line and reason.", file=File.WRITTEN
    )
    fallback: str | None = flags.flag(
        "ACTION", "Give a bad row this action, and no expected cost.", only_for=["decide"]
    )

    def __post_init__(self) -> None:
        if self.fallback is not None and self.on_bad is OnBad.SKIP:
            raise UsageError("--fallback gives a bad row an action, and --on-bad skip leaves it out")

    @property
    def handling(self) -> OnBad:
        return self.on_bad if self.fallback is None else OnBad.BLANK
