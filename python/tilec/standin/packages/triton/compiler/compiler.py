from __future__ import annotations

from typing import Any

from tilec.errors import TilecError
from tilec.launch import CompiledKernel

__all__ = ["CompiledKernel", "compile"]


def compile(*_args: Any, **_kwargs: Any) -> CompiledKernel:
    raise TilecError("tilec has no triton.compile; use kernel.warmup(...), or the command `tilec compile`")
