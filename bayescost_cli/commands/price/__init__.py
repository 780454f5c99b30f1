"""`bayescost price`."""

from bayescost_cli.commands import command
from bayescost_cli.commands.price.job import PricingJob
from bayescost_cli.core.listener import Console, appearance, write_to_stderr
from bayescost_cli.report.document import Section
from bayescost_cli.report.formats.terminal import render_terminal
from bayescost_cli.tables.io.destination import open_table
from bayescost_cli.tables.io.sink import Outputs


@command("price", PricingJob, help={"weight": "How many rows each row stands for."})
def main(options: PricingJob) -> None:
    """Price limits and constraints, to decide each row alone.

    \b
    Example:
      bayescost price history.csv -c costs.yaml --runs 30 -o live.yaml
      tail -f -n +1 scores.csv | bayescost decide -c live.yaml
    """
    from bayescost_cli.commands.price import price as pricing
    from bayescost_cli.commands.price import summary

    files_read, path, rejects = options.files_read(), options.costs.path, options.bad_rows.rejects
    file = options.costs.load()
    job = options.deciding.load(file)
    is_priced = not file.limits and all(each.price is not None for each in file.constraints.values())
    with Outputs([*files_read, *file.files]) as outputs:
        sink = outputs.open(options.output, may_replace=[path] if is_priced and file.original else [])
        bad_rows = open_table(outputs, rejects) if rejects else None
        with Console(show_progress=not options.quiet) as console:
            found = pricing.price(options, job, job.options.table, console, bad_rows)
            words = [Section(None, [summary.lead(found)])] if options.quiet else summary.summarize(found)
        sink.write(found.data)
    write_to_stderr(render_terminal(words, *appearance(2)))
