"""Times three limits against the same run without them, and proves each result optimal."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import BAYESCOST, race
from workload import FORMULAS, with_heavy_ties, write_table

LIMITS = ["--limit", "check=10%", "--limit", "hold=3%", "--limit", "call=5%"]


def expected_costs(table: Path) -> np.ndarray:
    """As (row, action), worked out here and not by the program under test."""
    amount, low, mid, high = pl.read_csv(table, columns=["amount", "p_low", "p_mid", "p_high"]).to_numpy().T
    return np.column_stack(
        [
            mid * amount / 10 + high * amount,
            2 + mid * amount / 100 + high * amount / 4,
            low * (5 + amount / 20) + mid * 4,
            low * 3 + mid * (3 + amount / 200) + high * np.minimum(amount, 9),
        ]
    )


def duality_gap(table: Path, decisions: Path, report: Path) -> float:
    """Any prices give a lower bound on the total cost; the report's own should meet the total."""
    summary = json.loads(report.read_text())
    actions, limits = summary["actions"], summary["limits"]
    chosen = pl.read_csv(decisions, columns=["decision"])["decision"].cast(pl.Enum(actions)).to_physical()
    chosen = chosen.to_numpy().astype(int)
    if any((chosen == actions.index(action)).sum() > limit["limit"] for action, limit in limits.items()):
        sys.exit("a limit is exceeded")
    costs = expected_costs(table)
    prices = [limits[action]["price"] if action in limits else 0 for action in actions]
    bound = (costs + prices).min(axis=1).sum() - sum(
        each["price"] * each["limit"] for each in limits.values()
    )
    total = costs[np.arange(len(costs)), chosen].sum()
    return float((total - bound) / total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        costs, decisions, report = folder / "costs.yaml", folder / "decisions.csv", folder / "report.json"
        costs.write_text(FORMULAS)
        print("\n| Rows | Seconds | Against no limits | Peak MB | Relative gap |\n|---|--:|--:|--:|--:|")
        for title, size, change in (
            ("", rows, None),
            (" with heavy ties", rows, with_heavy_ties),
            ("", 10 * rows, None),
        ):
            table = write_table(folder / "table.csv", size, change)
            plain = [BAYESCOST, "decide", table, "-c", costs, "-o", decisions, "--report", report]
            free, limited = race(
                {"free": plain, "limited": [*plain, *LIMITS]}, 3 if size == rows else 1
            ).values()
            gap = duality_gap(table, decisions, report)
            timing = (
                f"{limited.seconds:.2f} | {limited.seconds / free.seconds:.2f}× | {limited.megabytes:,.0f}"
            )
            print(f"| {size:,}{title} | {timing} | {gap:.0e} |", flush=True)
            if abs(gap) > 1e-11:
                sys.exit("the decisions are not optimal")


if __name__ == "__main__":
    main()
