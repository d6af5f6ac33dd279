"""The functions of `triton.language`. On the host they are only names, and the compiler says which of them exist."""

from __future__ import annotations

import functools
import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from .. import bridge


class Builtin:
    def __init__(self, module: str, name: str) -> None:
        self.__module__ = module
        self.__name__ = name

    def __call__(self, *_args: Any, **_kwargs: Any) -> Any:
        raise ValueError(f"{self} can be called only inside a @triton.jit function")

    def __repr__(self) -> str:
        return f"{self.__module__}.{self.__name__}"


def names_of(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of such a module."""

    @functools.cache
    def find(name: str) -> Any:
        if not name.startswith("__") and name.isidentifier():
            if module != "triton.language.core" and importlib.util.find_spec(f"{module}.{name}"):
                return importlib.import_module(f"{module}.{name}")
            if bridge.request({"has": name, "module": module})["found"]:
                return Builtin(module, name)
        raise AttributeError(f"module '{module}' has no attribute '{name}'")

    return find
