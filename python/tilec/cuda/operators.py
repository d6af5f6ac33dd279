"""Registers for the CPU what a program registers with `torch.library` for CUDA."""

from __future__ import annotations

import functools
import inspect
import weakref
from typing import Any

import torch

_KEYS = {"CUDA": "CPU", "AutogradCUDA": "AutogradCPU", "AutocastCUDA": "AutocastCPU"}
#: The operators that have CUDA's kernel under a key of the CPU's, each with the library that keeps it there.
_taken: weakref.WeakValueDictionary[tuple[str, str, str], Any] = weakref.WeakValueDictionary()


def _is_torchs_own() -> bool:
    """Whether the registration in progress comes from PyTorch, other than through `torch.library`."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("tilec.", "torch.library", "torch._library")):
        frame = frame.f_back
    return frame is None or frame.f_globals.get("__name__", "").startswith("torch.")


def install() -> None:
    register = torch.library.Library.impl

    @functools.wraps(register)
    def mapped(self: Any, op_name: Any, fn: Any, dispatch_key: str = "", **kwargs: Any) -> None:
        key = dispatch_key or self.dispatch_key
        place = self.ns, str(getattr(op_name, "__name__", op_name)).rpartition("::")[2], _KEYS.get(key, key)
        if key in _KEYS and not _is_torchs_own():
            _taken[place] = self
            register(self, op_name, fn, _KEYS[key], **kwargs)
        # Every tensor says that it is on the GPU, so CUDA's kernel wins.
        elif key in _KEYS or place not in _taken:
            register(self, op_name, fn, dispatch_key, **kwargs)

    torch.library.Library.impl = mapped
