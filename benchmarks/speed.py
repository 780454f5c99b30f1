"""Times `bayescost` against scripts that do the bare job, and its costlier jobs against their plain ones."""

import argparse
import io
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import workload
from measure import BAYESCOST, Command, Usage, measure, race
from workload import write_table

PEERS = Path(__file__).parent / "peers"
HEAD = """
| Job | Against | Seconds | Ratio | Range of the ratio | Peak MB | At ten times the rows |
|---|---|--:|--:|--:|--:|--:|"""
WARMING_ROWS, LONE_ROWS = 200, 40
PAUSE = 0.06  # seconds between lone rows, which is longer than a row waits for others


def print_row(job: str, against: str, ours: Usage, theirs: Usage, tenfold: Usage | None = None) -> None:
    ratios = [mine / other for mine, other in zip(ours.rounds, theirs.rounds, strict=True)]
    figures = [
        f"{ours.seconds:.{2 if ours.seconds > 0.1 else 4}f}",
        f"{statistics.median(ratios):.2f}×",
        f"{min(ratios):.2f}–{max(ratios):.2f}",
        *(f"{usage.megabytes:.0f}" if usage and usage.megabytes else "" for usage in (ours, tenfold)),
    ]
    print("|", " | ".join([job, against, *figures]), "|", flush=True)


def require_same_decisions(ours: pl.DataFrame, theirs: pl.DataFrame, peer: str) -> None:
    costs = (each["expected_cost"].to_numpy() for each in (ours, theirs))  # a gap is NaN, and equals nothing
    if not theirs["decision"].equals(ours["decision"]) or not np.allclose(*costs, rtol=1e-9, atol=0):
        sys.exit(f"{peer} decides differently")


def decisions_in(path: Path) -> pl.DataFrame:
    schema = {"decision": pl.String, "expected_cost": pl.Float64}
    if path.suffix == ".jsonl":
        return pl.read_ndjson(path, schema=schema)
    return pl.read_csv(path, columns=list(schema), schema_overrides=schema)


def repeat_ten_times(table: Path, longer: Path) -> Path:
    with table.open("rb") as rows, longer.open("wb") as file:
        file.write(rows.readline() if table.suffix == ".csv" else b"")
        start = rows.tell()
        for _ in range(10):
            rows.seek(start)
            shutil.copyfileobj(rows, file)
    return longer


