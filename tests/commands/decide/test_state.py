"""`--state`: hard bounds over many runs, rows that come again, and a file that cannot be used."""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from in_process import run

from bayescost_cli import api
from bayescost_cli.commands.decide import passes
from bayescost_cli.commands.decide.state import file as state_file
from bayescost_cli.core.errors import BayescostError, ReaderGoneError
from bayescost_cli.tables.io.sink import Sink

from docs.pages import blocks
from support import ROOT, SICK_COSTS, STORED, parse_csv, parse_json

HEADER = "id,day,ward,hours,sick\n"
PRICES = pytest.mark.parametrize("price", [", price: 0", ""], ids=["priced", "solved"])


def beds(bound=10, price=", price: 0", per="[day:day, ward]", use="hours", name="beds"):
    keys = f"sum: {{treat: {use}}}, at_most: {bound}, per: {per}, hard: true{price}"
    return f"{SICK_COSTS}constraints:\n  {name}: {{{keys}}}\n"


def patients(ids, ward="a", hours=3, sick=0.9):
    return "".join(f"{id},2026-04-01,{ward},{hours},{sick}\n" for id in ids)


def decide(work, rows, flags="", costs=None, header=HEADER, output="out.csv"):
    work.write("in.csv", header + rows)
    flags = f"--prob sick=sick -q --state s.db -o {output} --report r.json {flags}"
    run(work, f"decide in.csv {flags}", costs or beds())
    return parse_csv(work.read(output)) if output == "out.csv" else None


def initials(rows):
    return "".join(row["decision"][:1] or "-" for row in rows)


def report(work):
    return parse_json(work.read("r.json"))


def query(work, statement):
    with closing(sqlite3.connect(work.folder / "s.db")) as state, state:
        return state.execute(statement).fetchall()


def used(work):
    return dict(query(work, "SELECT per, amount FROM used WHERE amount"))


class TestBounds:
    def test_runs_of_any_size_decide_as_one_loop_would(self, work, monkeypatch):
        monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 7)
        random, left, wanted, lines = np.random.default_rng(0), Counter(), "", []
        for id in range(120):
            ward, hours, sick = (
                random.choice(["a", "b"]),
                random.integers(1, 30) / 10,
                random.choice([0, 0.9]),
            )
            fits = sick and round(left[ward] + hours, 6) <= 25
            left[ward] += hours * bool(fits)
            wanted += "t" if fits else "w"
            lines.append(patients([id], ward, hours, sick))
        parts = [lines[:1], lines[1:50], [], lines[50:]]
        assert "".join(initials(decide(work, "".join(part), costs=beds(25))) for part in parts) == wanted

    def test_without_a_price_the_input_is_solved_within_what_is_left(self, work):
        assert initials(decide(work, patients("ab"), costs=beds(price=""))) == "tt"
        rows = patients("c", sick=0.5) + patients("d", sick=0.95) + patients("e", ward="b")
        assert initials(decide(work, rows, costs=beds(price=""))) == "wtt"
        figures = report(work)["constraints"]["beds"]
        assert (figures["earlier"], figures["expected"], figures["met"]) == (6, 6, True)
        assert [group["earlier"] for group in figures["groups"].values()] == [6, 0]

    @PRICES
    def test_a_bound_may_change_between_runs(self, work, price):
        found = [initials(decide(work, patients("abc"), costs=beds(n, price))) for n in (7, 2, 9)]
        assert [each.count("t") for each in found] == [2, 0, 1]

    @pytest.mark.parametrize("change", [{"per": "ward"}, {"use": "60 * hours"}])
    def test_what_a_bound_counts_may_not(self, work, change):
        decide(work, patients("ab"))
        with pytest.raises(
            BayescostError, match=r'earlier runs counted "beds" as {per: .*{treat: hours}}, not'
        ):
            decide(work, patients("c"), costs=beds(**change))
        assert initials(decide(work, patients("cde"), costs=beds(name="cots", **change)))
        assert '"cots" is new, so it counts from 0' in report(work)["warnings"][0]

    def test_a_group_is_one_however_it_is_spelled(self, work):
        found = [initials(decide(work, patients("ab", ward))) for ward in ("East", " EAST", "7", "7.0")]
        assert found == ["tt", "tw"] * 2

    def test_weights_count(self, work):
        assert [initials(decide(work, patients("a"), "--weight hours")) for _ in "12"] == ["t", "w"]

    def test_a_what_if_starts_from_what_is_left_and_spends_nothing(self, work):
        costs = beds("cap") + "params: {cap: 7}\n"
        decide(work, patients("ab"), costs=costs)
        decide(work, patients("cde"), "--sweep cap=12", costs)
        assert report(work)["sweep"][0]["expected"] == pytest.approx(2 * 1.1 + 9)
        assert used(work) == {"2026-04-01 / a": 6}

    @PRICES
    def test_merged_runs_share_the_bound(self, work, price):
        for number, ids in enumerate(("a", "bc", "de", "")):
            decide(work, patients(ids), costs=beds(price=price, per="ward"))
            shutil.copy(work.folder / "r.json", work.folder / f"{number}.json")
        figures = parse_json(work.run("merge 1.json 2.json 3.json --format json").out)["constraints"]["beds"]
        assert (figures["earlier"], figures["expected"], figures["bound"]) == (3, 6, 10)

    def test_a_period_needs_a_state_or_trust(self, work):
        work.write("in.csv", HEADER + patients("a"))
        line = "in.csv --prob sick=sick -o out.csv"
        with pytest.raises(BayescostError, match=r"--state FILE.*--trust periods"):
            run(work, f"decide {line}", beds(price=""))
        run(work, f"decide {line} -q --trust periods", beds())
        run(work, f"decide {line} -q", beds(per="ward"))
        run(work, f"report {line}", beds())

    def test_a_state_with_nothing_to_keep_is_refused(self, work):
        with pytest.raises(BayescostError, match="add hard: true"):
            decide(work, patients("a"), costs=beds().replace(", hard: true", ""))

    def test_a_job_file_and_the_api_share_it(self, work):
        (work.folder / "desk").mkdir()
        work.write("desk/job.yaml", "state: s.db\nid: id\nfallback: wait\nprob: {sick: sick}\n")
        work.write("in.csv", HEADER + patients("ab") + patients("c", sick="?"))
        run(work, "decide in.csv --job desk/job.yaml -q -o out.csv", beds())
        frame = pd.DataFrame({"id": [*"bde"], "day": "2026-04-01", "ward": "a", "hours": 3.0, "sick": 0.9})
        costs, state = work.folder / "costs.yaml", work.folder / "desk/s.db"
        for _ in range(2):
            found = api.decide(frame, costs, prob={"sick": "sick"}, state=state, id="id", add=["why"])
            assert list(found["why"]) == ["cheapest", "cheapest", "full: beds"]
        assert len(api.decide(frame, costs, prob={"sick": "sick"}, whole=True, trust="repeats")) == 3


