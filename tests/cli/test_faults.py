"""Pipes, signals and disks that misbehave: the right status, one clear line, and no harm done."""

import gzip
import os
import signal
import stat
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables.io.sink import Outputs

from support import PATIENCE, PATIENT_DECISIONS, PATIENTS, SICK_COSTS, decisions, parse_csv, running

DECIDE = "bayescost decide -c costs.yaml -q"
MANY = "id,well,sick\n" + "a,0.9,0.1\n" * 600_000
FILES = ["costs.yaml", "in.csv", "out.csv"]

needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def _inputs_and_an_old_output(work):
    work.write("costs.yaml", SICK_COSTS)
    work.write("in.csv", PATIENTS)
    work.write("out.csv", "old\n")


def assert_unharmed(work):
    assert (work.files(), work.read("out.csv")) == (FILES, "old\n")


def assert_fails(work, line, *naming, status=1):
    result = work.shell(line)
    headline, *hints = result.err.splitlines()
    assert result.status == status
    assert all(words in headline for words in naming), result.err
    assert [hint[:5] for hint in hints] in ([], ["hint:"])


def assert_decided(text):
    assert decisions(parse_csv(text)) == PATIENT_DECISIONS


def send(process, text):
    process.stdin.write(text.encode())
    process.stdin.flush()


def wait_for_temporary_output(work, least_bytes):
    deadline = time.monotonic() + PATIENCE
    while not any(path.stat().st_size >= least_bytes for path in work.folder.glob(".out.csv.*")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    "arguments",
    [
        "decide in.csv -c costs.yaml --report out.csv",
        "decide in.csv -c costs.yaml --output-format parquet",
        "decide in.csv -c costs.yaml --output-format csv.zst",
        "report in.csv -c costs.yaml",
        "decide --help",
        "--version",
    ],
)
def test_a_closed_pipe_is_silent(work, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with running(work, f"bayescost {arguments}", stdout=writing) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == (b"", 141)
    assert_unharmed(work)


def test_an_endless_input_ends_with_its_reader(work):
    line = f"(echo well,sick; yes 1,0) 2>/dev/null | {DECIDE} | head -2; exit ${{PIPESTATUS[1]}}"
    result = work.shell(line)
    assert (result.status, result.err, result.out.splitlines()[1]) == (141, "", "1,0,wait,0")


@pytest.mark.parametrize(
    ("flags", "header", "row", "answer"),
    [
        ("", "well,sick\n", "1,0\n", b"1,0,wait,0\n"),
        ("", "well;sick\r\n", "0,9;0,1\r\n", b"0,9;0,1;wait;1\n"),
        ("--input-format jsonl", "", '{"well":1,"sick":0}\n', b"1,0,wait,0\n"),
    ],
)
def test_rows_flow_from_a_slow_pipe(work, flags, header, row, answer):
    with running(work, f"{DECIDE} {flags}") as process:
        send(process, header + row)
        assert b"decision" in process.stdout.readline()
        assert process.stdout.readline() == answer
        send(process, row)
        assert process.stdout.readline() == answer
        assert (process.communicate(), process.returncode) == ((b"", b""), 0)


def test_a_bad_row_ends_the_run_while_the_pipe_is_open(work):
    with running(work, DECIDE) as process:
        send(process, "well,sick\nx,0\n")
        assert process.wait() == 1


@pytest.mark.parametrize(
    "line",
    [
        "bayescost decide <(cat in.csv) -c <(cat costs.yaml) -o >(cat) | cat",
        f"cat in.csv | {DECIDE} /dev/stdin -o /dev/stdout",
        f"mkfifo a b; cat in.csv > a & {DECIDE} a -o b & cat b; wait $! && test -p b",
    ],
)
def test_pipes_by_name(work, line):
    result = work.shell(line)
    assert result.status == 0
    assert_decided(result.out)


def test_dev_stdout_keeps_its_place_in_a_shared_log(work):
    work.shell(f"(echo before; {DECIDE} in.csv -o /dev/stdout --report /dev/stderr; echo after) > log 2>&1")
    assert work.read("log").startswith("before\nid,well,sick,decision,expected_cost\n001,")
    assert work.read("log").endswith("\nafter\n")


@pytest.mark.parametrize(("number", "word"), [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated")])
class TestSignals:
    @staticmethod
    def stop(work, process, number, word):
        process.send_signal(number)
        status = 143 if number == signal.SIGTERM else -number
        assert (process.wait(), process.stderr.read().decode()) == (status, f"bayescost: {word}\n")
        assert_unharmed(work)

    def test_while_waiting_for_a_header(self, work, number, word):
        with running(work, f"{DECIDE} -o out.csv") as process:
            wait_for_temporary_output(work, 0)
            self.stop(work, process, number, word)

    def test_while_waiting_for_more_rows(self, work, number, word):
        with running(work, f"{DECIDE} -o out.csv") as process:
            send(process, PATIENTS)
            wait_for_temporary_output(work, 1)
            self.stop(work, process, number, word)

    def test_while_busy(self, work, number, word):
        with running(work, f"{DECIDE} -o out.csv <(echo well,sick; yes 1,0 2>/dev/null)") as process:
            wait_for_temporary_output(work, 1)
            self.stop(work, process, number, word)

    def test_while_the_output_is_blocked(self, work, number, word):
        work.write("in.csv", MANY)
        with running(work, f"{DECIDE} in.csv --on-bad skip --rejects out.csv") as process:
            process.stdout.read(1000)
            self.stop(work, process, number, word)


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGXCPU, signal.SIGUSR1])
def test_other_signals_kill_after_the_clean_up(work, number):
    with running(work, f"{DECIDE} -o out.csv") as process:
        wait_for_temporary_output(work, 0)
        process.send_signal(number)
        assert process.wait() == -number
    assert_unharmed(work)


@pytest.mark.parametrize(
    ("source", "target", "is_synced"),
    [
        ("in.csv", "in.csv", True),
        ("fifo", "in.csv", True),
        ("in.csv", "out.csv", False),
        ("fifo", "new.csv", False),
    ],
)
def test_what_may_replace_the_input_reaches_the_disk_first(work, monkeypatch, source, target, is_synced):
    monkeypatch.chdir(work.folder)
    os.mkfifo("fifo")
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda number: synced.append((os.fstat(number).st_size, work.read("in.csv")))
    )
    with Outputs([source]) as outputs:
        outputs.open(target, may_replace=[source]).write(b"new")
    assert synced == [(3, PATIENTS)] * is_synced


