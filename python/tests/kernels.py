"""Kernels that several tests use, and that others import as a module of helpers."""

import pytest
import triton
import triton.language as tl

from tilec import bridge

needs_float64 = pytest.mark.skipif(bridge.settings.target == "webgpu", reason="WebGPU has no 64-bit floats")

OFFSET = tl.constexpr(100)


@triton.jit
def plus_offset(x):
    return x + OFFSET


@triton.jit
def add(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr = 16):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + i, tl.load(x_ptr + i, i < n) + tl.load(y_ptr + i, i < n), i < n)


@triton.jit
def copy(x_ptr, out_ptr, n, x_stride=1, out_stride=1, BLOCK: tl.constexpr = 16):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + i * out_stride, tl.load(x_ptr + i * x_stride, i < n), i < n)


@triton.jit
def apply(x_ptr, F: tl.constexpr):
    tl.store(x_ptr, F(tl.load(x_ptr)))
