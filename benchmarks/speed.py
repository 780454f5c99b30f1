"""Times `bayescost decide` against scripts that do the bare job, and then its other paths."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import BAYESCOST, Command, Usage, print_table, race
from workload import FORMULAS, MATRIX, with_quoted_text, write_table

PEERS = Path(__file__).parent / "peers"
PEER_NAMES = ("polars", "DuckDB", "pandas")


class Bench:
    def __init__(self, folder: Path, rows: int, rounds: int) -> None:
        self.folder, self.rows, self.rounds = folder, rows, rounds
        self.out = folder / "out"
        self.out.mkdir()
        self.table = write_table(folder / "table.csv", rows)
        self.matrix, self.formulas = folder / "matrix.yaml", folder / "formulas.yaml"
        self.matrix.write_text(MATRIX)
        self.formulas.write_text(FORMULAS)

    def decide(self, table: Path, *flags: str | Path, output: str = "bayescost.csv") -> Command:
        return [BAYESCOST, "decide", table, "-c", self.matrix, "-o", self.out / output, *flags]

    def peer(self, name: str, table: Path) -> Command:
        return [sys.executable, PEERS / f"with_{name.lower()}.py", table, self.out / f"{name}.csv"]

    def peers(self) -> None:
        print_table(f"{self.rows:,} rows", self.race_peers(self.table, self.rounds), "polars")

    def small(self) -> None:
        table = write_table(self.folder / "small.csv", 100)
        print_table("100 rows", self.race_peers(table, 3 * self.rounds), "pandas")

    def race_peers(self, table: Path, rounds: int) -> dict[str, Usage]:
        commands = {"bayescost": self.decide(table)} | {name: self.peer(name, table) for name in PEER_NAMES}
        usages = race(commands, rounds, self.out)
        self.require_same_decisions()
        return usages

    def paths(self) -> None:
        quoted = write_table(self.folder / "quoted.csv", self.rows, with_quoted_text)
        parquet, lines = self.folder / "table.parquet", self.folder / "table.jsonl"
        typed = pl.scan_csv(self.table, schema_overrides={"id": pl.String})
        typed.sink_parquet(parquet)
        typed.sink_ndjson(lines)
        commands = {
            "plain": self.decide(self.table),
            "`--label`": self.decide(self.table, "--label", "label"),
            "per-row formulas, four actions": self.decide(self.table, "-c", self.formulas),
            "a further column of quoted text": self.decide(quoted),
            "Parquet to Parquet": self.decide(parquet, output="out.parquet"),
            "JSON Lines to JSON Lines": self.decide(lines, output="out.jsonl"),
            "`report` alone": [BAYESCOST, "report", self.table, "-c", self.matrix],
            "`--model`, logistic": self.decide(self.table, "--model", self.model("logistic")),
        }
        usages = {name: race({name: command}, 3, self.out)[name] for name, command in commands.items()}
        print_table(f"{self.rows:,} rows", usages, "plain")

    def tenfold(self) -> None:
        usages: dict[str, Usage] = {}
        for rows in (self.rows, 10 * self.rows):
            table = write_table(self.folder / "long.csv", rows)
            usages |= race({f"{rows:,} rows": self.decide(table)}, 1, self.out)
        print_table("Ten times the rows", usages, f"{self.rows:,} rows")

    def model(self, method: str) -> Path:
        history, model = write_table(self.folder / "history.csv", 10_000), self.folder / f"{method}.json"
        command = [BAYESCOST, "fit", history, "--label", "label", "--method", method, "-o", model]
        subprocess.run(command, check=True, capture_output=True)
        return model

    def require_same_decisions(self) -> None:
        def result(name: str) -> pl.DataFrame:
            return pl.read_csv(self.out / f"{name}.csv", columns=["decision", "expected_cost"])

        ours = result("bayescost")
        for name in PEER_NAMES:
            theirs = result(name)
            gap = ((theirs["expected_cost"] / ours["expected_cost"]) - 1).abs().max()
            if not theirs["decision"].equals(ours["decision"]) or not isinstance(gap, float) or gap > 1e-9:
                sys.exit(f"{name} decides differently")


def main() -> None:
    parts = ("peers", "small", "paths", "tenfold")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.rows, arguments.rounds)
        for part in arguments.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
