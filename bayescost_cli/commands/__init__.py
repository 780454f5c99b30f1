"""A command is the `main` of the module of its name: a function of one job, whose fields are its flags."""

import importlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from bayescost_cli.core.flags import Flag, flags_of

COMMANDS = ("decide", "report", "init", "explain", "fit", "calibrate", "price", "merge", "sql")
COMMON = "Common options"


@dataclass(frozen=True)
class Command:
    run: Callable[[Any], None]
    job: type
    flags: Mapping[str, Flag]
    hidden: Collection[str]


def command(
    name: str,
    job: type,
    hidden: Collection[str] = (),
    help: Mapping[str, str] | None = None,
    headings: Mapping[str, Collection[str]] | None = None,
) -> Callable[[Callable[[Any], None]], Command]:
    """`help` rewords, and `headings` regroups, the flags that mean something particular to this command."""
    flags = {flag.name: flag for flag in flags_of(job).values() if flag.serves(name)}
    flags |= {key: replace(flags[key], help=text) for key, text in (help or {}).items()}
    common = sorted((key for key in flags if flags[key].common), key=lambda key: flags[key].common)
    first = {
        key: replace(flags[key], heading=heading)
        for heading, keys in ((COMMON, common), *(headings or {}).items())
        for key in keys
        if key in flags
    }
    others = {key: flag for key, flag in flags.items() if key not in first}
    return lambda run: Command(run, job, first | others, hidden)


def load_command(name: str) -> Command:
    found: Command = importlib.import_module(f"{__name__}.{name}").main
    return found
