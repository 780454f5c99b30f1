"""The options of `sql`."""

from collections import Counter
from collections.abc import Sequence

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, quoted
from bayescost_cli.core.flags import File
from bayescost_cli.core.flags.forms import Share
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.options import CostOptions, Job, job_flag, trust_flag
from bayescost_cli.inputs.output_columns import ColumnOptions
from bayescost_cli.inputs.scores.options import ScoreOptions


@frozen(kw_only=True)
class SqlJob(Job):
    table: str = flags.flag("NAME", "The table or view, as name or schema.name. Required.")
    columns: Sequence[str] = flags.listed(
        "A,B,C", "Its columns: the scores, those in formulas, and any to keep. Required."
    )
    dialect: str = flags.flag(
        "NAME",
        "athena, bigquery, databricks, duckdb, postgres, redshift, snowflake, spark, sqlite or trino.",
        default="duckdb",
    )
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    added: ColumnOptions = flags.group(ColumnOptions)
    model: str | None = flags.flag(
        "FILE", "A model file from calibrate, whose correction goes into the query.", file=File.READ
    )
    fallback: str | None = flags.flag("ACTION", "Give a bad row this action, and no expected cost.")
    job: str | None = job_flag()
    trust: Sequence[str] = trust_flag()
    # A job file that holds these would decide otherwise in SQL, so they are taken in order to be refused.
    missing: Sequence[str] = flags.repeated("WORD", "")
    decimal: str = flags.flag("MARK", "", default=".")
    explore: float | None = flags.flag("SHARE", "", Share())

    def __post_init__(self) -> None:
        if self.table is None or not self.columns:
            hint = "as in --table scores --columns id,p_ok,p_fraud"
            raise UsageError("sql needs --table and --columns", hint=hint)
        if not all(self.columns):
            raise UsageError("--columns lists an empty name", hint="write it as in id,p_ok,p_fraud")
        if twice := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise UsageError(f"--columns lists {quoted(twice[0])} twice")
        if self.missing:
            hint = "turn those cells into NULL in a view, and give sql a job without missing"
            raise UsageError("sql knows no gap but NULL, so it cannot keep --missing", hint=hint)
        if self.decimal != ".":
            hint = "turn those texts into numbers in a view, and give sql a job without decimal"
            raise UsageError("sql reads a point as the decimal mark, so it cannot keep --decimal", hint=hint)
        if self.explore is not None:
            raise UsageError("sql draws no random actions, so it cannot --explore", hint="use decide")
        if self.costs.limit:
            message = "sql decides each row by itself, so it cannot keep a --limit"
            raise UsageError(message, hint="bayescost price takes --limit, and writes a cost file for sql")
