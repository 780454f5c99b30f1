"""What a live system needs of each row: a reason, an action though it is bad, and a report after a stop."""

import signal

import pytest
from in_process import output

from bayescost_cli.commands.decide import passes
from bayescost_cli.core.errors import BayescostError

from support import PATIENTS, SICK_COSTS, parse_csv, parse_json, running


def reasons(work, table, more, flags=""):
    rows = parse_csv(output(work, table, f"--prob sick=sick --add why {flags}", costs=SICK_COSTS + more))
    return [row["why"] for row in rows]


class TestWhy:
    @pytest.mark.parametrize("block", [1, 100])
    def test_the_bound_that_was_full_in_the_row_s_turn(self, work, monkeypatch, block):
        monkeypatch.setattr(passes, "MOST_BATCH_ROWS", block)
        more = """constraints:
          beds: {sum: {treat: 1}, at_most: 2, price: 0, hard: true}
          drug: {sum: {treat: dose}, at_most: 5, price: 0, hard: true}
        """
        found = reasons(work, "dose,sick\n3,0.9\n3,0.9\n1,0.9\n0,0.9\n0,0\n", more)
        assert found == ["cheapest", "full: drug", "cheapest", "full: beds", "cheapest"]

    def test_the_price_that_weighs_most(self, work):
        more = """constraints:
          beds: {sum: {treat: 1}, at_most: 2, price: 2}
          drug: {sum: {treat: dose}, at_most: 5, price: 1}
          work: {sum: {treat: trial}, at_least: 1, price: 3}
        """
        found = reasons(work, "dose,trial,sick\n0,0,0.3\n9,0,0.9\n0,2,0\n0,0,0.9\n", more)
        assert found == ["price: beds", "price: drug", "price: work", "cheapest"]

    def test_the_solved_bound_that_the_row_would_break(self, work):
        more = """limits: {treat: 2}\nconstraints:
          slack: {sum: {treat: 1}, at_most: 99}
          drug: {sum: {treat: dose}, at_most: 5}
        """
        found = reasons(work, "dose,sick\n9,1\n1,0.9\n1,0.8\n1,0.5\n", more)
        assert found == ["constraint: drug", "cheapest", "cheapest", "limit: treat"]

    def test_a_barred_action_counts_only_if_it_is_known_to_be_cheaper(self, work):
        costs = "costs: {well: {wait: 0, treat: fee}, sick: {wait: 10, treat: fee}}\nallow: {treat: open}\n"
        table = "open,fee,sick\n0,1,0.5\n0,,0.5\n0,5,0.5\n0,9,0.5\n1,1,0.5\n"
        rows = parse_csv(output(work, table, "--prob sick=sick --add why", costs=costs))
        assert [row["why"] for row in rows] == ["allow: treat"] + ["cheapest"] * 4


class TestFallback:
    def test_a_bad_row_gets_it_whatever_allow_and_the_limits_say(self, work):
        costs, table = SICK_COSTS + "allow: {treat: age > 9}\n", "age,sick\n5,?\n50,0.9\n,0.9\n"
        flags = (
            "--prob sick=sick --fallback Treat --limit treat=1 --add margin --rejects bad.csv --report r.json"
        )
        rows = parse_csv(output(work, table, flags, costs=costs))
        found = [(row["decision"], row["expected_cost"], row["runner_up"]) for row in rows]
        assert found == [("treat", "", ""), ("treat", "1.1", "wait"), ("treat", "", "")]
        report = parse_json(work.read("r.json"))
        assert (report["rows"], report["bad_rows"], len(parse_csv(work.read("bad.csv")))) == (1, 2, 2)

    @pytest.mark.parametrize("use", ["{treat: 1}", "{treat: well}", 'well * (action == "treat")'])
    def test_a_hard_bound_refuses_only_the_actions_that_it_counts(self, work, use):
        costs = SICK_COSTS + f"constraints:\n  beds:\n    sum: {use}\n    at_most: 9\n    hard: true\n"
        assert output(work, PATIENTS + "004,?,?\n", "--fallback wait", costs=costs).endswith("?,wait,\n")
        with pytest.raises(BayescostError, match='hard bound counts "treat"'):
            output(work, PATIENTS, "--fallback treat", costs=costs)

    def test_a_hard_bound_may_count_the_outcome_itself(self, work):
        costs = "truth: number\ncosts: {wait: truth, treat: 2}\n"
        costs += "constraints: {c: {sum: {treat: truth}, at_most: 9, hard: true}}"
        assert output(work, "m\n5\n?\n", "--forecast m --fallback wait", costs=costs).endswith("?,wait,\n")
        with pytest.raises(BayescostError, match='hard bound counts "treat"'):
            output(work, "m\n5\n", "--forecast m --fallback treat", costs=costs)

    @pytest.mark.parametrize(("flags", "naming"), [("pray", "pray"), ("wait --on-bad skip", "leaves it out")])
    def test_refusals(self, work, flags, naming):
        with pytest.raises(BayescostError, match=naming):
            output(work, PATIENTS, f"--fallback {flags}")


class TestStopped:
    @staticmethod
    def start(work, source=""):
        work.write("costs.yaml", SICK_COSTS)
        return running(work, f"bayescost decide {source} -c costs.yaml --on-bad skip --report r.json")

    @pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, -signal.SIGINT), (signal.SIGHUP, 129)])
    def test_an_idle_pipe(self, work, number, status):
        with self.start(work) as process:
            process.stdin.write((PATIENTS + "004,?,?\n005,1,0\n").encode())
            process.stdin.flush()
            while not process.stdout.readline().startswith(b"005"):
                assert process.poll() is None
            process.send_signal(number)
            assert process.wait() == status
        report = parse_json(work.read("r.json"))
        assert (report["rows"], report["bad_rows"], report["run"]["stopped"]) == (4, 1, True)

    def test_the_block_that_is_leaving_is_finished_and_counted(self, work):
        work.write("in.csv", "well,sick\n" + "0.9,0.1\n" * 200_000)
        with self.start(work, "in.csv --limit wait=150000") as process:
            first = process.stdout.read(1000)
            process.terminate()
            process.terminate()
            rows = parse_csv((first + process.stdout.read()).decode())
            assert process.wait() == 143
        report = parse_json(work.read("r.json"))
        assert 0 < len(rows) == report["rows"] < 200_000
        assert report["limits"]["wait"]["used"] == sum(row["decision"] == "wait" for row in rows)