@pytest.mark.parametrize("has_links", [True, False])
def test_outputs_are_put_back_if_a_later_one_cannot_be_renamed(work, monkeypatch, has_links):
    monkeypatch.chdir(work.folder)
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", Mock(side_effect=PermissionError))

    def write(*names, then=lambda: None):
        with Outputs() as outputs:
            for name in names:
                outputs.open(name).write(b"new")
            then()

    with pytest.raises(BayescostError, match="late: cannot write"):
        write("out.csv", "fresh", "late", then=Path("late").mkdir)
    Path("late").rmdir()
    assert_unharmed(work)
    write("out.csv", "in.csv")
    assert (work.files(), work.read("out.csv"), work.read("in.csv")) == (FILES, "new", "new")


def test_another_users_file_in_a_shared_folder_is_refused_before_the_work(work, monkeypatch):
    work.folder.chmod(0o1777)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(BayescostError, match="another user's file"), Outputs() as outputs:
        outputs.open(str(work.folder / "out.csv"))
    assert_unharmed(work)


def test_sigkill_leaves_the_old_output_whole(work):
    with running(work, f"{DECIDE} -o out.csv") as process:
        send(process, PATIENTS)
        wait_for_temporary_output(work, 1)
        process.kill()
        process.wait()
    assert work.read("out.csv") == "old\n"


def test_nohup_is_respected(work):
    with running(work, f"nohup {DECIDE} -o out.csv") as process:
        wait_for_temporary_output(work, 0)
        process.send_signal(signal.SIGHUP)
        process.communicate(PATIENTS.encode())
    assert_decided(work.read("out.csv"))