class TestReplays:
    @PRICES
    @pytest.mark.parametrize("block", [1, 100])
    def test_a_row_is_decided_and_charged_once(self, work, monkeypatch, price, block):
        monkeypatch.setattr(passes, "MOST_BATCH_ROWS", block)
        costs = beds(price=price)
        first = decide(work, patients("aab") + patients("c", hours=5, sick=0.3), "--id id --add why", costs)
        assert (initials(first), report(work)["run"]["replayed"]) == ("tttw", 1)
        again = decide(
            work, patients("c", hours=5, sick=0.3) + patients("bdd"), "--id id --add why", beds(99, price)
        )
        assert (again[:2], initials(again)) == ([first[3], first[2]], "wttt")
        figures = report(work)["constraints"]["beds"]
        assert (figures["earlier"], figures["expected"], used(work)) == (6, 3, {"2026-04-01 / a": 9})

    def test_a_limit_counts_the_rows_that_come_again(self, work):
        decide(work, patients("a", sick=0.4), "--id id")
        assert (
            initials(decide(work, patients("b") + patients("a", sick=0.4), "--id id --limit treat=1")) == "wt"
        )

    @PRICES
    def test_the_same_id_with_other_cells_is_a_bad_row(self, work, price):
        costs, rows = beds(price=price), patients("ab", hours=1) + patients("b", sick=0.8) + patients([""])
        decide(work, patients("a"), "--id id", costs)
        with pytest.raises(BayescostError, match='line 2, column "id": "a" came before with other cells'):
            decide(work, patients("ab", hours=1), "--id id", costs)
        assert initials(decide(work, rows, "--id id --on-bad blank --rejects bad.csv", costs)) == "-t--"
        assert [row["line"] for row in parse_csv(work.read("bad.csv"))] == ["2", "4", "5"]
        assert (report(work)["bad_rows"], used(work)) == (3, {"2026-04-01 / a": 4})

    def test_the_columns_may_come_in_another_order(self, work):
        decide(work, patients([7]), "--id id")
        decide(work, "0.9,,3.0,a,2026-04-01,7.0\n", "--id id", header="sick,note,HOURS,ward,day,id\n")
        assert report(work)["run"]["replayed"] == 1

    @pytest.mark.parametrize(
        ("cells", "is_same"),
        [
            ("2026-04-01 09:10:00.000,EAST,12.5,1e-05", True),
            ("2026-04-01T09:10:00+00:00, east,12.500,0.000010", True),
            ("2026-04-01 09:01,East,12.50,0.00001", False),
            ("2026-04-10 09:10,East,12.50,0.00001", False),
            ("2026-04-01 09:10,East,125,0.00001", False),
            ("2026-04-01 09:10,East,0.00001,1", False),
        ],
    )
    def test_another_export_may_spell_the_cells_otherwise(self, work, cells, is_same):
        decide(work, "a,2026-04-01 09:10,East,12.50,0.00001\n", "--id id")
        decide(work, f"a,{cells}\n", "--id id --on-bad skip")
        assert (report(work)["run"]["replayed"], report(work)["bad_rows"]) == (is_same, not is_same)

    def test_an_estimator_s_scores_are_no_cells_of_the_row(self, work):
        frame, costs = pd.DataFrame({"id": ["a"], "age": [70]}), work.write("c.yaml", SICK_COSTS)
        for sick in (0.9, 0.01):
            scores = np.array([[1 - sick, sick]])
            model = SimpleNamespace(classes_=["well", "sick"], predict_proba=lambda _, p=scores: p)
            found = api.decide(frame, costs, model=model, state=work.folder / "s.db", id="id")
            assert list(found["decision"]) == ["treat"]

    def test_any_text_may_be_an_id(self, work):
        ids = ["a\0b", "a\0c", 'q"', "\\", "é", "A", "a", "01", "1", "x'); --"]
        frame = pd.DataFrame({"id": ids, "day": "2026-04-01", "ward": "\0'", "hours": 1, "sick": 0.9})
        costs, flags = work.write("c.yaml", beds(99)), {"prob": {"sick": "sick"}, "id": "id"}
        for part in (frame[:1], frame, frame):
            api.decide(part, costs, state=work.folder / "s.db", **flags)
        assert list(used(work).values()) == [len(ids)]

    def test_a_random_action_comes_again_with_its_propensity(self, work):
        flags = "--id id --explore 0.6 --add why --seed "
        first = decide(work, patients(range(40)), flags + "1", SICK_COSTS)
        assert {row["why"] for row in first} == {"cheapest", "explored"}
        assert decide(work, patients(range(40)), flags.replace("0.6", "0.2") + "2", SICK_COSTS) == first

    def test_a_decision_outlasts_the_costs_that_made_it(self, work):
        first = decide(work, patients("a"), "--id id")
        assert decide(work, patients("a"), "--id id", beds() + "allow: {treat: hours < 1}\n") == first
        assert report(work)["expected"]["total"] == pytest.approx(1.1)
        with pytest.raises(BayescostError, match="no longer has"):
            decide(work, patients("a"), "--id id", SICK_COSTS.replace("treat", "admit"))

    def test_the_manual_s_pruning_forgets_only_what_is_old(self, work):
        decide(work, patients("ab"), "--id id", beds(name="desk"))
        for table in ("used", "decided"):
            query(work, f"UPDATE {table} SET stored = stored - 100 * 86400")
        decide(work, patients("c", "b"), "--id id", beds(name="desk"))
        with closing(sqlite3.connect(work.folder / "s.db")) as state:
            state.executescript(*blocks(ROOT / "docs/reference/bounds.md", "sql"))
        assert (used(work), query(work, "SELECT id FROM decided")) == ({"2026-04-01 / b": 3}, [("c",)])

    def test_a_state_of_format_1_opens(self, work):
        stored = STORED / "states/format_1"
        shutil.copy(stored / "state.db", work.folder / "s.db")
        rows, costs = (stored / "rows.csv").read_text(), (stored / "costs.yaml").read_text()
        found = decide(
            work, rows + patients("z", "East", 1) * 2 + patients("y", "East", 2), "--id id", costs, ""
        )
        assert (initials(found), report(work)["run"]["replayed"]) == ("ttwttttw", 6)


