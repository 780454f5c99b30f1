"""Under a 1 GB memory cap, each limit is refused by name and large jobs below the limits work."""

import sys

import pytest

from support import PATIENTS, SICK_COSTS, parse_csv

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")

CAP = "ulimit -v 1000000;"
MIB = 1 << 20


def refusal(work, line):
    result = work.shell(f"{CAP} {line}")
    assert result.status == 1, result.err
    return result.err


@pytest.mark.parametrize(
    ("start", "endless", "flags", "naming"),
    [
        ("", "cat /dev/zero", "", "line 1"),
        ("", "yes '\"a\",' | tr -d '\\n'", "", "line 1"),
        ("well,sick\n1,0\n", "yes 1, | tr -d '\\n'", "", "line 3"),
        ('well,sick\n1,"0\n', "yes 1,0", "", "line 2: a quote opens"),
        ('{"well":"', "yes | tr -d '\\n'", "--input-format jsonl", "line 1"),
    ],
)
def test_an_endless_record(work, start, endless, flags, naming):
    work.job(start)
    message = refusal(
        work, f"(cat table.csv; {endless}) | bayescost decide -c costs.yaml --on-bad skip {flags}"
    )
    assert naming in message
    assert "limit of 16 MiB" in message


def test_a_record_of_a_million_quoted_line_breaks(work):
    arguments = work.job("well,sick\n" + '"abcde\nfghij",' * (17 * MIB // 14))
    assert "limit of 16 MiB" in refusal(work, f"bayescost decide {arguments}")


def test_a_small_archive_of_a_huge_record(work):
    work.job(PATIENTS)
    work.shell("head -c 20M /dev/zero | tr '\\0' a | gzip -1 > a.gz; cat $(yes a.gz | head -100) > in.csv.gz")
    assert "limit of 16 MiB" in refusal(work, "bayescost decide in.csv.gz -c costs.yaml")


@pytest.mark.parametrize(
    "table", ["," * 15 * MIB + "well,sick\n", "well;sick\n" + ";" * 15 * MIB + "1\n"], ids=["header", "row"]
)
def test_millions_of_columns(work, table):
    assert "limit of 100,000" in refusal(work, f"bayescost decide {work.job(table)}")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
COST_FILES = {
    "long": (SICK_COSTS + "#" * 17 * MIB, "limit of 16 MiB"),
    "aliases": (SICK_COSTS + ALIASES, "limit of 16 MiB"),
    "deep yaml": ("costs: " + "[" * 100_000 + "]" * 100_000, "limit of 100"),
    "deep formula": (SICK_COSTS.replace("10", "(" * 1000 + "1" + ")" * 1000), "limit of 100"),
}


@pytest.mark.parametrize(("costs", "naming"), COST_FILES.values(), ids=COST_FILES)
def test_cost_files(work, costs, naming):
    assert naming in refusal(work, f"bayescost decide {work.job(PATIENTS, costs)}")


def test_endless_groups(work):
    work.job(PATIENTS)
    rows = "echo id,well,sick; seq 1 inf | sed 's/$/,1,0/'"
    assert "limit of 10,000" in refusal(work, f"({rows}) | bayescost report -c costs.yaml --by id")


def test_a_record_just_below_the_limit(work):
    row = '"' + "a,\n" * (5 * MIB) + '",1,0'
    arguments = work.job(f"id,well,sick\n{row}")
    result = work.shell(f"{CAP} bayescost decide {arguments} -q")
    assert result.status == 0, result.err
    assert result.out.endswith(f"expected_cost\n{row},wait,0\n")


def test_a_thousand_classes_in_two_thousand_columns(work):
    classes = [f"c{number}" for number in range(1000)]
    lines = [[f"p_{name}" for name in classes] + [f"x{number}" for number in range(1000)]]
    lines += [["01"[row == column] for column in range(2000)] for row in range(0, 1000, 10)]
    table = "Scores\n" + "".join(",".join(line) + "\n" for line in lines)
    arguments = work.job(table, f"classes: [{', '.join(classes)}]\ncosts: zero-one\n")
    result = work.shell(f"{CAP} bayescost decide {arguments}")
    assert [row["decision"] for row in parse_csv(result.out)] == classes[::10], result.err


def test_every_thread_of_a_large_machine_fits_under_the_cap(work):
    arguments = work.job("id,well,sick\n" + "a,0.2,0.8\n" * 500_000)
    work.write(
        "many_cores.py",
        "import os\nos.sched_getaffinity = lambda _: range(64)\nimport bayescost_cli.__main__",
    )
    flags = "--limit treat=3 -o out.parquet --report risk.html"
    result = work.shell(f"{CAP} python many_cores.py decide {arguments} {flags}")
    assert (result.status, result.err) == (0, "")
