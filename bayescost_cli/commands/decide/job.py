"""What `decide` and `report` are told, and the same with its files loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, quoted
from bayescost_cli.core.flags import Effect, File
from bayescost_cli.core.flags.forms import Keys, Line, Share
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.buckets import group_flag
from bayescost_cli.inputs.doubts import training
from bayescost_cli.inputs.options import BadRowOptions, CostOptions, TableJob, TruthOptions
from bayescost_cli.inputs.output_columns import ColumnOptions, Extra
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.report.options import DeliveryOptions, UsersNames
from bayescost_cli.tables.io.options import ColumnDefaults

if TYPE_CHECKING:  # most runs should not wait for these
    from bayescost_cli.models.features import Feature
    from bayescost_cli.models.sketch import Sketch
    from bayescost_cli.report.merging.stored import StoredReport
    from bayescost_cli.report.topics.drift.reference import Reference


@frozen
class AnalysisOptions:
    by: Sequence[str] = flags.flag(
        "KEY",
        "Report on each value of a column, or each period: COLUMN:hour, :day, :week or :month. Repeatable.",
        Keys(),
        default=(),
    )
    compare: str | None = flags.flag(
        "COLUMN", "Decisions made some other way, such as today's, to compare with."
    )
    versus: Sequence[str] = flags.repeated(
        "SCORES", "Another model's scores, to compare with: a column, CLASS=COLUMN or a pattern. Repeatable."
    )
    versus_model: Sequence[str] = flags.repeated(
        "FILE", "Another model's file, to compare with. Repeatable.", file=File.READ
    )
    sweep: Mapping[str, Sequence[str]] = flags.pairs(
        "PARAM=A,B,C",
        "What other values of a param would change; a range is FROM:TO:STEP. Repeatable.",
        Line(),
    )
    reference: str | None = flags.flag(
        "FILE", "An earlier JSON report, to measure drift against.", file=File.READ, effect=Effect.NONE
    )
    weight_by_evidence: bool = flags.switch(
        "Each row is one possible test result: weigh it by its chance, to get the Bayes risk."
    )


@frozen
class ExploreOptions:
    explore: float | None = flags.flag(
        "SHARE",
        "Give this share of rows a random allowed action, and log each row's chance of its action.",
        Share(),
        only_for=["decide"],
    )
    seed: int | None = flags.whole(
        "For --explore; by default a fresh one, which the report records.", only_for=["decide"]
    )

    def __post_init__(self) -> None:
        if self.seed is not None and self.seed < 0:
            raise UsageError("--seed must be 0 or more")


@frozen(kw_only=True)
class DecidingJob(TableJob):
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    model: str | None = flags.flag(
        "FILE",
        "A model file from fit or calibrate; - is stdin.",
        file=File.READ,
        effect=Effect.RECORDED_APART,
    )
    truth: TruthOptions = flags.group(TruthOptions)
    group: str | None = group_flag()
    analysis: AnalysisOptions = flags.group(AnalysisOptions)
    exploring: ExploreOptions = flags.group(ExploreOptions)
    columns: ColumnOptions = flags.group(ColumnOptions)
    output_format: str | None = flags.flag(
        "FORMAT",
        "csv, tsv, jsonl, parquet or xlsx; by default -o's suffix, or csv.",
        effect=Effect.NONE,
        only_for=["decide"],
    )
    report: str | None = flags.flag(
        "FILE",
        "Write the full report here (.txt, .json, .csv, .md or .html), and no summary.",
        file=File.WRITTEN,
        only_for=["decide"],
    )
    state: str | None = flags.flag(
        "FILE",
        "Keep hard bounds over all the runs that share this file; with --id, decide each row only once.",
        file=File.WRITTEN,
        only_for=["decide"],
    )
    delivery: DeliveryOptions = flags.group(DeliveryOptions)
    quiet: bool = flags.switch(
        "No summary or progress on stderr; warnings still show.",
        short="-q",
        effect=Effect.NONE,
        only_for=["decide"],
    )
    bad_rows: BadRowOptions = flags.group(BadRowOptions)

    def __post_init__(self) -> None:
        if self.analysis.sweep and self.truth.decided is not None:
            raise UsageError("--sweep asks what the rule would decide, and --decided turns the rule off")
        if Extra.REALIZED in self.columns.add and self.truth.label is None:
            raise UsageError("--add realized needs --label")
        if self.truth.propensity is not None and (self.truth.decided is None or self.truth.label is None):
            hint = "name the actions that were taken, and their outcomes"
            raise UsageError("--propensity needs --decided and --label", hint=hint)
        # A job file that also serves fit may hold a seed for that.
        if self.exploring.seed is not None and self.exploring.explore is None and self.job is None:
            raise UsageError("--seed is for --explore, which is not given")
        if twice := set(self.analysis.versus) & set(self.analysis.versus_model):
            raise UsageError(f"--versus and --versus-model both name {quoted(min(twice))}")

    def load(
        self,
        costs: CostFile | None = None,
        model: StoredModel | None = None,
        challengers: Mapping[str, StoredModel] | None = None,
        reference: "StoredReport | None" = None,
    ) -> "LoadedJob":
        """A caller that holds the cost file, a model or the reference already passes it."""
        costs = self.costs.apply(costs)
        if model is None and self.model is not None:
            model = StoredModel.load(self.model)
        if challengers is None:
            challengers = {path: StoredModel.load(path) for path in self.analysis.versus_model}
        earlier = None
        if reference or self.analysis.reference is not None:
            from bayescost_cli.report.merging.stored import load_report
            from bayescost_cli.report.topics.drift.reference import Reference

            reference = reference or load_report(str(self.analysis.reference))
            earlier = Reference(reference, costs.classes, costs.actions)
        # The job's own model comes last, and so wins where both read a column.
        features = [f for each in (*challengers.values(), model) if each for f in each.features]
        defaults = {feature.name: ColumnDefaults(feature.missing, feature.dates) for feature in features}
        options = replace(self, reading=replace(self.reading, column_defaults=defaults))
        return LoadedJob(options, costs, model, challengers, earlier)


@frozen
class LoadedJob:
    options: DecidingJob
    costs: CostFile
    model: StoredModel | None
    challenger_models: Mapping[str, StoredModel]
    reference: "Reference | None" = None
    made_columns: Sequence[str] = ()  # those of the table that are not the caller's, such as an estimator's

    def __post_init__(self) -> None:
        options = self.options
        for extra in (Extra.POSTERIORS, Extra.MOST_PROBABLE, Extra.REASONS):
            if self.costs.is_number and extra in options.columns.add:
                raise UsageError(f"--add {extra} is for classes, but {self.costs.source} has truth: number")
        if options.analysis.weight_by_evidence:
            if self.model or not options.scores.kind.is_likelihood:
                raise UsageError("--weight-by-evidence needs --scores likelihood or log-likelihood")
            if options.truth.weight is not None or self.costs.priors.estimate:
                raise UsageError("--weight-by-evidence goes with neither --weight nor estimated priors")

    @property
    def names(self) -> UsersNames:
        return UsersNames(
            classes=self.costs.classes,
            actions=self.costs.actions,
            params=list(self.costs.params),
            constraints=list(self.costs.constraints),
            challengers=[*self.options.analysis.versus, *self.challenger_models],
            features=[feature.name for feature in self.features],
        )

    @property
    def sketches(self) -> dict[str | None, tuple[tuple["Feature", ...], "Sketch"]]:
        """By challenger, the features and training rows of each model that is to be checked for those."""
        if training.DOUBT.name in self.options.trust:
            return {}
        stored = [(None, self.model), *self.challenger_models.items()]
        models: dict[str | None, Any] = {name: each.model for name, each in stored if each}
        sketched = {name: each for name, each in models.items() if getattr(each, "sketch", None)}
        return {name: (each.features, each.sketch) for name, each in sketched.items()}

    @property
    def features(self) -> tuple["Feature", ...]:
        """Of its own model, if that reads any."""
        return self.model.features if self.model else ()
