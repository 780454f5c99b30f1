"""Times a report that joins a labels file against one that reads a label column."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import BAYESCOST, Command, print_table, race
from workload import MATRIX, write_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "costs.yaml").write_text(MATRIX)
        table, longer = write_table(folder / "table.csv", rows), write_table(folder / "longer.csv", 2 * rows)
        outcomes = pl.read_csv(table, columns=["id", "label"], infer_schema=False)

        def report(input: Path, labels: int | None = None) -> Command:
            command = [BAYESCOST, "report", input, "-c", folder / "costs.yaml", "--label", "label"]
            command += ["-o", folder / f"{labels}.json"]
            if labels is None:
                return command
            outcomes.sample(labels, shuffle=True, seed=0).write_csv(folder / f"{labels}.csv")
            return [*command, "--labels", folder / f"{labels}.csv", "--id", "id"]

        labels = rows // 5
        commands = {
            "a label column": report(table),
            f"{labels:,} labels joined": report(table, labels),
            "twice the labels": report(table, 2 * labels),
            "twice the rows": report(longer, labels),
        }
        print_table(f"{rows:,} rows", race(commands, rounds=3), "a label column")
        if json.loads((folder / f"{labels}.json").read_text())["labels"] != {
            "matched": labels,
            "unmatched": 0,
        }:
            sys.exit("not every label was joined")


if __name__ == "__main__":
    main()
