"""A run pays at its start only for what it uses."""

import subprocess
import sys

from support import SICK_COSTS

LIBRARIES = "highspy jinja2 matplotlib openpyxl pandas pyarrow.parquet rich.console scipy sqlglot xgboost"
OWN_PARTS = (
    "api commands.explain commands.fit commands.init commands.price commands.sql models.file models.fitting "
    "optimize.constraints.solving report.formats.page report.gates report.merging.merge "
    "tables.io.frame tables.io.jsonl tables.io.parquet tables.io.xlsx"
)


def test_a_plain_run_loads_nothing_heavy(work):
    work.write("costs.yaml", SICK_COSTS)
    work.write("in.csv", "well,sick\n" + "0.9,0.1\n" * 2000)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "bayescost_cli",
        "decide",
        "in.csv",
        "-c",
        "costs.yaml",
    ]
    done = subprocess.run(command, cwd=work.folder, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert {"pyarrow.compute", "bayescost_cli.tables.io.csv"} <= imported
    assert not imported & {*LIBRARIES.split(), *(f"bayescost_cli.{part}" for part in OWN_PARTS.split())}
