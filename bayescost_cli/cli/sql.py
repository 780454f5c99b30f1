"""`bayescost sql`."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayescost_cli.cli.command import command
from bayescost_cli.cli.console import Console
from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError
from bayescost_cli.inputs.options import CostOptions, Job
from bayescost_cli.inputs.output_columns import ColumnOptions
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.tables.io.sink import Outputs


@dataclass(frozen=True, kw_only=True)
class SqlJob(Job):
    HEADING = "The query"

    table: str = flags.flag("NAME", "The table or view, as name or schema.name. Required.")
    columns: Sequence[str] = flags.listed(
        "A,B,C", "Its columns: the scores, those in formulas, and any to keep. Required."
    )
    dialect: str = flags.flag(
        "NAME",
        "duckdb, postgres, spark or sqlite; untested: athena, bigquery, databricks, redshift, snowflake or "
        "trino.",
        default="duckdb",
    )
    costs: CostOptions = flags.group(CostOptions)
    scores: ScoreOptions = flags.group(ScoreOptions)
    added: ColumnOptions = flags.group(ColumnOptions)
    model: str | None = flags.flag("FILE", "Taken only to say why it cannot work here.")

    def __post_init__(self) -> None:
        if self.table is None or not self.columns:
            hint = "as in --table scores --columns id,p_ok,p_fraud"
            raise UsageError("sql needs --table and --columns", hint=hint)
        if self.model is not None:
            hint = "store its posteriors with decide --add posteriors"
            raise UsageError("sql cannot run a --model", hint=hint)
        if self.costs.limit:
            message = "sql decides each row by itself, so it cannot keep a --limit"
            raise UsageError(message, hint="bayescost price takes --limit, and writes a cost file for sql")


@command(
    SqlJob, without=("keep", "add", "precision"), hidden=("model", "limit", "prob-vector", "prob-classes")
)
def sql(job: SqlJob) -> None:
    """Write the rule as one SELECT, to decide inside a database.

    \b
    Example:
      bayescost sql -c costs.yaml --table scores --columns id,amount,p_ok,p_fraud --dialect postgres
    """
    costs = job.costs.apply()
    from bayescost_cli.commands.sql.binding import bind_query  # sqlglot is slow to import

    with Outputs([*flags.files_read(job), *costs.files]) as outputs, Console() as console:
        query = bind_query(costs, job.scores, job.table, job.columns, job.added.prefix, console.warn)
        outputs.open(job.output).write_text(query.sql(job.dialect) + "\n")
