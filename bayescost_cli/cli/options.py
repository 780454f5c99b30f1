"""The options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from bayescost_cli.cli.groups import GivenFlags, Group
from bayescost_cli.cli.values import files_read, split_list, split_pairs
from bayescost_cli.costs.file import CostFile, load_cost_file
from bayescost_cli.decision.posteriors import ScoreKind
from bayescost_cli.errors import UsageError
from bayescost_cli.job.options import OnBad, ReportOptions, ScoreOptions, TruthOptions
from bayescost_cli.tables.batch import ReadOptions
from bayescost_cli.tables.source import STDIN
from bayescost_cli.tables.table import Files


def _files(
    flags: GivenFlags,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="INPUT", help="Tables with the same columns, read as one. None, or -, is stdin."),
    ] = None,
    input_format: Annotated[
        str | None,
        Option(
            metavar="FORMAT", help="csv, tsv, jsonl, parquet or xlsx, with .gz, .bz2 or .zst if compressed."
        ),
    ] = None,
    delimiter: Annotated[str | None, Option(metavar="CHAR", help="The input's separator, or tab.")] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="The input's decimal mark: . or ,")] = None,
    header: Annotated[
        str | None, Option(metavar="A,B,C", help="Column names for an input without them.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The input's encoding, if not UTF-8.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet, if several fit.")] = None,
) -> Files:
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    names = None if header is None else tuple(split_list(header))
    files = Files(inputs or [], ReadOptions(input_format, delimiter, decimal, names, encoding, sheet))
    if files_read(files.names if inputs or "model" in flags else [], flags).count(STDIN) > 1:
        raise UsageError("only one input can come from stdin", hint="name a file for the others")
    return files


CostsPath = Annotated[str, Option("--costs", "-c", metavar="FILE", help="The cost file, in YAML.")]


def _costs(
    costs: CostsPath,
    set_: Annotated[
        list[str] | None, Option("--set", metavar="PARAM=VALUE", help="Override a param. Repeatable.")
    ] = None,
) -> CostFile:
    params = split_pairs(set_, "--set", "PARAM=VALUE")
    return load_cost_file(costs).with_params(params)


def _scores(
    prob: Annotated[
        list[str] | None,
        Option(
            metavar="CLASS=COLUMN", help="A class's score column. Repeatable; with two classes one will do."
        ),
    ] = None,
    prob_pattern: Annotated[
        str | None, Option(metavar="PATTERN", help="The score columns' names, with {} for the class.")
    ] = None,
    prob_vector: Annotated[
        str | None, Option(metavar="COLUMN", help="A column that holds all the scores, in class order.")
    ] = None,
    scores: Annotated[
        ScoreKind | None,
        Option(metavar="KIND", help="probability (the default), logit, likelihood or log-likelihood."),
    ] = None,
    normalize: Annotated[
        bool, Option("--normalize", help="Rescale any non-negative row to sum to 1.")
    ] = False,
) -> ScoreOptions:
    return ScoreOptions(
        split_pairs(prob, "--prob", "CLASS=COLUMN"), prob_pattern, prob_vector, scores, normalize
    )


Label = Annotated[str | None, Option(metavar="COLUMN", help="The true class; empty where it is not known.")]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="Row weights, for the report and for fitting.")]


def _truth(label: Label = None, weight: Weight = None) -> TruthOptions:
    return TruthOptions(label, weight)


def _past_truth(
    flags: GivenFlags,
    label: Label = None,
    weight: Weight = None,
    decided: Annotated[str | None, Option(metavar="COLUMN", help="The actions that were taken.")] = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="A table that holds the --label column, joined by --id.")
    ] = None,
    id_: Annotated[str | None, Option("--id", metavar="COLUMN", help="The id in both tables.")] = None,
    label_default: Annotated[
        str | None, Option(metavar="CLASS", help="The label of the rows that have none.")
    ] = None,
) -> TruthOptions:
    file = None if labels is None else Files([labels], ReadOptions(encoding=flags.get("encoding")))
    return TruthOptions(label, weight, decided, file, id_, label_default)


def _report(
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Also report on each value of this column.")
    ] = None,
    compare: Annotated[
        str | None, Option(metavar="COLUMN", help="Decisions made some other way, to price as a baseline.")
    ] = None,
    weight_by_evidence: Annotated[
        bool, Option("--weight-by-evidence", help="Weigh each row by p(x), for one row per possible outcome.")
    ] = False,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="PARAM=A,B,C", help="What other values of a param would change. Repeatable."),
    ] = None,
) -> ReportOptions:
    values = {param: split_list(text) for param, text in split_pairs(sweep, "--sweep", "PARAM=A,B,C").items()}
    return ReportOptions(by, compare, weight_by_evidence, values)


Inputs = Annotated[Files, Group(_files)]
Costs = Annotated[CostFile, Group(_costs)]
Scores = Annotated[ScoreOptions, Group(_scores)]
Truth = Annotated[TruthOptions, Group(_truth)]
PastTruth = Annotated[TruthOptions, Group(_past_truth)]
Reporting = Annotated[ReportOptions, Group(_report)]

Output = Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")]
Model = Annotated[str | None, Option(metavar="FILE", help="A model file from fit or calibrate; - is stdin.")]
Limits = Annotated[
    list[str] | None, Option(metavar="ACTION=N", help="At most N rows, or N%, for an action. Repeatable.")
]
WhenBad = Annotated[
    OnBad, Option(metavar="stop|skip|blank", help="Stop at a bad row, leave it out, or keep it undecided.")
]
Rejects = Annotated[
    str | None, Option(metavar="FILE", help="Write the bad rows here, each with its line and reason.")
]
Prefix = Annotated[str, Option(metavar="TEXT", help="Goes before the name of every added column.")]
FailIf = Annotated[
    list[str] | None,
    Option(metavar="FORMULA", help="Exit with 3 if this holds of the JSON report. Repeatable."),
]
