"""Options that several commands share are declared once, as the parameters of a function.

A command's parameter of the type `Annotated[Thing, Group(build)]` stands for all the options of `build`,
and receives what `build` makes of them.
"""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args


@dataclass(frozen=True)
class Group:
    build: Callable[..., Any] | None


GivenFlags = Annotated[dict[str, Any], Group(None)]
"""The options that were given, by their long names."""


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    parameters = {parameter.name: parameter for parameter in _leaves(command)}

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        given = {
            name.rstrip("_").replace("_", "-"): value
            for name, value in values.items()
            if name != "inputs" and value not in (parameters[name].default, [])
        }
        _call(command, values, given)

    expanded.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    expanded.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return expanded


def _group_of(parameter: inspect.Parameter) -> Group | None:
    return next((note for note in get_args(parameter.annotation) if isinstance(note, Group)), None)


def _leaves(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        group = _group_of(parameter)
        if group is None:
            yield parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        elif group.build:
            yield from _leaves(group.build)


def _call(function: Callable[..., Any], values: Mapping[str, Any], given: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        group = _group_of(parameter)
        if group is None:
            arguments[name] = values[name]
        else:
            arguments[name] = _call(group.build, values, given) if group.build else given
    return function(**arguments)
