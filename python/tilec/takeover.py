"""Makes real Triton launch on tilec. Its autotuner and heuristics stay its own, and see real tensors."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from . import bridge, launch, standin
from .driver import Driver
from .errors import CompileError, TilecError
from .imports import after_import
from .tuning import first_that_compiles


def take_over_triton() -> None:
    triton = sys.modules["triton"]
    if standin.is_stand_in(triton):
        return
    if not triton.__version__.startswith("3."):
        raise TilecError(f"tilec works beside Triton 3, or with none installed, and this is {triton.__version__}")
    triton.runtime.JITFunction.run = launch.run
    after_import("triton.runtime.interpreter", _take_over_interpreter)
    triton.runtime.driver.set_active(Driver())
    triton.testing.do_bench_cudagraph = _without_graph
    _quicken(triton.runtime.Autotuner)
    errors = importlib.import_module("triton.compiler.errors")
    bridge.ERRORS["compile"] = _also(errors.CompilationError)
    bridge.ERRORS["static-assert"] = _also(errors.CompileTimeAssertionFailure)


def _take_over_interpreter() -> None:
    """`TRITON_INTERPRET=1` gives jit functions of this class."""
    sys.modules["triton.runtime.interpreter"].InterpretedFunction.run = launch.run


def _without_graph(fn: Any, rep: int = 20, *args: Any, **kwargs: Any) -> Any:
    return sys.modules["triton"].testing.do_bench(fn, 1, rep, *args, **kwargs)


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


def _quicken(autotuner: Any) -> None:
    run, prune, bench = autotuner.run, autotuner.prune_configs, autotuner._bench

    def run_in_turn(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        # A choice made here must not reach the cache that runs on a GPU read.
        self.cache_results = False
        # It keeps the arguments in the object, where another thread would replace them.
        with bridge.lock:
            return run(self, *args, **kwargs)

    def prune_to_one(self: Any, kwargs: dict[str, Any]) -> list[Any]:
        configs = prune(self, kwargs)
        return configs if bridge.settings.autotune else [first_that_compiles(self, configs, kwargs)]

    def bench_if_asked(self: Any, *args: Any, **kwargs: Any) -> Any:
        return bench(self, *args, **kwargs) if bridge.settings.autotune else [0.0, 0.0, 0.0]

    autotuner.run, autotuner.prune_configs, autotuner._bench = run_in_turn, prune_to_one, bench_if_asked
