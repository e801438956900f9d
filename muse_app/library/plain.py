"""Dataclasses as JSON values, and back by their type hints."""

import base64
import contextlib
import dataclasses
import functools
import types
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

_hints = functools.cache(typing.get_type_hints)


def to_plain(value: Any) -> Any:
    """Bytes become Base64, and NumPy's numbers Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {name: to_plain(each) for name, each in value.items()}
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, PurePath) else [to_plain(each) for each in value]


def from_plain(kind: Any, value: Any) -> Any:
    """Raises `TypeError` or `ValueError` if the value is not of that kind. A field that is absent takes its default."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return value
    if origin is None:
        return _instance(kind, value)
    if origin in (types.UnionType, typing.Union):
        if value is None and types.NoneType in parts:
            return None
        for part in parts:
            with contextlib.suppress(TypeError):
                return from_plain(part, value)
    elif origin is typing.Literal and value in parts:
        return value
    elif origin in (dict, Mapping) and isinstance(value, dict):
        return {name: from_plain(parts[1], each) for name, each in value.items()}
    elif origin in (list, tuple, set, frozenset, Sequence) and isinstance(value, list):
        kinds = parts if origin is tuple and ... not in parts else parts[:1] * len(value)
        items = [from_plain(part, each) for part, each in zip(kinds, value, strict=True)]
        return items if origin is Sequence else origin(items)
    raise TypeError(kind)


def _instance(kind: Any, value: Any) -> Any:
    if kind in (str, int, float, bool, types.NoneType):
        if isinstance(value, (int, float) if kind is float else kind):
            return value
    elif kind in (bytes, Path) and isinstance(value, str):
        return Path(value) if kind is Path else base64.b64decode(value, validate=True)
    elif hasattr(kind, "__dataclass_fields__") and isinstance(value, dict):
        return kind(**{name: from_plain(hint, value[name]) for name, hint in _hints(kind).items() if name in value})
    elif hasattr(kind, "_fields") and isinstance(value, list):
        return kind(*map(from_plain, _hints(kind).values(), value))
    raise TypeError(kind)
