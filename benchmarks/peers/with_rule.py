"""A live pipe answered by `api.Rule`, a row at a time, with no report."""

import csv
import sys

from bayescost_cli import api

rule = api.Rule(sys.argv[1])
rows, out = csv.DictReader(sys.stdin), csv.writer(sys.stdout, lineterminator="\n")
out.writerow([*(rows.fieldnames or ()), "decision", "expected_cost"])
for row in rows:
    answer = rule({name: float(cell) for name, cell in row.items() if name.startswith("p_")})
    out.writerow([*row.values(), *answer.values()])
    sys.stdout.flush()
