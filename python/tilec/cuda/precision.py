"""Gives PyTorch's operations on 16-bit floats the precision that they have on CUDA, which tests use as their reference.

CUDA's kernels work in float32 and round once. Some of the CPU's round their sums and statistics on the way, and most
processors multiply matrices of such floats ten times as slowly as those of float32.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

_NARROW = (torch.float16, torch.bfloat16)
#: The first result is rounded. The others are statistics, which CUDA keeps in float32.
_FORWARD = """
    mm addmm bmm baddbmm convolution _log_softmax native_layer_norm native_group_norm native_batch_norm
""".split()
#: They give the gradient of the input, and most also those of a weight and a bias.
_BACKWARD = """
    convolution_backward embedding_dense_backward native_layer_norm_backward native_group_norm_backward
    native_batch_norm_backward
""".split()
#: Only CUDA has their overloads with an `out_dtype`.
_PRODUCTS = ("mm", "addmm", "bmm", "baddbmm")
#: Every call passes this key on its way to the CPU's kernel, also from C++ and from the backward pass.
_KEY = torch._C.DispatchKey.BackendSelect
#: Its kernels last as long as it does.
_library = torch.library.Library("aten", "IMPL")


def widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.dtype in _NARROW else value


def _forward(operation: Any) -> Callable[..., Any]:
    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        keys, dtype = keys.remove(_KEY), args[0].dtype
        if dtype not in _NARROW or any(isinstance(arg, torch.Tensor) and arg.dtype != dtype for arg in args):
            return operation.redispatch(keys, *args, **kwargs)
        wide = list(map(widened, args))
        result = operation.redispatch(keys, *wide, **kwargs)
        if operation is torch.ops.aten.native_batch_norm.default:
            for running, updated in zip(args[3:5], wide[3:5]):
                if running is not None:
                    running.copy_(updated)
        return (result[0].to(dtype), *result[1:]) if isinstance(result, tuple) else result.to(dtype)

    return kernel


def _backward(operation: Any) -> Callable[..., Any]:
    names = [argument.name for argument in operation._schema.arguments]

    def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
        result = operation.redispatch(keys.remove(_KEY), *map(widened, args), **kwargs)
        if not isinstance(result, tuple):
            return result.to(args[0].dtype)
        weight = args[names.index("weight")]
        likes = [args[0], *[args[0] if weight is None else weight] * 2]
        return tuple(None if each is None else each.to(like.dtype) for each, like in zip(result, likes))

    return kernel


def _with_out_dtype(product: Any) -> Callable[..., Any]:
    def kernel(*args: Any, out: Any = None, **scales: Any) -> Any:
        *matrices, dtype = args
        result = product(*map(widened, matrices), **scales).to(dtype)
        return result if out is None else out.resize_(result.shape).copy_(result)

    return kernel


def install() -> None:
    # It came with PyTorch 2.4.
    if not hasattr(torch.ops.aten.mm.default, "redispatch"):
        return
    for names, make_kernel in ((_FORWARD, _forward), (_BACKWARD, _backward)):
        for name in names:
            _library.impl(name, make_kernel(getattr(torch.ops.aten, name).default), _KEY.name, with_keyset=True)
    for name in _PRODUCTS:
        product = getattr(torch.ops.aten, name)
        for overload in {"dtype", "dtype_out"}.intersection(product.overloads()):
            if not getattr(product, overload).has_kernel_for_dispatch_key(torch._C.DispatchKey.CPU):
                _library.impl(f"{name}.{overload}", _with_out_dtype(product), "CPU")
