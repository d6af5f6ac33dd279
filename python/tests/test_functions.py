"""`@tilec.jit` functions. NumPy, on the function as it was written, is the judge."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from numpy import tanh

import tilec
from tilec import forall

HALF = np.float32(0.5)
WIDE = np.dtype(np.int64)
random = np.random.default_rng(0)


def floats(*shape):
    return random.standard_normal(shape, np.float32)


def expect_numpys(function, *args, **kwargs):
    found, wanted = function(*args, **kwargs), function.fn(*args, **kwargs)
    assert type(found) is type(wanted)
    for ours, theirs in zip(found, wanted) if isinstance(wanted, tuple) else [(found, wanted)]:
        assert type(ours) is type(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, strict=True)


def centred(x):
    return x - x.mean(axis=-1, keepdims=True)


@tilec.jit
def layer(x, w, scale=2):
    y = centred(tanh(x @ w)) * scale
    return y, (y > 0).any(), y.astype(np.int8)


@tilec.jit
def saxpy(x, y, a):
    for i in forall(len(x)):
        y[i] = a * x[i] + y[i]


def test_results():
    expect_numpys(layer, floats(3, 5), floats(5, 4))
    expect_numpys(layer, floats(5, 3).T, w=floats(5, 8)[:, ::2], scale=np.float16(3))


@pytest.mark.parametrize("scalar", [2, 0.5, 2.0, np.int16(2), np.float32("inf"), True])
def test_scalars_promote_as_in_numpy(scalar):
    @tilec.jit
    def scaled(pair, a):
        return pair[0] * a, pair[0] * pair[1]

    x = np.arange(1, 4).astype(np.float16 if type(scalar) is float else np.int8)
    expect_numpys(scaled, (x, scalar), scalar)


def test_numpys_scalars_and_types_as_globals():
    @tilec.jit
    def halved(x):
        return x * HALF, x.astype(WIDE)

    expect_numpys(halved, np.arange(3, dtype=np.float16))


def test_a_small_global_array_is_a_constant():
    taps = np.array([[1, 0.5], [-np.inf, 2]], np.float32)

    @tilec.jit
    def weighted(x):
        return x * taps[0], x[:, None] + taps.T

    expect_numpys(weighted, floats(2))
    taps[0, 1] = 3
    expect_numpys(weighted, floats(2))


def test_a_global_array_is_never_changed_in_secret():
    counts, table = np.zeros(2, np.float32), floats(2000)

    @tilec.jit
    def change(x, how):
        if how == "assign":
            counts[0] = x[0]
        elif how == "add":
            for i in forall(2):
                counts[0] += x[i]
        elif how == "launch":
            shift[(1,)](counts, 2)
        return x + table[0]

    for how in ("assign", "add", "launch"):
        with pytest.raises(tilec.CompileError, match="a global array cannot be changed"):
            change(floats(2), how)
    with pytest.raises(tilec.CompileError, match="'table' is a global array that is not of at most 1024 numbers"):
        change(floats(2), "read")


def test_a_whole_float_is_no_integer():
    @tilec.jit
    def halved(x, two):
        return x * (two**-1)

    expect_numpys(halved, floats(3), 2.0)


def test_arguments_are_written():
    x, y = np.arange(3, dtype=np.float32), np.ones((3, 2), np.float32)
    assert saxpy(x, y[:, 1], 2.0) is None
    saxpy(y[:, 1], y[:, 0], 1)
    saxpy(x, x, 1)
    assert (x.tolist(), y.tolist()) == ([0, 2, 4], [[2, 1], [4, 3], [6, 5]])
    with pytest.raises(tilec.LaunchError, match="'y' is written, and overlaps a strided argument"):
        saxpy(x[::-1], x, 1)


def test_tensors():
    x, w = torch.randn(3, 5, device="cuda"), torch.randn(4, 5, device="cuda", requires_grad=True)
    with pytest.raises(TypeError, match="'w' of layer: a function of arrays has no gradient"):
        layer(x, w.T)
    with torch.no_grad():
        y, is_any, _ = layer(x, w.T)
        torch.testing.assert_close(y, centred((x @ w.T).tanh()) * 2)
    assert is_any.dtype == torch.bool and is_any.shape == ()


@triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 16})], key=["n"])
@triton.heuristics({"STEP": lambda args: triton.next_power_of_2(args["n"])})
@triton.jit
def shift(x_ptr, n, BLOCK: tl.constexpr, STEP: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(x_ptr + i, tl.load(x_ptr + i, i < n) + STEP, i < n)


def test_a_function_launches_a_kernel_and_calls_another():
    @tilec.jit
    def mixed(x):
        y = x * 2
        shift[(1,)](y, len(y))
        saxpy(x, y, 1)
        return y

    assert mixed(np.ones(3, np.float32)).tolist() == [7, 7, 7]


def test_an_error_shows_its_line():
    with pytest.raises(tilec.CompileError, match=r"test_functions.py:\d+:\d+: error: (.|\n)*x @ w"):
        layer(floats(3, 5), floats(4, 4))


def test_forall_in_plain_python():
    assert (list(forall(2)), list(forall(1, 2))) == ([0, 1], [(0, 0), (0, 1)])
