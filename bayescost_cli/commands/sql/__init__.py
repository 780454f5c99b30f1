"""`bayescost sql`."""

from bayescost_cli.commands import command
from bayescost_cli.commands.sql.job import SqlJob
from bayescost_cli.core import flags
from bayescost_cli.core.listener import Console
from bayescost_cli.tables.io.sink import Outputs


@command("sql", SqlJob, hidden=("decimal", "explore", "limit", "missing", "prob-vector", "prob-classes"))
def main(job: SqlJob) -> None:
    """Write the rule as one SELECT, to decide inside a database.

    \b
    Example:
      bayescost sql -c costs.yaml --table scores --columns id,amount,p_ok,p_fraud --dialect postgres
    """
    costs = job.costs.apply()
    from bayescost_cli.commands.sql.query import write_query  # sqlglot is slow to import

    with Outputs([*flags.files_read(job), *costs.files]) as outputs, Console() as console:
        query = write_query(job, costs, console.warn)
        outputs.open(job.output).write_text(query + "\n")
