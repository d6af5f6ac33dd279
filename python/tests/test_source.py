"""A kernel sees the values that its globals and its closure have in the running program."""

import dataclasses
import enum
import linecache
import math
import types
from typing import NamedTuple

import kernels
import pytest
import torch
import triton
import triton.language as tl
from kernels import apply
from triton.language import maximum as larger
from triton.language.extra import libdevice

import tilec

SETTINGS = types.SimpleNamespace(step=tl.constexpr(2))
FACTOR = tl.constexpr(len(str(object)))


def result(function, x=1.0):
    cell = torch.tensor([x])
    apply[(1,)](cell, function)
    return cell.item()


def test_globals_of_every_kind():
    @triton.jit
    def f(x):
        return larger(kernels.plus_offset(x), 0) * FACTOR + SETTINGS.step + libdevice.floor(x * math.pi)

    assert result(f) == 101 * len(str(object)) + 2 + 3


def test_a_changed_global_takes_effect(monkeypatch):
    assert result(kernels.plus_offset) == 101
    monkeypatch.setattr(kernels, "OFFSET", tl.constexpr(200))
    assert result(kernels.plus_offset) == 201


def scaled(inner, factor):
    @triton.jit
    def f(x):
        return inner(x) * factor

    return f


def test_closures_of_one_def_stay_apart():
    twice = scaled(kernels.plus_offset, tl.constexpr(2))
    assert [result(twice), result(scaled(twice, tl.constexpr(3))), result(twice)] == [202, 606, 202]


def test_defaults_have_the_value_of_their_definition():
    helpers = []
    for n in range(2):

        @triton.jit
        def f(x, N: tl.constexpr = n, G: tl.constexpr = kernels.plus_offset):
            return G(x) + N

        helpers.append(f)
    assert [result(f) for f in helpers] == [101, 102]


def test_recursion():
    @triton.jit
    def even(x, N: tl.constexpr = 4):
        return x if N == 0 else odd(x * 2, N - 1)

    @triton.jit
    def odd(x, N: tl.constexpr):
        return even(x + 1, N - 1)

    assert result(even) == 7


class Mode(enum.Enum):
    UP = "up"
    DOWN = "down"


class Point(NamedTuple):
    x: int
    y: int = 4


@dataclasses.dataclass(frozen=True)
class Options:
    mode: Mode
    corner: Point


@tl.core._aggregate
class Counter:
    total: tl.tensor
    STEP: tl.constexpr

    @triton.constexpr_function
    def __init__(self, total, STEP):
        self.total = total
        self.STEP = tl.constexpr(STEP)

    @triton.jit
    def next(self):
        return self.total + self.STEP


@triton.constexpr_function
def area(point):
    return point.x * point.y


@pytest.mark.parametrize(("mode", "expected"), [(Mode.UP, 16), (Mode.DOWN, -8)])
def test_classes_and_their_instances(mode, expected):
    @triton.jit
    def kernel(out_ptr, OPTIONS: tl.constexpr):
        sign: tl.constexpr = 1 if OPTIONS.mode == Mode.UP else -1
        tl.store(out_ptr, Counter(tl.load(out_ptr), sign * area(OPTIONS.corner)).next() + area(Point(1, 3)))

    out = torch.ones(1)
    kernel[(1,)](out, Options(mode, Point(3)))
    assert out.item() == expected


def run_cell(text, scope):
    """As a notebook does."""
    name = f"<cell-{len(linecache.cache)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), scope)


def test_a_notebook_redefines_a_helper():
    scope = {"triton": triton, "__name__": __name__}
    run_cell("@triton.jit\ndef helper(x): return x + 1\n", scope)
    run_cell("def f(x):\n\treturn helper(x)\nf = triton.jit(f)\n", scope)
    assert result(scope["f"]) == 2
    run_cell("@triton.jit\ndef helper(x): return x + 2\n", scope)
    assert result(scope["f"]) == 3


def test_edited_text():
    @triton.jit
    def f(x):
        return x + 1234

    assert result(f) == 1235
    f._unsafe_update_src(f.src.replace("1234", "FACTOR"))
    assert result(f) == 1 + len(str(object))


def test_a_global_that_no_kernel_can_use():
    table = torch.zeros(1)

    @triton.jit
    def f(x, USE: tl.constexpr = False):
        return table if USE else x

    @triton.jit
    def g(x):
        return f(x, True)

    assert result(f) == 1
    with pytest.raises(tilec.CompileError, match="'table' is a Tensor, which a kernel cannot use"):
        result(g)
