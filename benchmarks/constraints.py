"""Times constraints against the same run without them, and against HiGHS on the whole programme.

Every result is checked against the constraints as they are written out here.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from limits import expected_costs
from measure import BAYESCOST, Command, measure, race
from scipy import sparse
from workload import FORMULAS, with_heavy_ties, write_table

PEER = Path(__file__).with_name("peers") / "whole_programme.py"
DESKS = 600
MOST_GAP = 0.001
CASES = {
    "One budget": ["spend"],
    "A budget, a count and a rate": ["spend", "holds", "missed"],
    f"A budget in each of {DESKS} groups": ["minutes"],
    "The last two together": ["spend", "holds", "missed", "minutes"],
    "A budget, and one action a household": ["spend", "one_each"],
}


def bounds_for(rows: int) -> dict[str, float]:
    """Tight enough to bind, also when they are combined."""
    totals = {"spend": 0.7 * rows, "holds": 0.15 * rows, "minutes": 0.4 * rows / DESKS}
    return totals | {"missed": 0.055, "one_each": 1}


def cost_file(names: list[str], rows: int) -> str:
    entries = {
        "spend": "sum: {check: minutes / 2, call: 2}",
        "holds": 'sum: action == "hold"',
        "missed": 'mean: truth == "high", among: action == "pass"',
        "minutes": "sum: {check: minutes}, per: desk",
        "one_each": 'sum: action != "pass", per: household',
    }
    lines = [f"  {name}: {{{entries[name]}, at_most: {bounds_for(rows)[name]}}}\n" for name in names]
    return FORMULAS + "constraints:\n" + "".join(lines)


def linear_form(names: list[str], table: Path) -> tuple[sparse.csr_array, np.ndarray]:
    """A line for each group and a column for each (action, row), with each line's bound."""
    frame = pl.read_csv(table, columns=["minutes", "p_high", "desk", "household"])
    minutes, high, bounds = frame["minutes"].to_numpy(), frame["p_high"].to_numpy(), bounds_for(len(frame))
    passes, check, hold, call = np.eye(4)[:, :, None]
    whole = np.zeros(len(frame), int)
    forms = {
        "spend": lambda: (check * minutes / 2 + call * 2, whole, bounds["spend"]),
        "holds": lambda: (hold + whole, whole, bounds["holds"]),
        "missed": lambda: (passes * (high - bounds["missed"]), whole, 0),
        "minutes": lambda: (check * minutes, frame["desk"].to_numpy(), bounds["minutes"]),
        "one_each": lambda: (1 - passes + whole, frame["household"].to_numpy(), bounds["one_each"]),
    }
    blocks, most = [], []
    for name in names:
        use, groups, bound = forms[name]()
        cells = np.flatnonzero(use)
        entries = use.ravel()[cells], (groups[cells % len(frame)], cells)
        blocks.append(sparse.csr_array(entries, (groups.max() + 1, use.size)))
        most.append(np.full(groups.max() + 1, bound))
    return sparse.vstack(blocks, "csr"), np.concatenate(most)


def with_groups(rows: int, ties: bool) -> Callable[[pl.DataFrame], pl.DataFrame]:
    random = np.random.default_rng(1)

    def change(part: pl.DataFrame) -> pl.DataFrame:
        minutes = 2 + random.gamma(2, 3, len(part))
        return (with_heavy_ties(part) if ties else part).with_columns(
            minutes=minutes.round(-1) + 5 if ties else minutes.round(1),
            desk=random.integers(0, DESKS, len(part)),
            household=random.integers(0, rows // 2, len(part)),
        )

    return change


class Bench:
    def __init__(self, folder: Path, rows: int, ties: bool) -> None:
        self.folder, self.rows = folder, rows
        self.table = write_table(folder / "table.csv", rows, with_groups(rows, ties))
        self.costs = np.ascontiguousarray(expected_costs(self.table).T)

    def decide(self, names: list[str]) -> Command:
        costs, decisions, report = (self.folder / f"{len(names)}.{end}" for end in ("yaml", "csv", "json"))
        costs.write_text(cost_file(names, self.rows) if names else FORMULAS)
        return [BAYESCOST, "decide", self.table, "-c", costs, "-o", decisions, "--report", report]

    def checked(self, names: list[str]) -> tuple[float, float]:
        """The total cost of the last decisions under these constraints, and the gap that was reported."""
        report = json.loads((self.folder / f"{len(names)}.json").read_text())
        decisions = pl.read_csv(self.folder / f"{len(names)}.csv", columns=["decision"])["decision"]
        taken = np.array([(decisions == action).to_numpy() for action in report["actions"]])
        uses, bounds = linear_form(names, self.table)
        if (uses @ taken.ravel() > bounds + 1e-6).any():
            sys.exit(f"one of {names} does not hold")
        return float(self.costs[taken].sum()), report["constraints_cost"]["gap"]

    def peer(self, names: list[str]) -> tuple[float, float]:
        """Its seconds, and the least cost of split rows."""
        uses, bounds = linear_form(names, self.table)
        sparse.save_npz(self.folder / "uses.npz", uses, compressed=False)
        np.save(self.folder / "costs.npy", self.costs)
        np.save(self.folder / "bounds.npy", bounds)
        seconds = measure([sys.executable, PEER, self.folder]).seconds
        return seconds, float((self.folder / "optimum.txt").read_text())


def heading(title: str, *columns: str) -> None:
    print(f"\n| {' | '.join([title, *columns])} |\n|---|{'--:|' * len(columns)}")


def against_plain(bench: Bench, title: str, rounds: int) -> float:
    """Returns the widest gap."""
    heading(title, "Seconds", "Against no constraints", "Extra bytes a row", "Proven gap")
    gaps = []
    for case, names in CASES.items():
        plain, ours = race({"plain": bench.decide([]), case: bench.decide(names)}, rounds).values()
        total, gap = bench.checked(names)
        gaps.append(gap / total)
        memory = (ours.megabytes - plain.megabytes) * 1e6 / bench.rows
        ratio = ours.seconds / plain.seconds
        print(f"| {case} | {ours.seconds:.2f} | {ratio:.1f}× | {memory:.0f} | {gaps[-1]:.0e} |", flush=True)
    return max(gaps)


def against_peer(bench: Bench) -> None:
    heading(f"{bench.rows:,} rows", "Seconds", "HiGHS, split rows", "Cost above that of split rows")
    for case, names in CASES.items():
        ours = measure(bench.decide(names)).seconds
        (total, _), (seconds, least) = bench.checked(names), bench.peer(names)
        print(f"| {case} | {ours:.2f} | {seconds:.2f} | {total / least - 1:.0e} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parts = ["plain", "ties", "tenfold", "highs"]
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    rows, gaps = options.rows, [0.0]
    with tempfile.TemporaryDirectory() as name:
        for part, size, rounds in (("plain", rows, 3), ("ties", rows, 3), ("tenfold", 10 * rows, 1)):
            if part in options.only:
                title = f"{size:,} rows" + ", heavy ties" * (part == "ties")
                gaps.append(against_plain(Bench(Path(name), size, ties=part == "ties"), title, rounds))
        if "highs" in options.only:
            against_peer(Bench(Path(name), rows // 10, ties=False))
    if max(gaps) > MOST_GAP:
        sys.exit(f"a gap is over {MOST_GAP:.1%}")


if __name__ == "__main__":
    main()
