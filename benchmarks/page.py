"""Prints the tables of docs/performance.md, in its order. Takes about ten minutes on two idle cores."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
TIMINGS = re.compile(r"^\|.*\| Seconds \|.*\n(?:\|.*\n)+", re.MULTILINE)

RUNS = [
    ("speed.py", 5_000_000, "--only peers small"),
    ("trees.py", 1_000_000, ""),
    ("speed.py", 5_000_000, "--only paths tenfold"),
    ("limits.py", 1_000_000, ""),
    ("constraints.py", 1_000_000, "--only plain"),
    ("prices.py", 500_000, ""),
    ("labels.py", 2_500_000, ""),
    ("challengers.py", 1_000_000, ""),
]


def printed_by(script: str, rows: int, flags: str) -> str:
    command = [sys.executable, HERE / script, "--rows", str(rows), *flags.split()]
    if (done := subprocess.run(command, stdout=subprocess.PIPE, text=True)).returncode:
        sys.exit(f"{done.stdout}\n{script} failed")
    print(done.stdout, end="", flush=True)
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--quick", action="store_true", help="a tenth of the rows, where start-up weighs more")
    how.add_argument("--write", action="store_true", help="also put the tables into the page")
    options = parser.parse_args()
    printed = [
        printed_by(script, rows // 10 if options.quick else rows, flags) for script, rows, flags in RUNS
    ]
    if options.write:
        tables, page = TIMINGS.findall("".join(printed)), PAGE.read_text()
        if len(tables) != len(TIMINGS.findall(page)):
            sys.exit(f"{PAGE} does not have a place for each of these {len(tables)} tables")
        PAGE.write_text(TIMINGS.sub(lambda _: tables.pop(0), page))


if __name__ == "__main__":
    main()
