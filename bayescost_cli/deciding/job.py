"""What `decide` and `report` are told, and the same with its files loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayescost_cli import flags
from bayescost_cli.costs.file import CostFile
from bayescost_cli.errors import UsageError
from bayescost_cli.flags import File
from bayescost_cli.flags.forms import Keys, Line
from bayescost_cli.job.options import BadRowOptions, CostOptions, TableJob, TruthOptions
from bayescost_cli.job.output_columns import ColumnOptions, Extra
from bayescost_cli.job.report_options import DeliveryOptions
from bayescost_cli.job.score_options import ScoreOptions
from bayescost_cli.reading.stored_model import StoredModel


@dataclass(frozen=True)
class AnalysisOptions:
    HEADING = "More in the report"

    by: Sequence[str] = flags.flag(
        "KEY",
        "Report on each value of a column, or each ts:hour, :day, :week or :month. Repeatable.",
        Keys(),
        default=(),
    )
    compare: str | None = flags.flag("COLUMN", "Decisions made some other way, to price as a baseline.")
    sweep: Mapping[str, Sequence[str]] = flags.pairs(
        "PARAM=A,B,C",
        "What other values of a param would change; a range is FROM:TO:STEP. Repeatable.",
        Line(),
    )
    weight_by_evidence: bool = flags.switch("Weigh each row by p(x), for one row per possible outcome.")


@dataclass(frozen=True, kw_only=True)
class DecidingJob(TableJob):
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    model: str | None = flags.flag("FILE", "A model file from fit or calibrate; - is stdin.", file=File.READ)
    truth: TruthOptions = flags.group(TruthOptions)
    analysis: AnalysisOptions = flags.group(AnalysisOptions)
    columns: ColumnOptions = flags.group(ColumnOptions)
    output_format: str | None = flags.flag(
        "FORMAT", "csv, tsv, jsonl or parquet; by default -o's suffix, or csv."
    )
    report: str | None = flags.flag(
        "FILE", "Write the report here (.txt, .json, .csv, .md or .html).", file=File.WRITTEN
    )
    delivery: DeliveryOptions = flags.group(DeliveryOptions)
    quiet: bool = flags.switch("No report or progress on stderr.", short="-q")
    bad_rows: BadRowOptions = flags.group(BadRowOptions)

    def __post_init__(self) -> None:
        if self.analysis.sweep and self.truth.decided is not None:
            raise UsageError("--sweep asks what the rule would decide, and --decided turns the rule off")
        if Extra.REALIZED in self.columns.add and self.truth.label is None:
            raise UsageError("--add realized needs --label")

    def load(self, costs: CostFile | None = None, model: StoredModel | None = None) -> "LoadedJob":
        """A caller that holds the cost file or the model already passes it."""
        costs = self.costs.apply(costs)
        if model is None and self.model is not None:
            model = StoredModel.load(self.model)
        return LoadedJob(self, costs, model)


WRITING_ROWS = ("keep", "add", "prefix", "precision", "output-format", "report", "quiet")
"""The flags of `decide` alone."""


@dataclass(frozen=True)
class LoadedJob:
    options: DecidingJob
    costs: CostFile
    model: StoredModel | None

    def __post_init__(self) -> None:
        options = self.options
        if options.analysis.weight_by_evidence:
            if self.model or not options.scores.kind.is_likelihood:
                raise UsageError("--weight-by-evidence needs --scores likelihood or log-likelihood")
            if options.truth.weight is not None or self.costs.priors.estimate:
                raise UsageError("--weight-by-evidence goes with neither --weight nor estimated priors")
