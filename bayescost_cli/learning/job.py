"""What `fit` and `calibrate` are both told."""

from dataclasses import dataclass

from bayescost_cli import flags
from bayescost_cli.errors import UsageError
from bayescost_cli.job.options import BadRowOptions, OnBad, TableJob, TruthOptions
from bayescost_cli.job.output_columns import ColumnOptions

NOT_FOR_HELD_OUT = ("add", "precision")


@dataclass(frozen=True, kw_only=True)
class LearningJob(TableJob):
    truth: TruthOptions = flags.group(TruthOptions)
    held_out: str | None = flags.flag(
        "FILE",
        "Write the input here with out-of-fold posteriors, for an honest report.",
        file=flags.File.WRITTEN,
    )
    columns: ColumnOptions = flags.group(ColumnOptions)  # of `held_out`
    quiet: bool = flags.switch("No summary or progress on stderr.", short="-q")
    bad_rows: BadRowOptions = flags.group(BadRowOptions)

    def __post_init__(self) -> None:
        # A job file that also serves decide has these for decide's output.
        if (self.columns.keep or self.columns.prefix) and not self.held_out and self.job is None:
            raise UsageError("--keep and --prefix are about the columns of --held-out, which is not given")

    @property
    def on_bad(self) -> OnBad:
        return self.bad_rows.on_bad
