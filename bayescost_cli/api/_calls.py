"""Crossing between Python and the product: values go in as text, and warnings come out as warnings."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd

from bayescost_cli.core.errors import BayescostError, Place, UsageError
from bayescost_cli.core.listener import Listener

MAPPING_NAME = "the costs"


class BayescostWarning(UserWarning):
    """What the command line would print as a warning."""


class CallError(UsageError, TypeError):
    """An argument of the wrong kind. It is a refusal like any other, and what Python would raise too."""


def kind_of(value: object) -> str:
    return "None" if value is None else type(value).__name__


def path_of(value: object, what: str, wanted: str = "a path") -> str:
    if not isinstance(value, str | os.PathLike):
        raise CallError(f"{what} must be {wanted}, not {kind_of(value)}")
    return os.fsdecode(value)


@contextmanager
def calling() -> Iterator[Listener]:
    """Passes the warnings on to whoever called the public function."""
    listener = Listener()
    try:
        yield listener
    except BayescostError as error:
        if error.place and error.place.file == MAPPING_NAME:  # which has no lines
            raise type(error)(error.message, Place(MAPPING_NAME), error.hint) from None
        raise
    for message in listener.warnings:
        warnings.warn(message, BayescostWarning, stacklevel=4)


def as_text(value: Any) -> Any:
    """Python's values as a cost file or a flag would spell them."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, Mapping | pd.Series):  # by its labels, never by position
        return {str(key): as_text(item) for key, item in value.items() if item is not None}
    return [as_text(item) for item in value] if pd.api.types.is_list_like(value) else str(value)
