import math
from typing import NamedTuple

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from kernels import add, needs_float64
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def keep(out_ptr, value, TYPE: tl.constexpr):
    tl.static_assert(value.dtype == TYPE)
    tl.store(out_ptr, value)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (2, tl.int32),
        (-(2**31), tl.int32),
        (2**31, tl.int64),
        (-(2**63), tl.int64),
        (2**63, tl.uint64),
        (2.0, tl.float32),
        (-0.0, tl.float32),
        (-math.inf, tl.float32),
        (math.nan, tl.float32),
        (True, tl.int1),
        (np.int64(3), tl.int32),
        (np.float32(0.5), tl.float32),
    ],
)
def test_scalars_keep_pythons_types(value, kind):
    out = np.ones(1, np.float32)
    keep[(1,)](out, value, kind)
    assert repr(out.item()) == repr(float(value))


def test_an_integer_that_is_too_large():
    with pytest.raises(OverflowError, match=r"'value' of keep: .* does not fit 64 bits"):
        keep[(1,)](np.ones(1), 2**64, tl.uint64)


@needs_float64
def test_an_annotation_decides_the_type():
    @triton.jit
    def kernel(out_ptr, x: tl.float64, n: "tl.int64"):
        tl.store(out_ptr, x + (n << 40))

    out = np.zeros(1)
    kernel[(1,)](out, 0.1, 2)
    assert out[0] == 0.1 + 2**41


def test_constants():
    @triton.jit
    def kernel(out_ptr, missing, mode, WHOLE: tl.constexpr, SHAPE: tl.constexpr, BIG: tl.constexpr):
        tl.static_assert(missing is None and mode == "it's \\ ünï")
        tl.static_assert(isinstance(WHOLE, float))
        tl.store(out_ptr, tl.sum(tl.full(SHAPE, WHOLE, tl.float32)) + BIG % 7)

    out = torch.zeros(1)
    kernel[(1,)](out, None, "it's \\ ünï", 2.0, (2, tl.constexpr(4)), 2**70 + 1)
    assert out.item() == 16 + (2**70 + 1) % 7


class Scaled(NamedTuple):
    data: torch.Tensor
    factor: float


def test_tuples():
    @triton.jit
    def kernel(outs, nested, named):
        tl.store(outs[0], tl.load(nested[0][0]) + nested[1])
        tl.store(outs[1] + tl.arange(0, nested[0][1]), tl.load(named.data) * named.factor)

    outs = (torch.zeros(1), torch.zeros(2))
    kernel[(1,)](outs, ((torch.tensor([3.0]), tl.constexpr(2)), 4), Scaled(torch.tensor([5.0]), 0.5))
    assert [out.tolist() for out in outs] == [[7], [2.5, 2.5]]


def test_descriptors():
    @triton.jit
    def kernel(source, target):
        target.store([0, 0], source.load([1, 4]))

    x, out = torch.arange(16.0).reshape(2, 8), torch.ones(2, 4)
    kernel[(1,)](TensorDescriptor.from_tensor(x, [2, 4]), TensorDescriptor.from_tensor(out, [2, 4]))
    assert out.tolist() == [[12, 13, 14, 15], [0, 0, 0, 0]]


def test_tritons_options_are_accepted():
    x = torch.ones(2)
    add[(1, 1, 1)](x, x, out_ptr=x, n=2, num_warps=2, num_stages=4, debug=True, enable_fp_fusion=False, maxnreg=None)
    assert x.tolist() == [2, 2]


def test_a_warm_up_runs_nothing_and_can_be_launched():
    x = torch.ones(2)
    assert "arith.addf" in add.warmup(x, x, x, 2, BLOCK=2, grid=(1,)).asm["ttir"]
    compiled = add.warmup(torch.float32, torch.float32, torch.float32, 2, BLOCK=2, grid=(1,))
    assert x.tolist() == [1, 1]
    compiled[(1, 1, 1)](x, x, x, 2, 2)
    compiled[(1, 1, 1)](x, x, x, 1)
    assert x.tolist() == [4, 2]


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (lambda x: add[(1,)](x, x), "missing the arguments 'out_ptr', 'n'"),
        (lambda x: add[(1,)](x, x, x, 1, 2, 3), "takes 5 arguments, but 6"),
        (lambda x: add[(1,)](x, x, x, 1, n=1), "multiple values for argument 'n'"),
        (lambda x: add[(1,)](x, x, x, 1, BLOK=2), "unexpected keyword argument 'BLOK'"),
        (lambda x: add[(1.5,)](x, x, x, 1), "must be a tuple of integers"),
        (lambda x: add[(1,)](x, x, x, 1, x), "holds a Tensor"),
    ],
)
def test_wrong_calls(launch, message):
    with pytest.raises(TypeError, match=message):
        launch(torch.zeros(1))
