"""What --group, --sweep and many limits add to a run. Synthetic data."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import BAYESCOST, print_table, race
from workload import FORMULAS, write_table

TEAMS = 50
TICKETS = 20_000


def labelled(folder: Path, rows: int, rounds: int) -> None:
    """Each row is a group of its own. Its column has no name of an id, or the plain run would try it too."""
    table = write_table(folder / "table.csv", rows, lambda part: part.rename({"id": "customer"}))
    (folder / "costs.yaml").write_text(FORMULAS)
    report = [BAYESCOST, "report", table, "-c", folder / "costs.yaml", "--label", "label", "--format", "json"]
    runs = {
        "labelled": report,
        "--group": [*report, "--group", "customer"],
        "a sweep of ten steps": [*report, "--sweep", "fee=1:10:1"],
    }
    print_table(f"{rows:,} rows", race(runs, rounds), "labelled")


def pricing(folder: Path, rounds: int) -> None:
    """Each limited team has room for 70% of the tickets that it would get."""
    teams, table, runs = [f"team{n}" for n in range(TEAMS)], folder / "tickets.csv", {}
    scores = np.random.default_rng(0).dirichlet(np.full(TEAMS, 0.3), TICKETS)
    pl.DataFrame(scores.round(6), teams).write_csv(table)
    for count in (5, TEAMS):
        limits, costs = dict.fromkeys(teams[:count], int(0.7 * TICKETS / TEAMS)), folder / f"{count}.yaml"
        costs.write_text(f"classes: {teams}\ncosts: zero-one\nabstain: 0.97\nlimits: {limits}\n")
        runs[f"{count} limits"] = [BAYESCOST, "price", table, "-c", costs]
    print_table(f"price, {TICKETS:,} rows of {TEAMS} classes", race(runs, rounds), "5 limits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        labelled(Path(name), arguments.rows, arguments.rounds)
        pricing(Path(name), arguments.rounds)


if __name__ == "__main__":
    main()
