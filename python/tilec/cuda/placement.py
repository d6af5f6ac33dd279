"""Puts on the CPU the tensors that are meant for "cuda".

A move between the two devices is a copy, and programs rely on that to keep a reference apart from what a kernel
changes. So the storages that were made for the CPU are marked. Moving one of them copies, as does moving any other
back.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.jit._builtins
import torch.utils._device

from ..addresses import expose
from .callers import is_called_by_torch

#: The functions that take a `device`.
_FACTORIES = """
    arange as_tensor asarray bartlett_window blackman_window empty empty_like empty_permuted empty_strided eye from_file
    full full_like hamming_window hann_window kaiser_window linspace logspace normal ones ones_like rand rand_like
    randint randint_like randn randn_like randperm range scalar_tensor sparse_bsc_tensor sparse_bsr_tensor
    sparse_coo_tensor sparse_csc_tensor sparse_csr_tensor tensor tril_indices triu_indices vander zeros zeros_like
""".split()
_FACTORY_METHODS = ("new", "new_empty", "new_empty_strided", "new_full", "new_ones", "new_tensor", "new_zeros")

#: What `tensor.device` gives. As an argument it means "where that tensor is", so moving there never copies.
_REPORTED = torch.device("cuda", 0)
_CPU = torch.device("cpu")
_data_ptr = torch.Tensor.data_ptr
_to, _type, _device = torch.Tensor.to, torch.Tensor.type, torch.Tensor.device.__get__


def is_cuda(device: Any) -> bool:
    if isinstance(device, torch.device):
        return device.type == "cuda"
    return type(device) is int or (isinstance(device, str) and device.partition(":")[0] == "cuda")


def on_cpu(device: Any) -> Any:
    return "cpu" if is_cuda(device) else device


def _is_cpu(device: Any) -> bool:
    return isinstance(device, (str, torch.device)) and str(device) == "cpu"


def _mark_as_host(tensor: Any) -> Any:
    # Sparse tensors have no storage, nor do those inside a transform such as vmap.
    with contextlib.suppress(RuntimeError):
        tensor.untyped_storage().is_tilec_host = True
    return tensor


def _is_host(tensor: Any) -> bool:
    with contextlib.suppress(RuntimeError):
        return hasattr(tensor.untyped_storage(), "is_tilec_host")
    return False


def _mapped_factory(make: Any) -> Callable[..., Any]:
    may_share = make.__name__ in ("as_tensor", "asarray")

    @functools.wraps(make)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        kwargs.pop("pin_memory", None)
        device = kwargs.get("device")
        source = args[0] if args else None
        if is_cuda(device):
            kwargs["device"] = _CPU
            made = make(*args, **kwargs)
            is_moved = may_share and device is not _REPORTED and (not torch.is_tensor(source) or _is_host(source))
            return made.clone() if is_moved else made
        made = make(*args, **kwargs)
        if device is None:
            # `with torch.device(...)` is a mode.
            is_host = _is_host(source) if torch.is_tensor(source) else torch._C._len_torch_function_stack() == 0
        else:
            is_host = _is_cpu(device) and not is_called_by_torch()
        return _mark_as_host(made) if is_host and "out" not in kwargs else made

    mapped.__qualname__ = make.__name__
    return mapped


def _mapped_to(self: Any, *args: Any, **kwargs: Any) -> Any:
    device = args[0] if args else kwargs.get("device")
    if is_cuda(device):
        if args:
            args = (_CPU, *args[1:])
        else:
            kwargs["device"] = _CPU
        moved = _to(self, *args, **kwargs)
        return moved.clone() if moved is self and device is not _REPORTED and _is_host(self) else moved
    moved = _to(self, *args, **kwargs)
    if not _is_cpu(device) or is_called_by_torch():
        return moved
    return _mark_as_host(moved.clone() if moved is self and not _is_host(self) else moved)


def _cuda(self: Any, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    return _mapped_to(self, "cuda" if device is None else device, **kwargs)


def _cpu(self: Any, **kwargs: Any) -> Any:
    return _to(self, _CPU, **kwargs) if is_called_by_torch() else _mapped_to(self, _CPU, **kwargs)


def _mapped_type(self: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    return _type(self, dtype.replace("torch.cuda.", "torch.") if isinstance(dtype, str) else dtype, *args, **kwargs)


def _exposing_data_ptr(self: Any) -> int:
    address = _data_ptr(self)
    if address and not is_called_by_torch():
        expose(self.untyped_storage())
    return address


def _reported_device(self: Any) -> torch.device:
    device = _device(self)
    return _REPORTED if device == _CPU and not is_called_by_torch() else device


def _reported_is_cuda(self: Any) -> bool:
    return self.is_cpu and not is_called_by_torch()


def _reported_index(self: Any) -> int:
    return 0 if self.is_cpu and not is_called_by_torch() else -1


def _mapped_generator(real: Any) -> type:
    class Mapped(type(real)):
        def __call__(cls, device: Any = "cpu") -> Any:
            return real(on_cpu(device))

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real)

    return Mapped("Generator", (real,), {"__module__": "torch"})


def _map_default_device() -> None:
    context = torch.utils._device.DeviceContext
    initialise = context.__init__
    context.__init__ = lambda self, device: initialise(self, on_cpu(device))
    # It knows the factories by their identity, and keeps the first set that it makes.
    torch.utils._device._device_constructors()


def install() -> None:
    _map_default_device()
    for name in _FACTORIES:
        mapped = _mapped_factory(getattr(torch, name))
        setattr(torch, name, mapped)
        torch.jit._builtins._register_builtin(mapped, f"aten::{name}")
    for name in ("fftfreq", "rfftfreq"):
        setattr(torch.fft, name, _mapped_factory(getattr(torch.fft, name)))
    for name in _FACTORY_METHODS:
        setattr(torch.Tensor, name, _mapped_factory(getattr(torch.Tensor, name)))
    torch.Tensor.to, torch.Tensor.cuda, torch.Tensor.cpu = _mapped_to, _cuda, _cpu
    torch.Tensor.device, torch.Tensor.is_cuda = property(_reported_device), property(_reported_is_cuda)
    torch.Tensor.type, torch.Tensor.data_ptr = _mapped_type, _exposing_data_ptr
    torch.Tensor.get_device = _reported_index
    torch.Tensor.pin_memory = lambda self, device=None: _mark_as_host(self.clone())
    torch.Tensor.record_stream = lambda self, stream: None

    from_numpy = torch.from_numpy
    torch.from_numpy = functools.wraps(from_numpy)(lambda array: _mark_as_host(from_numpy(array)))
    torch.Generator = _mapped_generator(torch.Generator)
    torch.serialization.register_package(0, lambda _: None, lambda storage, place: storage if is_cuda(place) else None)
