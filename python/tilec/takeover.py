"""Makes real Triton launch on tilec. Its autotuner and heuristics stay its own, and see real tensors."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from . import bridge, launch, standin, timing
from .driver import TARGET, Driver
from .errors import CompileError, TilecError
from .imports import after_import
from .tuning import quicken


def take_over_triton() -> None:
    triton = sys.modules["triton"]
    if standin.is_stand_in(triton):
        return
    if not triton.__version__.startswith("3."):
        raise TilecError(f"tilec works beside Triton 3, or with none installed, and this is {triton.__version__}")
    triton.runtime.JITFunction.run = launch.run
    after_import("triton.runtime.interpreter", _take_over_interpreter)
    triton.runtime.driver.set_active(Driver(importlib.import_module("triton.backends.compiler").GPUTarget(*TARGET)))
    triton.testing.do_bench, triton.testing.do_bench_cudagraph = timing.do_bench, timing.do_bench_cudagraph
    quicken(triton.runtime.Autotuner)
    errors = importlib.import_module("triton.compiler.errors")
    bridge.ERRORS["compile"] = _also(errors.CompilationError)
    bridge.ERRORS["static-assert"] = _also(errors.CompileTimeAssertionFailure)


def _take_over_interpreter() -> None:
    """`TRITON_INTERPRET=1` gives jit functions of this class."""
    sys.modules["triton.runtime.interpreter"].InterpretedFunction.run = launch.run


def _also(tritons: type) -> type[TilecError]:
    """A CompileError that code which catches Triton's error catches too."""
    members: dict[str, Any] = {
        "__init__": RuntimeError.__init__,
        "__str__": RuntimeError.__str__,
        "__module__": "tilec",
    }
    members["__reduce__"] = lambda error: (CompileError, error.args)
    members["message"] = members["error_message"] = property(str)
    return type("CompileError", (CompileError, tritons), members)
