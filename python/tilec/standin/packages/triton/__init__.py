"""tilec's stand-in for Triton."""

from __future__ import annotations

from typing import Any

from tilec.standin import VERSION

from . import backends, compiler, knobs, language, runtime, testing, tools
from .compiler import CompilationError, compile
from .errors import TritonError
from .runtime import (
    Config,
    InterpreterError,
    JITFunction,
    KernelInterface,
    MockTensor,
    OutOfResources,
    TensorWrapper,
    autotune,
    heuristics,
    reinterpret,
)
from .runtime._allocation import set_allocator
from .runtime.jit import constexpr_function, jit

__version__ = VERSION


def cdiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def next_power_of_2(n: Any) -> int:
    return 1 << (int(n) - 1).bit_length() if n > 0 else 0


def must_use_result(function: Any, _why: str = "") -> Any:
    return must_use_result if isinstance(function, str) else function
