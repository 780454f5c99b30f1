"""Times a report with challengers, a sweep or a reference against the same report without."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import BAYESCOST, Command, print_table, race
from workload import CLASSES, FORMULAS, write_table


def with_challenger(part: pl.DataFrame) -> pl.DataFrame:
    return part.with_columns((0.8 * pl.col(f"p_{name}") + 0.2 / 3).alias(f"q_{name}") for name in CLASSES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "costs.yaml").write_text(FORMULAS)
        table = write_table(folder / "table.csv", rows, with_challenger)
        longer = write_table(folder / "longer.csv", 2 * rows, with_challenger)

        def report(output: str, *flags: str | Path, input: Path = table) -> Command:
            common = ["-c", folder / "costs.yaml", "--prob-pattern", "p_{}", "--label", "label"]
            return [BAYESCOST, "report", input, *common, "-o", folder / output, *flags]

        commands = {
            "labels alone": report("plain.json"),
            "one challenger": report("versus.json", "--versus", "q_{}"),
            "one challenger, twice the rows": report("longer.json", "--versus", "q_{}", input=longer),
            "a sweep of ten steps": report("sweep.json", "--sweep", "fee=1:10:1"),
            "a reference": report("drift.json", "--reference", folder / "plain.json"),
        }
        print_table(f"{rows:,} rows", race(commands, rounds=3), "labels alone")
        if not json.loads((folder / "versus.json").read_text())["versus"]["q_{}"]["changed"]:
            sys.exit("the challenger changed no decision")


if __name__ == "__main__":
    main()
