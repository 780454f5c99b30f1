"""Commands run in this process, since the libraries that fit take a second to load in each new one."""

import io
import json
import shlex

import pandas as pd
import pytest

from bayescost_cli.cli.app import run_app

from support import Result

EVEN = "miss_cost: {ok: 1, fraud: 1}\n"


@pytest.fixture
def command(work, monkeypatch, capfd):
    """Runs a command on a table, which is saved under `name` unless it is None."""
    monkeypatch.chdir(work.folder)

    def run(verb, table, flags, name):
        if table is not None:
            work.write(name, table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table)
        capfd.readouterr()
        status = run_app([verb, name, *shlex.split(flags)])
        out, err = capfd.readouterr()
        assert status == 0, err
        return Result(status, out, " ".join(err.split()))

    return run


@pytest.fixture
def fit(work, command):
    """Runs `fit` with a quick method. The result's `out` is the model, parsed."""

    def run(table, flags="", name="history.csv"):
        method = "" if "--method" in flags else "--method naive-bayes"
        result = command("fit", table, f"--label outcome {method} {flags}", name)
        work.write("model.json", result.out)
        return Result(result.status, json.loads(result.out), result.err)

    return run


@pytest.fixture
def decide(work, command):
    """Decides with the last model. The result's `out` is a frame of texts."""

    def run(table, flags="", costs=EVEN):
        work.write("costs.yaml", costs)
        result = command("decide", table, f"-c costs.yaml --model model.json -q {flags}", "today.csv")
        decided = pd.read_csv(io.StringIO(result.out), dtype=str, keep_default_na=False)
        return Result(result.status, decided, result.err)

    return run