class TestFailures:
    @pytest.mark.parametrize("name", ["out.csv", "r.json"])
    def test_an_output_that_fails_at_the_last_moment_spends_nothing(self, work, monkeypatch, name):
        decide(work, patients("a"), "--id id")
        old, finish = work.read("out.csv"), Sink.finish

        def finish_and_lose(sink):
            finish(sink)
            for temporary in work.folder.glob(f".{name}.*") if sink.path == "r.json" else ():
                temporary.unlink()

        monkeypatch.setattr(Sink, "finish", finish_and_lose)
        with pytest.raises(BayescostError, match="cannot write"):
            decide(work, patients("abc"), "--id id")
        assert (used(work), query(work, "SELECT id FROM decided")) == ({"2026-04-01 / a": 3}, [("a",)])
        assert work.read("out.csv") == old

    def test_a_stream_is_charged_only_for_the_rows_that_left(self, work, monkeypatch):
        monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 2)
        rows = patients("abcdefgh", hours=1) + patients("x", sick="?")
        with (work.folder / "stream").open("w") as stream, pytest.raises(BayescostError, match="line 10"):
            decide(work, rows, output=f"/dev/fd/{stream.fileno()}")
        assert used(work) == {"2026-04-01 / a": len(parse_csv(work.read("stream")))}

    def test_a_closed_stream_is_charged_nothing(self, work):
        reading, writing = os.pipe()
        os.close(reading)
        with closing(os.fdopen(writing, "w")), pytest.raises(ReaderGoneError):
            decide(work, patients("abc"), output=f"/dev/fd/{writing}")
        assert initials(decide(work, patients("abc"))) == "ttt"

    @pytest.mark.parametrize(
        "flags", ["--state out.csv", "--state in.csv", "--state costs.yaml", "--state ''"]
    )
    def test_the_state_is_no_input_or_output(self, work, flags):
        work.write("in.csv", HEADER + patients("a"))
        with pytest.raises(BayescostError, match=r"destroy|file's name"):
            run(work, f"decide in.csv --prob sick=sick -o out.csv {flags}", beds())
        assert work.files() == ["costs.yaml", "in.csv"]

    @pytest.mark.parametrize("content", ["\n", "a shopping list\n" * 99, None])
    def test_any_other_file_is_left_alone(self, work, content):
        if content:
            work.write("s.db", content)
        else:
            query(work, "CREATE TABLE used (x)")
        self.assert_refused(work, "s.db: this is not a state file")

    def test_a_later_format(self, work):
        decide(work, patients("a"))
        query(work, "PRAGMA user_version = 2")
        self.assert_refused(work, "newer format")

    def test_a_full_disk(self, work, monkeypatch):
        """Past this limit, SQLite fails just as it does when the disk has no room."""
        decide(work, patients("a"), "--id id")
        connect = sqlite3.connect

        def connect_without_room(*arguments, **keywords):
            database = connect(*arguments, **keywords)
            database.execute("PRAGMA max_page_count = 1")
            return database

        monkeypatch.setattr(sqlite3, "connect", connect_without_room)
        self.assert_refused(work, "the disk is full", patients(range(500)))

    @staticmethod
    def assert_refused(work, naming, rows=None):
        before, _ = (work.folder / "s.db").read_bytes(), work.write("out.csv", "old")
        with pytest.raises(BayescostError, match=naming):
            decide(work, rows or patients("b"), "--id id")
        assert ((work.folder / "s.db").read_bytes(), work.read("out.csv")) == (before, "old")

    @pytest.mark.parametrize(
        ("limit", "naming"),
        [
            ("chmod 444 s.db", "read-only"),
            ("chmod 555 .", "the file and its folder"),
            ("ulimit -f 24", "check the disk"),
        ],
    )
    def test_a_file_that_the_system_will_not_write(self, work, unprivileged, limit, naming):
        decide(work, patients("a"), "--id id")
        work.write("in.csv", HEADER + patients(range(2000)))
        line = "bayescost decide in.csv -c costs.yaml --prob sick=sick --state s.db --id id"
        result = work.shell(f"{limit}; {unprivileged} {line}")
        work.shell("chmod 755 . s.db")
        assert (result.status, result.out, naming in result.err) == (1, "", True), result.err
        assert (used(work), query(work, "SELECT id FROM decided")) == ({"2026-04-01 / a": 3}, [("a",)])

    def test_a_wait_is_said_and_has_an_end(self, work, monkeypatch):
        decide(work, patients("a"))
        monkeypatch.setattr(state_file, "_QUIET_SECONDS", 0)
        with closing(sqlite3.connect(work.folder / "s.db", check_same_thread=False)) as other:
            other.execute("BEGIN IMMEDIATE")
            with monkeypatch.context() as hurry:
                hurry.setattr(state_file, "MOST_SECONDS_WAITED", 0.05)
                with pytest.raises(BayescostError, match="another run has kept"):
                    decide(work, patients("b"))
            monkeypatch.setattr(state_file.time, "sleep", lambda _: other.rollback())
            assert initials(decide(work, patients("b"))) == "t"
        assert "waiting up to 60 seconds" in report(work)["warnings"][0]

    def test_runs_that_are_killed(self):
        done = subprocess.run(
            [sys.executable, ROOT / "tests/crashes.py", "--kills", "5"], capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
