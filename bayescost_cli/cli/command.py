"""A command is a function of one job. Its options are made from the job's flags."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from bayescost_cli.core.flags import INPUTS, Flag, build, flags_of
from bayescost_cli.core.flags.forms import Switch

COMMON = "Common options"
_COMMON_FLAGS = ("costs", "prob", "model", "label", "output", "report", "format", "fail-if", "job", "quiet")
_LAST_HEADINGS = ("Bad rows", "Reading the input")


@dataclass(frozen=True)
class Command:
    run: Callable[[Any], None]
    job: type
    flags: Mapping[str, Flag]
    hidden: Collection[str]

    def callback(self, flags_of_any_command: Callable[[], Collection[str]]) -> Callable[..., None]:
        """A function whose signature Typer can read."""

        def call(**typed: Any) -> None:
            values = {}
            for flag in self.flags.values():
                if (words := typed[_identifier(flag)]) not in (None, [], ()):
                    is_switch = isinstance(words, bool)
                    values[flag.name] = words if is_switch else flag.form.parse(words, f"--{flag.name}")
            if "job" in values:
                from bayescost_cli.cli.job_file import read_job_file

                values = read_job_file(values["job"], self.flags, flags_of_any_command) | values
            self.run(build(self.job, values))

        parameters = [_parameter(flag, flag.name in self.hidden) for flag in self.flags.values()]
        call.__doc__ = self.run.__doc__
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call


def command(
    job: type,
    without: Collection[str] = (),
    hidden: Collection[str] = (),
    help: Mapping[str, str] | None = None,
    headings: Mapping[str, Collection[str]] | None = None,
) -> Callable[[Callable[[Any], None]], Command]:
    """`help` rewords, and `headings` regroups, the flags that mean something particular to this command."""
    flags = {name: flag for name, flag in flags_of(job).items() if name not in without}
    flags |= {name: replace(flags[name], help=text) for name, text in (help or {}).items()}
    first = {
        name: replace(flags[name], heading=heading)
        for heading, names in ((COMMON, _COMMON_FLAGS), *(headings or {}).items())
        for name in names
        if name in flags
    }
    others = {name: flag for name, flag in flags.items() if name not in first}
    return lambda run: Command(run, job, first | others, hidden)


class GroupedHelp(TyperCommand):
    """Lists the options under their headings, the common ones first and those for odd files last."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], COMMON: []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                heading = "Arguments" if is_argument else getattr(parameter, "rich_help_panel", None)
                sections.setdefault(heading or COMMON, []).append(record)
        for heading in [*(each for each in sections if each not in _LAST_HEADINGS), *_LAST_HEADINGS]:
            if records := sections.get(heading):
                with formatter.section(heading):
                    formatter.write_dl(records)


def _identifier(flag: Flag) -> str:
    return flag.name.replace("-", "_")


def _parameter(flag: Flag, is_hidden: bool) -> inspect.Parameter:
    """Nothing has a default here, so that a job file can give whatever was not typed."""
    kind: Any = list[str] | None
    name, help = f"--{flag.name}", flag.help
    if isinstance(flag.form, Switch):
        kind, name = bool | None, name if flag.default is not None else f"{name}/--no-{flag.name}"
    elif flag.default not in (None, "", (), {}):
        help += f"  [default: {flag.default}]"
    declared = (
        Argument(metavar=flag.metavar, help=help)
        if flag.name == INPUTS
        else Option(
            *filter(None, (name, flag.short)),
            metavar=flag.metavar or None,
            help=help,
            hidden=is_hidden,
            rich_help_panel=flag.heading,
        )
    )
    annotation = Annotated[kind, declared]
    return inspect.Parameter(
        _identifier(flag), inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