@needs_dev_full
@pytest.mark.parametrize(
    "line",
    [
        f"{DECIDE} in.csv --report out.csv > /dev/full",
        f"{DECIDE} in.csv --output-format parquet -o /dev/full",
        f"{DECIDE} in.csv -o out.csv --report /dev/full",
        "bayescost --version > /dev/full",
    ],
)
def test_a_full_device(work, line):
    assert_fails(work, line, "cannot write: No space left")
    assert_unharmed(work)


@pytest.mark.parametrize("format", ["csv", "csv.gz", "parquet"])
def test_a_disk_that_fills_up(work, format):
    work.write("in.csv", "id,well,sick\n" + "".join(f"{row**3},1,0\n" for row in range(20_000)))
    assert_fails(
        work, f"ulimit -f 8; {DECIDE} in.csv -o out.csv --output-format {format}", "out.csv: cannot write"
    )
    assert_unharmed(work)


@pytest.mark.parametrize("flags", ["--limit treat=1", "--input-format parquet"])
def test_no_room_to_spool_a_pipe(work, flags):
    work.write("in.csv", MANY)
    assert_fails(work, f"ulimit -f 8; {DECIDE} {flags} -o out.csv < in.csv", "temporary copy")
    assert_unharmed(work)


def test_a_truncated_archive(work):
    work.write("in.csv", gzip.compress(MANY.encode())[:-100])
    assert_fails(work, f"{DECIDE} in.csv --input-format csv.gz -o out.csv", "truncated")
    assert_unharmed(work)


@pytest.mark.parametrize(
    ("flags", "naming", "status"),
    [
        ("in.csv -o nowhere/out.csv", "nowhere/out.csv: cannot write", 1),
        ("in.csv -o .", "Is a directory", 1),
        ("in.csv -o ''", "name is empty", 2),
        ("in.csv -o out.csv --report ./out.csv", "two outputs", 2),
        ("in.csv -o costs.yaml", "would destroy", 2),
        ("in.csv --report in.csv", "would destroy", 2),
        ("in.csv >> in.csv", "would destroy", 2),
        ("missing.csv -o out.csv", "missing.csv: cannot read", 1),
        (". -o out.csv", "lies in the input folder", 2),
        ("<&-", "stdin: cannot read", 1),
        ("in.csv --report out.csv >&-", "stdout: cannot write", 1),
    ],
)
def test_unusable_files(work, flags, naming, status):
    assert_fails(work, f"{DECIDE} {flags}", naming, status=status)
    assert_unharmed(work)
    assert work.read("in.csv") == PATIENTS


@pytest.mark.parametrize(
    ("name", "mode", "naming"),
    [("out.csv", 0o444, "out.csv: cannot write"), (".", 0o555, "its folder"), ("in.csv", 0, "cannot read")],
)
def test_forbidden_files(work, unprivileged, name, mode, naming):
    (work.folder / name).chmod(mode)
    assert_fails(work, f"{unprivileged} {DECIDE} in.csv -o out.csv", naming, "Permission denied")
    (work.folder / name).chmod(0o700)
    assert_unharmed(work)


def test_no_standard_stream_is_needed(work):
    assert work.shell("bayescost decide in.csv -c costs.yaml -o out.csv <&- >&- 2>&-").status == 0
    assert_decided(work.read("out.csv"))


def test_a_warning_for_a_closed_stderr_stays_out_of_the_data(work):
    work.write("in.csv", PATIENTS + "004,x,x\n")
    assert_decided(work.run("decide in.csv -c costs.yaml --on-bad skip 2>&-").out)


def test_the_output_may_replace_its_input_through_a_link(work):
    (work.folder / "in.csv").chmod(0o640)
    (work.folder / "link.csv").symlink_to("in.csv")
    work.run("decide in.csv -c costs.yaml -o link.csv")
    assert_decided(work.read("in.csv"))
    assert (work.folder / "link.csv").is_symlink()
    assert stat.S_IMODE((work.folder / "in.csv").stat().st_mode) == 0o640
    assert work.files() == sorted([*FILES, "link.csv"])


def test_a_new_output_follows_the_umask(work):
    work.shell(f"umask 027; {DECIDE} in.csv -o new.csv")
    assert stat.S_IMODE((work.folder / "new.csv").stat().st_mode) == 0o640
