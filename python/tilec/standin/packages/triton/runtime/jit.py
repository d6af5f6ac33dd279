from __future__ import annotations

import ast
import functools
import hashlib
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, Generic, NamedTuple, TypeVar

from tilec import launch
from tilec.snapshot import takes_constexpr
from tilec.source import lines_of

T = TypeVar("T")


class KernelInterface(Generic[T]):
    run: Callable[..., Any]

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return functools.partial(self.run, grid=grid, warmup=False)

    def warmup(self, *args: Any, grid: Any = None, **kwargs: Any) -> Any:
        return self.run(*map(MockTensor.wrap_dtype, args), grid=grid, warmup=True, **kwargs)


class KernelParam(NamedTuple):
    num: int
    name: str
    is_constexpr: bool
    do_not_specialize: bool
    do_not_specialize_on_alignment: bool
    has_default: bool
    default: Any


class JITFunction(KernelInterface[T]):
    run = launch.run

    def __init__(self, fn: FunctionType, do_not_specialize: Iterable[int | str] | None = None, **options: Any) -> None:
        functools.update_wrapper(self, fn, updated=())
        self.fn = fn
        self.__globals__ = fn.__globals__
        self.signature = inspect.signature(fn)
        self.do_not_specialize = list(do_not_specialize or ())
        self.do_not_specialize_on_alignment = unaligned = list(options.get("do_not_specialize_on_alignment") or ())
        self.debug, self.noinline = options.get("debug"), options.get("noinline")
        self.module = fn.__module__
        self.params = [
            KernelParam(
                num=index,
                name=name,
                is_constexpr=takes_constexpr(parameter, fn),
                do_not_specialize=index in self.do_not_specialize or name in self.do_not_specialize,
                do_not_specialize_on_alignment=index in unaligned or name in unaligned,
                has_default=parameter.default is not parameter.empty,
                default=parameter.default,
            )
            for index, (name, parameter) in enumerate(self.signature.parameters.items())
        ]
        self.arg_names = [parameter.name for parameter in self.params]
        self.constexprs = [parameter.num for parameter in self.params if parameter.is_constexpr]
        self.pre_run_hooks: list[Callable[..., None]] = []
        # The file may change while the program runs, so the text is taken now.
        self.raw_src, self.starting_line_number = lines_of(fn)
        text = textwrap.dedent("".join(self.raw_src))
        start = re.search(r"^\s*def\b", text, re.MULTILINE)
        self.src = text[start.start() :] if start else None

    @property
    def cache_key(self) -> str:
        return hashlib.sha256(str(self.src).encode()).hexdigest()

    def parse(self) -> ast.Module:
        return ast.parse(str(self.src))

    def _unsafe_update_src(self, new_src: str) -> None:
        self.src = new_src

    def add_pre_run_hook(self, hook: Callable[..., None]) -> None:
        self.pre_run_hooks.append(hook)

    def __call__(self, *_args: Any, **_kwargs: Any) -> Any:
        raise RuntimeError(f"{self.fn.__name__} is a jit function: launch it with a grid, or call it from another")

    def __repr__(self) -> str:
        return f"JITFunction({self.fn.__module__}:{self.fn.__qualname__})"


JITCallable = JITFunction


def jit(fn: FunctionType | None = None, **options: Any) -> Any:
    return functools.partial(JITFunction, **options) if fn is None else JITFunction(fn, **options)


def constexpr_function(fn: T) -> T:
    """The compiler evaluates any plain function that a kernel calls."""
    return fn


class MockTensor:
    """Stands for an array in a warm-up."""

    def __init__(self, dtype: Any, shape: Iterable[int] = (1,)) -> None:
        self.dtype = dtype
        self.shape = shape

    @staticmethod
    def wrap_dtype(value: Any) -> Any:
        return MockTensor(value) if (type(value).__module__, type(value).__name__) == ("torch", "dtype") else value

    def data_ptr(self) -> int:
        return 0


class TensorWrapper:
    """A tensor's memory as another element type."""

    def __init__(self, base: Any, dtype: Any) -> None:
        self.base = base
        self.dtype = dtype

    def __getattr__(self, name: str) -> Any:
        if name in ("data", "data_ptr", "device", "element_size", "shape", "stride"):
            return getattr(self.base, name)
        if name in ("clone", "cpu", "new_empty", "to"):
            return lambda *args: TensorWrapper(getattr(self.base, name)(*args), self.dtype)
        raise AttributeError(f"a reinterpreted tensor has no attribute '{name}'")

    def copy_(self, other: TensorWrapper) -> None:
        self.base.copy_(other.base)


def reinterpret(tensor: Any, dtype: Any) -> Any:
    base = tensor.base if isinstance(tensor, TensorWrapper) else tensor
    return base if base.dtype == dtype else TensorWrapper(base, dtype)
