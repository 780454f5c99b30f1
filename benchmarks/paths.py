"""Times the other ways through `bayescost decide` against its plain run."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from measure import BAYESCOST, Command, print_table, race
from workload import FORMULAS, MATRIX, with_quoted_text, write_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (out := folder / "out").mkdir()
        (matrix := folder / "matrix.yaml").write_text(MATRIX)
        (formulas := folder / "formulas.yaml").write_text(FORMULAS)
        table = write_table(folder / "table.csv", rows)
        quoted = write_table(folder / "quoted.csv", rows, with_quoted_text)
        typed = pl.scan_csv(table, schema_overrides={"id": pl.String})
        typed.sink_parquet(parquet := folder / "table.parquet")
        typed.sink_ndjson(lines := folder / "table.jsonl")
        history, model = write_table(folder / "history.csv", 10_000), folder / "model.json"
        fit = [BAYESCOST, "fit", history, "--label", "label", "--method", "logistic", "-o", model]
        subprocess.run(fit, check=True, capture_output=True)

        def decide(input: Path, *flags: str | Path, costs: Path = matrix, to: str = "csv") -> Command:
            return [BAYESCOST, "decide", input, "-c", costs, "-o", out / f"decisions.{to}", *flags]

        commands = {
            "plain": decide(table),
            "`--label`": decide(table, "--label", "label"),
            "per-row formulas, four actions": decide(table, costs=formulas),
            "a further column of text with quotes in it": decide(quoted),
            "Parquet to Parquet": decide(parquet, to="parquet"),
            "JSON Lines to JSON Lines": decide(lines, to="jsonl"),
            "JSON Lines to CSV": decide(lines),
            "`report` alone": [BAYESCOST, "report", table, "-c", matrix],
            "`--model`, logistic": decide(table, "--model", model),
        }
        print_table(f"{rows:,} rows", race(commands, 3, out), "plain")


if __name__ == "__main__":
    main()
