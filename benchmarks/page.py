"""Measures the tables of docs/performance.md. It should have two idle cores to itself."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)

# By the page's heading, the scripts that print its tables.
SECTIONS = {
    "speed": ["speed.py"],
    "other-paths": ["paths.py", "trees.py --rows 1000000"],
    "bounds": ["limits.py --rows 1000000", "constraints.py --rows 1000000 --only plain"],
    "one-row": ["rule.py"],
}


def printed_by(run: str) -> str:
    script, *flags = run.split()
    lines = []
    with subprocess.Popen(
        [sys.executable, HERE / script, *flags], stdout=subprocess.PIPE, text=True
    ) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        sys.exit(f"{script} failed")
    return "".join(lines)


def write(section: str, tables: list[str]) -> None:
    page, heading = PAGE.read_text(), section.replace("-", " ").capitalize()
    [old] = re.findall(rf"^## {heading}\n.*?(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    if len(tables) != len(TABLE.findall(old)):
        sys.exit(f'{PAGE} does not have {len(tables)} tables under "{heading}"')
    PAGE.write_text(page.replace(old, TABLE.sub(lambda _: tables.pop(0), old)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SECTIONS, nargs="+", default=list(SECTIONS))
    parser.add_argument("--write", action="store_true", help="also put the tables into the page")
    options = parser.parse_args()
    for section in options.only:
        tables = TABLE.findall("\n".join(map(printed_by, SECTIONS[section])))
        if options.write:
            write(section, tables)


if __name__ == "__main__":
    main()
