"""`bayescost sql`."""

from typing import Annotated

from typer import Option

from bayescost_cli.cli.console import Console
from bayescost_cli.cli.groups import GivenFlags
from bayescost_cli.cli.options import Costs, Output, Prefix, Scores
from bayescost_cli.cli.values import files_read, split_lists
from bayescost_cli.errors import UsageError
from bayescost_cli.tables.sink import Outputs


def sql(
    flags: GivenFlags,
    cost_file: Costs,
    table: Annotated[str, Option(metavar="NAME", help="The table or view, as name or schema.name.")],
    columns: Annotated[
        list[str],
        Option(metavar="A,B,C", help="Its columns: the scores, those in formulas, and any to keep."),
    ],
    score_options: Scores,
    dialect: Annotated[
        str,
        Option(
            metavar="NAME",
            help="duckdb, postgres, spark or sqlite; untested: athena, bigquery, databricks, redshift, "
            "snowflake or trino.",
        ),
    ] = "duckdb",
    prefix: Prefix = "",
    output: Output = None,
    # Taken only to say why they cannot work here.
    model: Annotated[str | None, Option(hidden=True)] = None,
    limit: Annotated[list[str] | None, Option(hidden=True)] = None,
) -> None:
    """Write the rule as one SELECT, to decide inside a database.

    \b
    Example:
      bayescost sql -c costs.yaml --table scores --columns id,amount,p_ok,p_fraud --dialect postgres
    """
    if model is not None:
        raise UsageError("sql cannot run a --model", hint="store its posteriors with decide --add posteriors")
    if limit:
        raise UsageError(
            "sql decides each row by itself, so it cannot keep a --limit", hint="run decide on an export"
        )
    from bayescost_cli.deciding.query import bind_query  # sqlglot is slow to import

    with Outputs(files_read([], flags)) as outputs, Console() as console:
        query = bind_query(cost_file, score_options, table, split_lists(columns), prefix, console.warn)
        outputs.open(output).write_text(query.sql(dialect) + "\n")
