"""What surrounds the commands: help, version and completion."""

import re
from importlib.metadata import version

import pytest

from bayescost_cli.commands import COMMANDS


@pytest.mark.parametrize("program", ["bayescost", "python -m bayescost_cli"])
def test_the_version_is_the_packages(work, program):
    assert work.shell(f"{program} --version").out == f"bayescost {version('bayescost-cli')}\n"


def test_the_list_of_commands_cuts_no_sentence_short(work):
    lines = work.shell("COLUMNS=80 bayescost --help").out.partition("Commands:\n")[2].splitlines()
    assert tuple(line.split()[0] for line in lines) == COMMANDS
    assert [line for line in lines if line.endswith("...")] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example_of_its_command(work, command):
    assert f"bayescost {command} " in work.run(f"{command} -h").out.partition("Example")[2]


@pytest.mark.parametrize(
    ("typed", "offered"), [("bayescost cal", "calibrate"), ("bayescost decide --limi", "--limit")]
)
def test_the_shell_completes_commands_and_flags(work, typed, offered):
    request = f"_BAYESCOST_COMPLETE=complete_bash COMP_WORDS='{typed}' COMP_CWORD={typed.count(' ')}"
    assert work.shell(f"{request} bayescost").out.split() == [offered]


def test_the_help_of_decide_leads_with_a_handful_of_flags_and_ends_with_those_easily_confused(work):
    _, needed, *_, others, confused = work.run("decide -h").out.partition("Arguments:")[2].split("\n\n")
    assert re.findall(r"(?m)^  (?:-\w, )?--(\S+)", needed) == [
        "costs",
        "prob",
        "model",
        "label",
        "output",
        "report",
    ]
    assert re.findall(r"--\S+", others) == ["--help"]
    assert {"--labels", "--versus", "--treatment", "--prob-classes"} <= set(confused.split())
