"""`--job`: the same flags, from a file."""

import json
from contextlib import chdir

import pytest

from bayescost_cli.cli.app import run_app
from bayescost_cli.commands import COMMANDS, load_command
from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, UsageError

from support import SICK_COSTS, parse_csv

TABLE = "id,risk,outcome\n1,0.1,well\n2,0.4,sick\n3,0.8,sick\n"
JOB = "inputs: [ward.csv]\ncosts: costs.yaml\nprob: {sick: risk}\n"


@pytest.fixture
def night(work):
    (work.folder / "night").mkdir()
    work.write("night/ward.csv", TABLE)
    work.write("night/costs.yaml", "params: {unused: 1}\n" + SICK_COSTS)

    def run(job, arguments):
        work.write("night/job.yaml", job)
        with chdir(work.folder):
            assert run_app([*arguments.split(), "--job", "night/job.yaml", "-o", "out"]) == 0
        return work.read("out")

    return run


def actions(text):
    return [row["decision"] for row in parse_csv(text)]


def test_paths_are_relative_to_the_file(night, work):
    assert actions(night(JOB + "report: risk.json\n", "decide")) == ["wait", "treat", "treat"]
    assert json.loads(work.read("night/risk.json"))["run"]["inputs"] == ["night/ward.csv"]


def test_the_command_line_wins_flag_by_flag(night, work):
    job = JOB + "limit: {treat: 1}\nkeep: id\nquiet: true\n"
    assert night(job, "decide") == "id,decision,expected_cost\n1,wait,1\n2,wait,4\n3,treat,1.2\n"
    assert actions(night(job, "decide --limit treat=2")) == ["wait", "treat", "treat"]
    work.write("other.csv", "id,risk\n9,0.9\n")
    assert night(job, "decide other.csv") == "id,decision,expected_cost\n9,treat,1.1\n"


def test_a_typed_default_wins_too(night, work):
    work.write("night/ward.csv", TABLE + "4,oops,well\n")
    assert len(actions(night(JOB + "on-bad: blank\n", "decide -q"))) == 4
    with pytest.raises(BayescostError, match="oops"):
        night(JOB + "on-bad: blank\n", "decide --on-bad stop")


def test_one_file_serves_several_commands(night):
    job = JOB + "label: outcome\nkeep: [id]\nformat: json\nmethod: lda\ndialect: spark\n"
    assert json.loads(night(job, "report"))["realized"]["total"] == 2
    assert actions(night(job, "decide -q")) == ["wait", "treat", "treat"]
    assert json.loads(night(job, "calibrate -q"))["classes"] == ["well", "sick"]


def test_the_record_is_that_of_the_same_flags_typed(night, work):
    job = (
        JOB + "sweep: {unused: [2, 3]}\nby: [outcome, id]\nnormalize: yes\nfail-if: rows == 0\nformat: json\n"
    )
    from_file = json.loads(night(job, "report"))["run"]["flags"]
    typed = "--prob sick=risk --sweep unused=2,3 --by outcome --by id --normalize --fail-if 'rows == 0'"
    work.run(f"report night/ward.csv -c night/costs.yaml {typed} --format json -o out")
    assert from_file == json.loads(work.read("out"))["run"]["flags"] | {"job": "night/job.yaml"}
    assert (from_file["prob"], from_file["sweep"], from_file["by"]) == (
        ["sick=risk"],
        ["unused=2,3"],
        "outcome,id",
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("lable: outcome", 'did you mean "label"'),
        ("on_bad: skip", 'did you mean "on-bad"'),
        ("output: x.csv", "pass -o"),
        ("job: other.yaml", "cannot name another"),
        ("label: [a, b]", "single value"),
        ("label:", "has no value"),
        ("limit: treat", "ACTION=N"),
        ("limit: {treat: {a: b}}", "single value"),
        ("keep: [[a]]", "list of values"),
        ("normalize: perhaps", "true or false"),
        ("precision: many", "whole number"),
        ("on-bad: ignore", "the choices are"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(night, line, words):
    with pytest.raises(UsageError) as caught:
        night(f"{JOB}{line}\n", "decide")
    assert "job.yaml, line 4" in str(caught.value)
    assert words in str(caught.value)


def test_no_output_replaces_the_job_file_or_what_it_names(night, work):
    work.write("night/job.yaml", JOB)
    for name in ("job.yaml", "costs.yaml", "ward.csv"):
        before = work.read(f"night/{name}")
        work.fail(f"report --job night/job.yaml --format json -o night/{name}", status=2)
        assert work.read(f"night/{name}") == before


def test_a_flag_has_one_form_in_every_command():
    """Else a key that serves one command could be misread by another."""
    forms = {}
    for name in COMMANDS:
        if "job" in (declared := load_command(name).flags):
            for flag in declared.values():
                assert forms.setdefault(flag.name, (type(flag.form), flag.file)) == (
                    type(flag.form),
                    flag.file,
                )
    assert forms["costs"][1] is flags.File.READ


@pytest.mark.parametrize("stored", ["prob: {sick: gone}", "prob-vector: gone\nprob-classes: too"])
def test_a_typed_way_to_name_the_scores_wins_over_another_in_the_file(work, night, stored):
    work.write("new.csv", "q_well,q_sick\n0.1,0.9\n")
    out = night(f"costs: costs.yaml\n{stored}\n", "decide new.csv --prob-pattern q_{}")
    assert parse_csv(out)[0]["decision"] == "treat"
