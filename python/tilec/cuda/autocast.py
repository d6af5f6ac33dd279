"""Runs `torch.autocast("cuda")` as the CPU's autocast, with CUDA's default type and CUDA's choice of operations."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .placement import on_cpu
from .precision import widened

#: The operations that autocast runs in float32 on CUDA, and not on the CPU.
_IN_FLOAT32 = set(
    """
    acos asin cosh erfinv exp expm1 log log10 log1p log2 reciprocal rsqrt sinh tan pow __pow__ __rpow__ __rdiv__
    __rtruediv__ softplus layer_norm group_norm norm normalize cosine_similarity dist pdist renorm logsumexp
    softmax softmin log_softmax sum cumsum cumprod interpolate
    """.split()
)


class _WidenAsOnCuda(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__name__", "") in _IN_FLOAT32 and torch.is_autocast_enabled() and "out" not in kwargs:
            args, kwargs = map(widened, args), {name: widened(value) for name, value in kwargs.items()}
        return func(*args, **kwargs)


def _map_context(autocast: Any) -> None:
    initialise, enter, leave = autocast.__init__, autocast.__enter__, autocast.__exit__

    def mapped_initialise(self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any) -> None:
        self.widening = _WidenAsOnCuda() if device_type == "cuda" else None
        initialise(self, on_cpu(device_type), dtype or torch.get_autocast_dtype(device_type), *args, **kwargs)

    def mapped_enter(self: Any) -> Any:
        if self.widening:
            self.widening.__enter__()
        return enter(self)

    def mapped_leave(self: Any, *exception: Any) -> Any:
        if self.widening:
            self.widening.__exit__(*exception)
        return leave(self, *exception)

    autocast.__init__, autocast.__enter__, autocast.__exit__ = mapped_initialise, mapped_enter, mapped_leave


def _map_state(module: Any) -> None:
    is_enabled, get_dtype = module.is_autocast_enabled, module.get_autocast_dtype

    def mapped_dtype(device_type: str = "cuda") -> Any:
        return get_dtype(on_cpu(device_type) if is_enabled("cpu") else device_type)

    module.is_autocast_enabled = lambda device_type="cuda": is_enabled(on_cpu(device_type))
    module.get_autocast_dtype = module.get_autocast_gpu_dtype = mapped_dtype


def _mapped_decorator(decorate: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(decorate)
    def mapped(*args: Any, device_type: str, **kwargs: Any) -> Any:
        return decorate(*args, device_type=on_cpu(device_type), **kwargs)

    return mapped


def install() -> None:
    # Before PyTorch 2.4, autocast had other functions for each device.
    if not hasattr(torch, "get_autocast_dtype"):
        return
    if torch._C._dispatch_has_kernel_for_dispatch_key("aten::rms_norm", "AutocastCUDA"):
        _IN_FLOAT32.add("rms_norm")
    amp = torch.amp
    _map_context(amp.autocast)
    _map_state(torch)
    amp.custom_fwd, amp.custom_bwd = _mapped_decorator(amp.custom_fwd), _mapped_decorator(amp.custom_bwd)
    initialise = amp.GradScaler.__init__
    amp.GradScaler.__init__ = lambda self, device="cuda", *args, **kwargs: initialise(
        self, on_cpu(device), *args, **kwargs
    )