def drip(command: Command, lines: Sequence[str]) -> tuple[float, pl.DataFrame]:
    """Give the CPU seconds for each row that arrives alone, as Linux counts them, and the answers."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def answers(rows: Sequence[str]) -> list[str]:
            print(*rows, sep="\n", file=process.stdin, flush=True)
            return [process.stdout.readline() for _ in rows]

        def spent() -> float:
            return time.clock_gettime(~process.pid << 3 | 2)  # Linux's id for a process's CPU clock

        found, before = answers(lines[:-LONE_ROWS]), spent()
        for line in lines[-LONE_ROWS:]:
            due = time.monotonic() + PAUSE
            found += answers([line])
            time.sleep(max(0, due - time.monotonic()))
        return (spent() - before) / LONE_ROWS, pl.read_csv(io.StringIO("".join(found)))


class Bench:
    """Each public method is a part of the table. `rows` are those of the first; the others follow suit."""

    def __init__(self, folder: Path, rows: int, rounds: int) -> None:
        self._folder, self._rows, self._rounds = folder, rows, rounds
        self._out = folder / "out"
        self._out.mkdir()
        self._matrix = self._costs("matrix", workload.MATRIX)

    def plain(self) -> None:
        table = write_table(self._folder / "table.csv", self._rows)
        peers = {name: f"with_{name.lower()}.py" for name in ("polars", "DuckDB", "pandas")}
        self._against(f"{self._rows:,} rows", table, ["-c", self._matrix], peers)

    def short(self) -> None:
        rows, peers = self._rows * 4 // 5, {"polars": "short_rows.py"}
        flags = ["-c", self._costs("two", workload.TWO_CLASSES), "--prob", "fraud=p_fraud"]
        table = write_table(self._folder / "table.csv", rows, workload.as_short_rows)
        self._against(f"{rows:,} short rows", table, flags, peers)
        write_table(table, rows, workload.as_short_rows, quote_style="non_numeric")
        self._against("The same, with the note quoted", table, flags, peers)

    def nested(self) -> None:
        rows, flags = self._rows // 5, ["-c", self._matrix, "--prob-vector", "output.top"]
        table = workload.write_served(self._folder / "table.jsonl", rows)
        self._against(f"{rows:,} rows of nested JSON Lines", table, flags, {"polars": "nested_lines.py"})

    def small(self) -> None:
        table, peers = write_table(self._folder / "table.csv", 100), {"pandas": "with_pandas.py"}
        self._against("100 rows", table, ["-c", self._matrix], peers, is_long=False)

    def live(self) -> None:
        lines = write_table(self._folder / "table.csv", WARMING_ROWS + LONE_ROWS).read_text().splitlines()
        ours = [BAYESCOST, "decide", "-c", self._matrix, "-q"]
        theirs = [sys.executable, PEERS / "with_rule.py", self._matrix]
        rounds = [(drip(ours, lines), drip(theirs, lines)) for _ in range(self._rounds)]
        require_same_decisions(*(answers for _, answers in rounds[0]), "api.Rule")
        usages = (Usage([seconds for seconds, _ in runs]) for runs in zip(*rounds, strict=True))
        print_row("A lone row on a live pipe, in CPU time", "`api.Rule`", *usages)

    def price(self) -> None:
        table, commands = workload.write_teams(self._folder / "table.csv"), {}
        for count in (50, 5):
            costs = self._costs(f"limits{count}", workload.teams_with_limits(count))
            commands[str(count)] = [BAYESCOST, "price", table, "-c", costs, "-o", self._out / f"{count}.yaml"]
        print_row("`price` with 50 limits", "5 limits", *race(commands, self._rounds, self._out).values())

    def labelled(self) -> None:
        """The ids are renamed, or the plain run would try them as groups too."""
        rows, costs = self._rows // 5, self._costs("formulas", workload.FORMULAS)
        table = write_table(self._folder / "table.csv", rows, lambda part: part.rename({"id": "customer"}))
        labelled = [BAYESCOST, "report", table, "-c", costs, "--label", "label", "-o", self._out / "r.json"]
        flags = {"alone": [], "sweep": ["--sweep", "fee=1:10:1"], "group": ["--group", "customer"]}
        alone, sweep, group = race({name: labelled + flags[name] for name in flags}, self._rounds).values()
        print_row(f"A sweep of ten steps on {rows:,} labelled rows", "no sweep", sweep, alone)
        print_row("`--group` on the same, with a group for each row", "no groups", group, alone)

    def _costs(self, name: str, text: str) -> Path:
        (path := self._folder / f"{name}.yaml").write_text(text)
        return path

    def _against(
        self, job: str, table: Path, flags: Command, peers: dict[str, str], is_long: bool = True
    ) -> None:
        outputs = {name: self._out / f"{name}{table.suffix}" for name in ("ours", *peers)}
        commands = {"ours": [BAYESCOST, "decide", table, *flags, "-o", outputs["ours"]]}
        commands |= {name: [sys.executable, PEERS / peers[name], table, outputs[name]] for name in peers}
        usages, tenfold = race(commands, self._rounds * (1 if is_long else 3), self._out), None
        if is_long:
            longer = repeat_ten_times(table, table.with_stem("longer"))
            tenfold = measure([BAYESCOST, "decide", longer, *flags, "--output-format", table.suffix[1:]])
            longer.unlink()
        for name in peers:
            require_same_decisions(decisions_in(outputs["ours"]), decisions_in(outputs[name]), name)
            print_row(job, name, usages["ours"], usages[name], tenfold)


def main() -> None:
    parts = [name for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=10)
    arguments = parser.parse_args()
    print(HEAD)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.rows, arguments.rounds)
        for part in arguments.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
