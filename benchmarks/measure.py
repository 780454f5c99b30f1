"""Timing whole commands, in turn, so that the machine's mood weighs on all alike."""

import compileall
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

BAYESCOST = str(Path(sys.executable).with_name("bayescost"))

Command = Sequence[str | Path]

# A child starts with its parent's peak memory, so a bare interpreter stands between us and it.
_TIMER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))
"""


@dataclass(frozen=True)
class Usage:
    rounds: Sequence[float]  # the seconds of each
    megabytes: float = 0  # the highest peak

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)


def measure(command: Command) -> Usage:
    os.sync()  # or this run would pay for writing the last one's output
    done = subprocess.run([sys.executable, "-S", "-c", _TIMER, *command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    seconds, peak = json.loads(done.stdout)
    return Usage([seconds], peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


@cache
def _compile_the_package() -> None:
    """As installing it does. Where Python may write no bytecode, each start would compile what was edited."""
    compileall.compile_dir(Path(__file__).parent.parent / "bayescost_cli", quiet=1)


def race(
    commands: Mapping[str, Command], rounds: int, output: Path | None = None, keep_order: bool = False
) -> dict[str, Usage]:
    """The commands take turns. The folder `output` is emptied before every round.

    Whichever runs first gets the memory that this frees, so every other round is run backwards.
    """
    _compile_the_package()
    runs: dict[str, list[Usage]] = {name: [] for name in commands}
    for number in range(rounds):
        for stale in output.iterdir() if output else ():
            stale.unlink()
        for name in reversed(runs) if number % 2 and not keep_order else runs:
            runs[name].append(measure(commands[name]))
    return {
        name: Usage([u.seconds for u in usages], max(u.megabytes for u in usages))
        for name, usages in runs.items()
    }


def print_table(title: str, usages: Mapping[str, Usage], peer: str) -> None:
    print(f"\n| {title} | Seconds | Against {peer} | Peak MB |\n|---|--:|--:|--:|")
    for name, usage in usages.items():
        ratio = usage.seconds / usages[peer].seconds
        print(f"| {name} | {usage.seconds:.2f} | {ratio:.2f}× | {usage.megabytes:,.0f} |", flush=True)
