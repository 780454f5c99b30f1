"""The table of commands."""

import importlib
from collections.abc import Sequence
from typing import Annotated

import typer

from bayescost_cli import __version__
from bayescost_cli.cli.command import Command, GroupedHelp

# Each is the command of that name in the module of that name.
COMMANDS = (
    "decide",
    "report",
    "init",
    "explain",
    "fit",
    "calibrate",
    "price",
    "merge",
    "sql",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"bayescost {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Give each row of a table the action with the least expected cost, and report the risk.

    \b
    Example:
      bayescost init --classes ok,fraud > costs.yaml
      bayescost decide scores.csv -c costs.yaml > decisions.csv
    """


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        name="bayescost",
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in commands:
        app.command(name, cls=GroupedHelp)(_load(name).callback(_flags_of_any_command))
    return app


def _load(name: str) -> Command:
    command: Command = getattr(importlib.import_module(f"bayescost_cli.cli.{name}"), name)
    return command


def _flags_of_any_command() -> set[str]:
    return {flag for name in COMMANDS for flag in _load(name).flags}


def run_app(arguments: list[str]) -> int:
    """Loads only the command that is asked for, as start-up time counts in a pipe."""
    commands = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    try:
        typer.main.get_command(build_app(commands))(arguments, prog_name="bayescost")
    except SystemExit as exit:
        return int(exit.code or 0)
    return 0
