"""Checking data from a JSON file against the schema's types."""

import math
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict


def conform(value: Any, kind: Any, path: str = "") -> Any:
    """The value without the keys that its type does not know, and with None for those that it may lack.

    Raises ValueError, with the path, where it is not of that type.
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, UnionType):
        [other] = (option for option in arguments if option is not NoneType)
        return None if value is None else conform(value, other, path)
    if is_typeddict(kind) and isinstance(value, dict):
        fields = get_type_hints(kind).items()
        return {key: conform(value.get(key), inner, f"{path}.{key}".lstrip(".")) for key, inner in fields}
    if origin is dict and isinstance(value, dict):
        return {key: conform(item, arguments[1], path) for key, item in value.items()}
    if origin in (list, tuple) and isinstance(value, list):
        return origin(conform(item, arguments[0], path) for item in value)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return value
    if (type(value) is kind and kind is not float) or (origin is Literal and value in arguments):
        return value
    raise ValueError(path)
