"""Running commands and readers without the start-up time of a subprocess."""

import json
import os
import shlex
import threading
from contextlib import chdir, contextmanager, suppress
from functools import partial

import pytest

from bayescost_cli.cli.app import run_app
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import MOST_BATCH_ROWS, Files

from support import SICK_COSTS, decisions, parse_csv


def run(work, arguments, costs=SICK_COSTS):
    work.write("costs.yaml", costs)
    with chdir(work.folder):
        assert run_app([*shlex.split(arguments), "-c", "costs.yaml"]) == 0


def output(work, content, flags="", name="in.csv", costs=SICK_COSTS):
    """What `decide` writes for an input with this content."""
    work.write(name, content)
    run(work, f"decide {name} -q -o out {flags}", costs)
    return work.read("out")


def decided(work, content, flags="", name="in.csv", costs=SICK_COSTS):
    lines = output(work, content, f"{flags} --output-format jsonl", name, costs).split("\n")
    return decisions(json.loads(line) for line in lines[:-1])


def decided_file(work, arguments):
    run(work, f"decide {arguments} -q -o out")
    return decisions(parse_csv(work.read("out")))


def refusal(work, content, flags="", name="in.csv", costs=SICK_COSTS):
    with pytest.raises(BayescostError) as caught:
        output(work, content, flags, name, costs)
    assert "out" not in work.files()
    return str(caught.value)


def batches(path, most_rows=MOST_BATCH_ROWS, with_empty_rows=False, **options):
    with Files([str(path)], ReadOptions(**options)).open(lambda columns: None) as table:
        return [block() for block in table.blocks(most_rows, with_empty_rows=with_empty_rows)]


def save(frame, path):
    """Write a frame in the format of the path's suffix."""
    savers = {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    savers.get(path.suffix, partial(frame.to_json, orient="records", lines=True))(path, index=False)
    return path


def cells(batch):
    columns = [batch.text(column).to_pylist() for column in range(len(batch.layout.columns))]
    return [list(row) for row in zip(*columns, strict=True)]


@contextmanager
def piped(content):
    """A path such as the shell's <(...) gives."""
    reading, writing = os.pipe()

    def feed():
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            pipe.write(content)

    threading.Thread(target=feed, daemon=True).start()
    try:
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)
