"""Dataclasses that mypy keeps frozen, and nothing does at run time.

The standard frozen ones compile six methods each, which would take a fifth of the start-up time. These
compile only `__init__`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

_Class = TypeVar("_Class", bound=type)


@overload
def frozen(cls: _Class, /) -> _Class: ...
@overload
def frozen(*, eq: bool = True, kw_only: bool = False) -> Callable[[_Class], _Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, *, eq: bool = True, kw_only: bool = False) -> Any:
    def declare(cls: Any) -> Any:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or it would be made from the signature
        dataclass(cls, eq=False, repr=False, kw_only=kw_only)
        cls.__repr__ = _repr
        if eq:
            key = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))
            cls.__eq__ = lambda self, other: (
                key(self) == key(other) if type(other) is type(self) else NotImplemented
            )
            cls.__hash__ = vars(cls).get("__hash__", lambda self: hash(key(self)))
        return cls

    return declare if cls is None else declare(cls)


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
