"""What `--state` adds to a run under a hard bound, without and with `--id`."""

import argparse
import shutil
import tempfile
from pathlib import Path

import polars as pl
from measure import BAYESCOST, Command, measure, print_table, race
from workload import FORMULAS, write_table

DESK = "constraints: {desk: {sum: {check: 1}, at_most: 2000, per: ts:day, price: 0.1, hard: true}}\n"
_SECONDS_A_ROW = 2


def with_times(part: pl.DataFrame) -> pl.DataFrame:
    """Also adds ids that come in no order, as UUIDs do."""
    number = pl.col("id").cast(pl.Int64)
    return part.with_columns(
        ts=pl.from_epoch(1_767_225_600 + number * _SECONDS_A_ROW).dt.to_string("%F %T"),
        key=pl.format("{}{}", *(number.hash(seed).cast(pl.String).str.tail(18) for seed in (1, 2))),
    )


def commands(folder: Path, rows: int) -> dict[str, Command]:
    table, costs, out = write_table(folder / "rows.csv", rows, with_times), folder / "c.yaml", folder / "out"
    costs.write_text(FORMULAS + DESK)
    out.mkdir(exist_ok=True)
    decide = [BAYESCOST, "decide", table, "-c", costs, "-q"]
    to_file = [*decide, "-o", out / "decisions.csv"]
    with_ids = [*to_file, "--state", out / "ids.db", "--id", "id"]
    return {
        "No state": [*to_file, "--trust", "periods"],
        "`--state`": [*to_file, "--state", out / "file.db"],
        "`--state`, to stdout": [*decide, "--state", out / "pipe.db"],
        "`--state --id`": with_ids,
        "The same rows again": with_ids,
        "`--state --id`, to stdout": [*decide, "--state", out / "piped_ids.db", "--id", "id"],
        "`--state --id`, ids in no order": [*to_file, "--state", out / "keys.db", "--id", "key"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), options.rows
        usages = race(commands(folder, rows), options.rounds, folder / "out", keep_order=True)
        print_table(f"{rows:,} synthetic rows", usages, "No state")
        size = (folder / "out/ids.db").stat().st_size
        shutil.rmtree(folder / "out")
        longer = measure(commands(folder, 4 * rows)["`--state --id`"])
    print(f"\nWith `--id`, the state takes {size / rows:.0f} bytes a row.")
    print(f"Four times the rows peak at {longer.megabytes:,.0f} MB.")


if __name__ == "__main__":
    main()
