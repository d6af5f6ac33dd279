"""`@tilec.jit` and `tilec.forall`: functions of arrays, called from Python."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from .source import lines_of


class ArrayFunction:
    """A function under `@tilec.jit`. It is compiled once for each set of shapes and types."""

    def __init__(self, fn: FunctionType) -> None:
        functools.update_wrapper(self, fn, updated=())
        self.fn = fn
        self.signature = inspect.signature(fn)
        # The file may change while the program runs, so the text is taken now.
        self.raw_src, self.starting_line_number = lines_of(fn)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        # A program that calls none need not import NumPy.
        from .calls import call

        return call(self, self.signature.bind(*args, **kwargs).arguments)

    def __reduce__(self) -> str:
        return self.fn.__qualname__


def jit(fn: FunctionType | None = None) -> Any:
    """Compiles a function that is written with NumPy and `forall`."""
    return jit if fn is None else ArrayFunction(fn)


def forall(*sizes: int) -> Iterable[Any]:
    """Nested ranges. In a jit function, their trips may run in any order."""
    return range(*sizes) if len(sizes) == 1 else itertools.product(*map(range, sizes))
