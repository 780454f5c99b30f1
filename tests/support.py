"""Running the real command in a scratch folder."""

import atexit
import csv
import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STORED = ROOT / "tests/stored"
PATIENCE = 60  # seconds, only against hanging
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
# Words and quotes that a shell would only split. A device may be one of the pipes that a shell line gets.
_NEEDS_NO_SHELL = re.compile(r"""(?!.*/dev/)(?:[\w ./,:=%@+-]|'[^']*'|"[^"$`\\]*")*""")

SICK_COSTS = "costs:\n  well: {wait: 0, treat: 2}\n  sick: {wait: 10, treat: 1}\n"
PATIENTS = "id,well,sick\n001,0.9,0.1\n002,0.6,0.4\n003,0.2,0.8\n"
PATIENT_DECISIONS = [("wait", 1.0), ("treat", 1.6), ("treat", 1.2)]


@dataclass
class Result:
    status: int
    out: str
    err: str


def _result(status, out, err):
    result = Result(status, out.decode(errors="replace"), err.decode(errors="replace"))
    assert "Traceback" not in result.err, result.err
    return result


@cache
def _forks():
    command, pipe = [sys.executable, "-P", ROOT / "tests/forks.py"], subprocess.PIPE
    server = subprocess.Popen(command, env=ENVIRONMENT, stdin=pipe, stdout=pipe, text=True)
    atexit.register(server.communicate)
    return server


class Workspace:
    """A folder in which shell lines run with `bayescost` on the path."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def start(self, line, **streams):
        return subprocess.Popen(["bash", "-c", line], cwd=self.folder, env=ENVIRONMENT, **streams)

    def shell(self, line):
        pipe = subprocess.PIPE
        with self.start(line, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        return _result(process.returncode, out, err)

    def _command(self, arguments):
        if not _NEEDS_NO_SHELL.fullmatch(arguments):
            return self.shell(f"bayescost {arguments}")
        with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
            request = [str(self.folder), out.name, err.name, "bayescost", *shlex.split(arguments)]
            print(json.dumps(request), file=_forks().stdin, flush=True)
            return _result(int(_forks().stdout.readline()), out.read(), err.read())

    def run(self, arguments):
        """A command that must succeed."""
        result = self._command(arguments)
        assert result.status == 0, result.err
        return result

    def fail(self, arguments, status=1):
        """The message of a command that must fail before any output."""
        result = self._command(arguments)
        assert (result.status, result.out) == (status, ""), result.err
        return result.err

    def job(self, table, costs=SICK_COSTS):
        """Write both, and give the arguments that name them."""
        self.write("table.csv", table)
        self.write("costs.yaml", costs)
        return "table.csv -c costs.yaml"

    def decide(self, table, costs=SICK_COSTS, flags=""):
        return parse_csv(self.run(f"decide {self.job(table, costs)} -q {flags}").out)

    def report(self, table, costs=SICK_COSTS, flags=""):
        return parse_json(self.run(f"report {self.job(table, costs)} --format json {flags}").out)

    def refusal(self, table, costs=SICK_COSTS, flags="", status=1):
        return self.fail(f"decide {self.job(table, costs)} {flags}", status)


def parse_csv(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))


def parse_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def decisions(rows):
    return [(row["decision"], round(float(row["expected_cost"]), 8)) for row in rows]


@contextmanager
def running(work, line, **streams):
    # A test runner in the background ignores SIGINT, and its children would inherit that.
    def heed_signals():
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    with work.start(f"exec {line}", preexec_fn=heed_signals, **streams) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()
