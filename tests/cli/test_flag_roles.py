"""A flag's declaration is all that the commands and the Python interface know of it."""

import pytest

from bayescost_cli import api
from bayescost_cli.api._jobs import _FLAG_OF_KEYWORD
from bayescost_cli.commands import COMMANDS, load_command
from bayescost_cli.core import flags


@pytest.mark.parametrize("command", COMMANDS)
def test_a_role_names_only_commands_that_exist(command):
    for flag in flags.flags_of(load_command(command).job).values():
        assert {*flag.only_for, *flag.not_for} <= set(COMMANDS), flag.name


@pytest.mark.parametrize(
    ("command", "keywords"),
    [
        ("decide", api._RuleOptions),
        ("report", api._ReportOptions),
        ("price", api._HistoryOptions),
        ("fit", api._FitOptions),
    ],
)
def test_each_keyword_is_a_flag_of_the_same_command(command, keywords):
    names = {_FLAG_OF_KEYWORD.get(name, name.replace("_", "-")) for name in keywords.__annotations__}
    assert names - {"classes"} <= load_command(command).flags.keys()  # only an array needs that
