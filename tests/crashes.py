"""Kills runs that share a state at seeded random moments, and sends their input again.

No bound may be passed, no row that left may change its decision, and every later run must open the file.
The runs are forked, so that the kills fall on their work and not on their imports.
"""

import argparse
import csv
import multiprocessing
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, closing
from itertools import count
from pathlib import Path

from bayescost_cli.cli.app import run_app
from bayescost_cli.commands.decide import passes
from bayescost_cli.commands.decide.policies import solved  # noqa: F401
from bayescost_cli.commands.decide.state import memory  # noqa: F401
from bayescost_cli.tables.io.sink import Sink

BOUND = 60
ROWS = 2400
WORKERS = 4
KILLS_A_ROUND = 10
COSTS = """
costs: {ok: {pass: 0, check: 1}, fraud: {pass: 20, check: 1}}
constraints: {desk: {sum: {check: minutes}, at_most: %d, per: [ts:day, region], hard: true%s}}
"""
# Whether the bound has a price, and whether the rows have ids.
KINDS = [(True, True), (True, False), (False, True), (True, True), (False, False)]


def write_inputs(chance):
    """The workers' rows are of the same days, and each shares some with its neighbours."""
    lines = [
        f"r{n},2026-05-{1 + n // 120:02},{chance.choice('NS')},{chance.randint(1, 7)},"
        f"{chance.random() ** 3:.4f}\n"
        for n in range(ROWS)
    ]
    for worker in range(WORKERS):
        own = [line for n, line in enumerate(lines) if n % WORKERS == worker or n % 7 == 0]
        Path(f"in{worker}.csv").write_text("id,ts,region,minutes,p\n" + "".join(own))


def write_and_linger(sink, data, write=Sink.write):
    """Many kills then fall just after a block has left, when its use must be stored already."""
    write(sink, data)
    time.sleep(0.02)


def decide(worker, output, has_ids):
    """Most workers write to stdout, in small blocks, and the last to a file."""
    passes.MOST_BATCH_ROWS, Sink.write = 25, write_and_linger
    flags = f"decide in{worker}.csv -c costs.yaml --prob fraud=p -q --state state.db" + " --id id" * has_ids
    if worker == WORKERS - 1:
        flags += f" -o {output}"
    else:
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), 1)
    os.dup2(os.open("errors.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    sys.exit(run_app(flags.split()))


def rows_that_left():
    for path in sorted(Path().glob("out*.csv")):
        yield from csv.DictReader(line for line in path.read_text().splitlines(True) if line.endswith("\n"))


def check(has_ids):
    decided, used = {}, Counter()
    for row in rows_that_left():
        if not (has_ids and row["id"] in decided) and row["decision"] == "check":
            used[f"{row['ts']} / {row['region'].lower()}"] += int(row["minutes"])
        first = decided.setdefault(row["id"], row["decision"])
        assert first == row["decision"] or not has_ids, f"{row['id']} changed its decision"
    assert len(decided) == ROWS, "some rows were never decided"
    assert max(used.values()) == BOUND, f"the fullest group used {max(used.values())}"
    with closing(sqlite3.connect("state.db")) as state:
        assert state.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        stored = Counter(dict(state.execute("SELECT per, amount FROM used")))
    assert stored == used if has_ids else stored >= used, "the state is out of step with the rows"


def play(chance, kills, has_price, has_ids):
    """Give the number of kills at which some run was writing the state."""
    Path("costs.yaml").write_text(COSTS % (BOUND, ", price: 0.1" * has_price))
    write_inputs(chance)
    attempts, torn = count(), 0

    def start(worker):
        arguments = worker, f"out{next(attempts):04}.csv", has_ids
        process = multiprocessing.get_context("fork").Process(target=decide, args=arguments)
        process.start()
        return process

    def end(process):
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL), Path("errors.txt").read_text()

    running = list(map(start, range(WORKERS)))
    try:
        while kills:
            time.sleep(chance.uniform(0, 0.3))
            worker = chance.randrange(WORKERS)
            running[worker].kill()
            end(running[worker])
            if running[worker].exitcode:
                kills, torn = kills - 1, torn + Path("state.db-journal").exists()
            running[worker] = start(worker)
        for process in running:
            end(process)
    finally:
        for process in running:
            process.kill()
    check(has_ids)
    return torn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options, torn = parser.parse_args(), 0
    for number, done in enumerate(range(0, options.kills, KILLS_A_ROUND)):
        chance, kills = random.Random(f"{options.seed} {number}"), min(KILLS_A_ROUND, options.kills - done)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            torn += play(chance, kills, *KINDS[number % len(KINDS)])
    print(f"{options.kills} kills did no harm; at {torn} of them a write to the state was under way")


if __name__ == "__main__":
    main()
