"""Where a kernel came from, so that a recording can name its file."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from types import FunctionType
from typing import Any

from .constants import spell, unwrap
from .source import plain_function


def origin_of(
    kernel: FunctionType, outer: Mapping[str, Any], helpers: Iterable[FunctionType], constants: Mapping[str, Any]
) -> dict[str, Any]:
    """`outer` has its globals and closure, and `constants` the arguments that needed a definition, by their names."""
    file = kernel.__code__.co_filename
    is_file = os.path.isfile(file)
    values = {name: spell(value) for name, value in outer.items() if not hasattr(unwrap(value), "__name__")}
    references = {name: _reference(value, kernel) for name, value in constants.items()}
    roots = {_import_root(helper) for helper in helpers} - {None, _import_root(kernel)}
    return {
        "file": os.path.abspath(file) if is_file else os.path.basename(file),
        "kernel": kernel.__code__.co_name if is_file else None,
        "include": sorted(map(str, roots)),
        "values": {name: text for name, text in values.items() if text},
        "constants": {name: text for name, text in references.items() if text},
    }


def _reference(value: Any, kernel: FunctionType) -> str | None:
    """An expression for a function, in the kernel's own file."""
    function = plain_function(value)
    if function is None or function.__qualname__ != function.__name__:
        return None
    if function.__globals__ is kernel.__globals__:
        return function.__name__
    return f"__import__({function.__module__!r}, fromlist=['*']).{function.__name__}"


def _import_root(function: FunctionType) -> str | None:
    """The folder from which the function's module was imported."""
    module = sys.modules.get(function.__module__)
    path = getattr(module, "__file__", None)
    if path is None:
        return None
    for _ in range(function.__module__.count(".") + 1 + hasattr(module, "__path__")):
        path = os.path.dirname(os.path.abspath(path))
    return path
