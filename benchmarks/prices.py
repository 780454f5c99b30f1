"""Times a run with three priced constraints against the same run without them, at two sizes."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from measure import BAYESCOST, print_table, race
from workload import FORMULAS, write_table

CONSTRAINTS = """
constraints:
  spend:  {sum: {check: 2, call: 3 + amount / 100}, at_most: %d}
  holds:  {mean: action == "hold", at_most: 3%%, per: region}
  missed: {mean: truth == "high", among: action == "pass", at_most: 4%%}
"""
HISTORY_ROWS = 100_000


def with_regions(part: pl.DataFrame) -> pl.DataFrame:
    return part.with_columns(region=pl.format("region {}", pl.col("id").str.tail(1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plain, asked, priced = (folder / f"{name}.yaml" for name in ("plain", "asked", "priced"))
        plain.write_text(FORMULAS)
        history = write_table(folder / "history.csv", HISTORY_ROWS, with_regions)
        for size in (rows, 10 * rows):
            asked.write_text(FORMULAS + CONSTRAINTS % (1.5 * size))
            price = [
                BAYESCOST,
                "price",
                history,
                "-c",
                asked,
                "--runs",
                str(HISTORY_ROWS / size),
                "-o",
                priced,
            ]
            subprocess.run([*price, "-q"], check=True)
            table = write_table(folder / "table.csv", size, with_regions)
            decide = [
                BAYESCOST,
                "decide",
                table,
                "-o",
                folder / "out.csv",
                "--report",
                folder / "report.json",
            ]
            runs = {"no constraints": [*decide, "-c", plain], "three priced": [*decide, "-c", priced]}
            print_table(f"{size:,} rows", race(runs, rounds=3), "no constraints")


if __name__ == "__main__":
    main()
