"""A job is a frozen dataclass whose fields are flags, or dataclasses of more flags.

Each is declared once, with its roles. The command line, job files, the Python API, the audit trail and
what a merge compares all follow from it.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import Field, field, fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar

from bayescost_cli.core.errors import UsageError
from bayescost_cli.core.flags.forms import Choice, Data, Form, Inline, Listed, Pairs, Repeated, Switch, Whole
from bayescost_cli.core.frozen import frozen

Options = TypeVar("Options")

INPUTS = "inputs"
"""The one flag that is typed without its name."""


class File(Enum):
    """What a command does with the file that a flag names."""

    READ = "read"
    WRITTEN = "written"


class Effect(Enum):
    """How a flag bears on a run's figures, and so whether merged runs should agree on it."""

    DIRECT = "direct"
    RECORDED_APART = "recorded apart"  # the report holds what it came to, which is compared in its place
    NONE = "none"  # it says where things come from or go, or how they are shown


@frozen
class Flag:
    metavar: str
    help: str
    form: Form
    default: Any
    short: str | None = None
    file: File | None = None
    effect: Effect = Effect.DIRECT
    adds_up: bool = False  # typed values join a job file's, rather than replace them
    displaces: Collection[str] = ()  # the flags of a job file that give way when this one is typed
    only_for: Collection[str] = ()  # by default it serves every command whose job holds it...
    not_for: Collection[str] = ()  # ...but for these
    name: str = ""  # the long name, without its dashes

    def take(self, data: Data) -> Any:
        return self.form.take(data, f"--{self.name}")

    def serves(self, command: str) -> bool:
        return command in self.only_for if self.only_for else command not in self.not_for


def flag(metavar: str, help: str, form: Form | None = None, default: Any = None, **roles: Any) -> Any:
    """Make a field for the flag of its name. `roles` are the other fields of `Flag`."""
    if roles.get("file") is File.WRITTEN:
        roles["effect"] = Effect.NONE
    declared = Flag(metavar, help, form or Form(), default, **roles)
    return field(default_factory=lambda: default, metadata={"flag": declared})


def switch(help: str, *, default: bool | None = False, **roles: Any) -> Any:
    """With no default, there is also a `--no-` form."""
    return flag("", help, Switch(), default, **roles)


def whole(help: str, default: int | None = None, **roles: Any) -> Any:
    return flag("N", help, Whole(), default, **roles)


def choice(metavar: str, help: str, kind: Any, default: Any = None, **roles: Any) -> Any:
    return flag(metavar, help, Choice(kind), default, **roles)


def listed(metavar: str, help: str, item: Form | None = None, **roles: Any) -> Any:
    return flag(metavar, help, Listed(item or Form()), (), **roles)


def repeated(metavar: str, help: str, **roles: Any) -> Any:
    return flag(metavar, help, Repeated(), (), **roles)


def pairs(metavar: str, help: str, value: Form | None = None, **roles: Any) -> Any:
    return flag(metavar, help, Pairs(metavar, value or Form()), {}, **roles)


def group(options: type[Options]) -> Options:
    """A field that stands for all the flags of another dataclass."""
    return field(default_factory=options)


def flags_of(options: type) -> dict[str, Flag]:
    found: dict[str, Flag] = {}
    for each in fields(options):
        if "flag" in each.metadata:
            found[_name(each)] = replace(each.metadata["flag"], name=_name(each))
        elif isinstance(each.type, type) and is_dataclass(each.type):
            found |= flags_of(each.type)
    return found


def build(options: type[Options], values: Mapping[str, Any]) -> Options:
    """From the values of the flags that were given, by their long names."""
    arguments = {}
    for each in fields(options):  # type: ignore[arg-type]
        if "flag" in each.metadata:
            if _name(each) in values:
                arguments[each.name] = values[_name(each)]
                if each.metadata["flag"].file is None:
                    _check_is_text(values[_name(each)], _name(each))
        elif isinstance(each.type, type) and is_dataclass(each.type):
            arguments[each.name] = build(each.type, values)
    return options(**arguments)


def _check_is_text(value: Any, name: str) -> None:
    """A path may hold any bytes, but other values may have to be written out."""
    try:
        json.dumps(value, ensure_ascii=False, default=str, skipkeys=True).encode()
    except UnicodeEncodeError:
        hint = "type it in a terminal, or save the script, with the encoding set to UTF-8"
        raise UsageError(f"the value of --{name} is not UTF-8 text", hint=hint) from None


def given(options: Any) -> Iterator[tuple[Flag, Any]]:
    """The flags that are not at their defaults."""
    for each in fields(options):
        value = getattr(options, each.name)
        if "flag" in each.metadata:
            if value != each.metadata["flag"].default:
                yield replace(each.metadata["flag"], name=_name(each)), value
        elif is_dataclass(value):
            yield from given(value)


def recorded(options: Any) -> dict[str, Any]:
    """For the audit trail: the same whether they were typed, in a job file or in a call."""
    return {flag.name: flag.form.record(value) for flag, value in given(options) if flag.name != INPUTS}


def names_with(options: type, *effects: Effect) -> set[str]:
    return {name for name, flag in flags_of(options).items() if flag.effect in effects}


def words(record: Mapping[str, Any]) -> list[str]:
    """Recorded flags, as they would be typed."""
    typed = []
    for name, value in record.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                typed.append(f"--{name}" if item else f"--no-{name}")
            else:
                typed += [f"--{name}", str(item)]
    return typed


def files_read(options: Any) -> list[str]:
    read = (value for flag, value in given(options) if flag.file is File.READ)
    named = (value for value in read if not isinstance(value, Inline))
    return [path for value in named for path in ([value] if isinstance(value, str) else value)]


def _name(declared: Field[Any]) -> str:
    return declared.name.rstrip("_").replace("_", "-")
