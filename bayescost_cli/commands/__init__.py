"""A command is the `main` of the module of its name: a function of one job, whose fields are its flags."""

import importlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from bayescost_cli.core.flags import Flag, flags_of

COMMANDS = ("decide", "report", "init", "explain", "fit", "calibrate", "price", "merge", "sql")


class Command(NamedTuple):
    run: Callable[[Any], None]
    job: type
    flags: Mapping[str, Flag]
    hidden: Collection[str]
    headings: Mapping[str, str]  # in the help, each with the names of its flags


def command(
    name: str,
    job: type,
    hidden: Collection[str] = (),
    help: Mapping[str, str] | None = None,
    headings: Mapping[str, str] | None = None,
) -> Callable[[Callable[[Any], None]], Command]:
    """`help` rewords, and `headings` regroups, the flags that mean something particular to this command."""
    flags = {flag.name: flag for flag in flags_of(job).values() if flag.serves(name)}
    flags |= {key: replace(flags[key], help=text) for key, text in (help or {}).items()}
    return lambda run: Command(run, job, flags, hidden, headings or {})


def load_command(name: str) -> Command:
    found: Command = importlib.import_module(f"{__name__}.{name}").main
    return found
