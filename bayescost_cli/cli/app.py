"""The Typer application, whose options and help are made from each command's flags."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from bayescost_cli import __version__
from bayescost_cli.cli.help import GroupedHelp
from bayescost_cli.commands import COMMANDS, Command, load_command
from bayescost_cli.core.flags import INPUTS, Flag, build
from bayescost_cli.core.flags.forms import Switch


def run_app(arguments: list[str]) -> int:
    """Loads only the command that is asked for, as start-up time counts in a pipe."""
    commands = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    try:
        typer.main.get_command(_build_app(commands))(arguments, prog_name="bayescost")
    except SystemExit as exit:
        return int(exit.code or 0)
    return 0


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"bayescost {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")


def _root(version: Annotated[bool, _VERSION] = False) -> None:
    """Give each row of a table the action with the least expected cost, and report the risk.

    \b
    Example:
      bayescost init --classes ok,fraud > costs.yaml
      bayescost decide scores.csv -c costs.yaml > decisions.csv
    """


def _build_app(commands: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        name="bayescost",
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in commands:
        app.command(name, cls=GroupedHelp)(_callback(load_command(name)))
    return app


def _callback(command: Command) -> Callable[..., None]:
    """A function whose signature Typer can read."""

    def call(**typed: Any) -> None:
        values = {}
        for flag in command.flags.values():
            if (words := typed[_identifier(flag)]) not in (None, [], ()):
                is_switch = isinstance(words, bool)
                values[flag.name] = words if is_switch else flag.form.parse(words, f"--{flag.name}")
        if "job" in values:
            from bayescost_cli.cli.job_file import with_job_file

            values = with_job_file(values, command.flags)
        command.run(build(command.job, values))

    parameters = [_parameter(flag, flag.name in command.hidden) for flag in command.flags.values()]
    call.__doc__ = command.run.__doc__
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def _identifier(flag: Flag) -> str:
    return flag.name.replace("-", "_")


def _parameter(flag: Flag, is_hidden: bool) -> inspect.Parameter:
    """Nothing has a default here, so that a job file can give whatever was not typed."""
    kind: Any = list[str] | None
    name, help = f"--{flag.name}", flag.help
    if isinstance(flag.form, Switch):
        kind = bool | None
        if flag.default is None:
            name += f"/--no-{flag.name}"
    elif flag.default not in (None, "", (), {}):
        help += f"  [default: {flag.default}]"
    if flag.name == INPUTS:
        declared = typer.Argument(metavar=flag.metavar, help=help)
    else:
        names = filter(None, (name, flag.short))
        declared = typer.Option(*names, metavar=flag.metavar or None, help=help, hidden=is_hidden)
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(_identifier(flag), keyword, default=None, annotation=Annotated[kind, declared])
