"""Times `decide --model` with boosted trees against polars with one default XGBoost model."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BAYESCOST, print_table, race
from workload import MATRIX, write_table

PEER = [sys.executable, Path(__file__).with_name("peers") / "with_xgboost.py"]


def compare(folder: Path, rows: int, rounds: int) -> None:
    """Both models learn from the same 10,000 rows."""
    history, table = write_table(folder / "history.csv", 10_000), write_table(folder / "table.csv", rows)
    costs, ours, theirs, out = (folder / name for name in ("costs.yaml", "ours.json", "theirs.ubj", "out"))
    costs.write_text(MATRIX)
    out.mkdir()
    subprocess.run([BAYESCOST, "fit", history, "--label", "label", "-q", "-o", ours], check=True)
    if '"kind":"trees"' not in ours.read_text():
        sys.exit("the fitted model has no trees")
    subprocess.run([*PEER, history, theirs], check=True)
    commands = {
        "bayescost": [BAYESCOST, "decide", table, "-c", costs, "--model", ours, "-o", out / "ours.csv"],
        "polars and XGBoost": [*PEER, table, theirs, out / "theirs.csv"],
    }
    print_table(f"{rows:,} rows", race(commands, rounds, out), "polars and XGBoost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), arguments.rows, arguments.rounds)


if __name__ == "__main__":
    main()
