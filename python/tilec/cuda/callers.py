"""Tells PyTorch's own code from its users'."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any


def is_called_by_torch() -> bool:
    """Whether the function that asks was called from PyTorch."""
    caller = sys._getframe(1).f_back
    return caller is None or str(caller.f_globals.get("__name__")).partition(".")[0] == "torch"


def show_outside_torch(module: ModuleType, members: Mapping[str, Any]) -> None:
    """Code outside PyTorch finds these in the module, unless the program has put something there itself."""
    contents = vars(module)
    originals = {name: contents.get(name) for name in members}
    base = type(module)

    def look_up(self: ModuleType, name: str) -> Any:
        if name in members and contents.get(name) is originals[name] and not is_called_by_torch():
            return members[name]
        return base.__getattribute__(self, name)

    module.__class__ = type(base.__name__, (base,), {"__getattribute__": look_up})
