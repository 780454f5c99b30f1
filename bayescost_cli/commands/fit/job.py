"""What `fit` and `calibrate` are told."""

from collections.abc import Sequence

from bayescost_cli.commands.fit.feature_choice import FeatureOptions
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.options import BadRowOptions, OnBad, TableJob, TruthOptions
from bayescost_cli.inputs.output_columns import ColumnOptions
from bayescost_cli.models.fitting.options import FitOptions


@frozen(kw_only=True)
class LearningJob(TableJob):
    truth: TruthOptions = flags.group(TruthOptions)
    group: str | None = flags.flag("COLUMN", "Hold out the rows of each value, such as a customer, together.")
    held_out: str | None = flags.flag(
        "FILE", "Write the input here, scored by fits that did not see the row.", file=flags.File.WRITTEN
    )
    columns: ColumnOptions = flags.group(ColumnOptions)  # of `held_out`
    quiet: bool = flags.switch("No summary or progress on stderr.", short="-q", effect=flags.Effect.NONE)
    bad_rows: BadRowOptions = flags.group(BadRowOptions)

    def __post_init__(self) -> None:
        if self.truth.label is None:
            raise UsageError("learning needs --label", hint="name the column that holds the true outcome")
        if self.truth.propensity is not None and self.taken is None:
            hint = "name the column of the actions taken with --decided, or for fit with --treatment"
            raise UsageError("--propensity is the chance of an action, but none is named", hint=hint)
        # A job file that also serves decide has these for decide's output.
        if (self.columns.keep or self.columns.prefix) and not self.held_out and self.job is None:
            raise UsageError("--keep and --prefix are about the columns of --held-out, which is not given")

    @property
    def taken(self) -> str | None:
        """The column of the actions."""
        return self.truth.decided

    @property
    def actions_change_outcome(self) -> bool:
        """Otherwise they can only hide it."""
        return False

    @property
    def on_bad(self) -> OnBad:
        return self.bad_rows.on_bad

    @property
    def may_be_immature(self) -> bool:
        """Whether nothing keeps the default label from a row whose outcome is still to come."""
        return self.truth.label_default is not None and self.truth.mature is None


@frozen(kw_only=True)
class FitJob(LearningJob):
    time: str | None = flags.flag("COLUMN", "Times or years: judge each period by a model of earlier ones.")
    treatment: str | None = flags.flag("COLUMN", "The actions taken: learn how each changes the outcome.")
    features: FeatureOptions = flags.group(FeatureOptions)
    fitting: FitOptions = flags.group(FitOptions)
    observed: Sequence[str] = flags.listed("A,B", "The --decided actions after which a label is the truth.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.treatment is not None and self.truth.decided not in (None, self.treatment):
            raise UsageError("--treatment and --decided name different columns", hint="drop --decided")
        if self.observed and self.treatment is not None:
            hint = "keep --observed if the actions hide the outcome, and --treatment if they change it"
            raise UsageError("--observed and --treatment do not go together", hint=hint)
        if self.observed and self.truth.decided is None:
            raise UsageError("--observed needs --decided", hint="name the column of the actions taken")

    @property
    def taken(self) -> str | None:
        return self.treatment or self.truth.decided

    @property
    def actions_change_outcome(self) -> bool:
        return self.treatment is not None
