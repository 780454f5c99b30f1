"""What `price` is told."""

import math

from bayescost_cli.commands.decide.job import DecidingJob
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, quoted
from bayescost_cli.core.flags import Effect, File
from bayescost_cli.core.flags.forms import Form
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.buckets import group_flag
from bayescost_cli.inputs.options import BadRowOptions, CostOptions, TableJob, TruthOptions
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.tables.cells.numbers import NumberStyle

_SHARED = "inputs", "trust", "reading", "costs", "scores", "model", "truth", "group", "bad_rows"


class _Runs(Form):
    def read(self, word: str, flag: str) -> float:
        style = NumberStyle()
        runs = None if style.is_ambiguous(word) else style.read_one(word)
        if runs is None or not 0 < runs < math.inf:
            hint = "as in 30 for a month of nights, or 0.01 for a 1% sample of one run"
            raise UsageError(f"{flag} takes a number above 0, not {quoted(word)}", hint=hint)
        return runs


@frozen(kw_only=True)
class PricingJob(TableJob):
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    model: str | None = flags.flag(
        "FILE",
        "A model file from fit or calibrate; - is stdin.",
        file=File.READ,
        effect=Effect.RECORDED_APART,
    )
    runs: float = flags.flag(
        "N",
        "How many runs' worth of rows the input holds: 30 nights, or 0.01 for a sample.",
        _Runs(),
        default=1,
    )
    truth: TruthOptions = flags.group(TruthOptions)
    group: str | None = group_flag()
    quiet: bool = flags.switch(
        "No summary or progress on stderr, but for what was assumed.",
        short="-q",
        effect=Effect.NONE,
    )
    bad_rows: BadRowOptions = flags.group(BadRowOptions)

    @property
    def deciding(self) -> DecidingJob:
        """Give the job that reads the same rows."""
        return DecidingJob(**{name: getattr(self, name) for name in _SHARED})

    @staticmethod
    def of(job: DecidingJob, runs: float) -> "PricingJob":
        return PricingJob(runs=runs, **{name: getattr(job, name) for name in _SHARED})
