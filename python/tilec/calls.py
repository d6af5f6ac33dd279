"""A call of a `@tilec.jit` function: its arguments and results, as NumPy has them."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import bridge
from .arguments import Encoder, float_on_wire
from .dtypes import language_name
from .launch import kernel_of
from .memory import Array, element_type, lay_out

_TORCH_NAMES = {"i1": "bool", "fp8e4nv": "float8_e4m3fn", "fp8e5": "float8_e5m2"}


def call(function: Any, values: Mapping[str, Any]) -> Any:
    __tracebackhide__ = True
    kernel, encoder = kernel_of(function), _CallEncoder()
    wire = kernel.encode(values, encoder)
    encoder.mark_lost_overlaps()
    snapshot = kernel.snapshot(encoder.undefined)
    regions = lay_out(encoder.arrays)
    floats = [name for name, value in values.items() if type(value) is float]
    message = {"floats": floats, "kernel": snapshot.digest, "args": wire, "regions": [each.wire() for each in regions]}
    reply = bridge.request(message, snapshot, regions)

    written = {region for region, *_ in reply["written"]}
    for array, (given, dense) in zip(encoder.arrays, encoder.views):
        if dense is not given and array.wire["array"][0] in written:
            given[...] = dense
    make = _tensor if encoder.has_tensors else _ndarray
    results = tuple(make(result["bytes"], result["dtype"], result["shape"]) for result in reply["results"])
    return results if reply["isTuple"] else next(iter(results), None)


class _CallEncoder(Encoder):
    __slots__ = ("has_tensors", "views")

    def __init__(self) -> None:
        super().__init__()
        self.has_tensors = False
        #: For each array, what was given and its elements in row-major order. Most are the same object.
        self.views: list[tuple[Any, Any]] = []

    def argument(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            number = value.item()
            plain = float_on_wire(number) if type(number) is float else str(number) if type(number) is int else number
            return {"value": plain, "dtype": element_type(value.dtype)}
        if type(value) is float:
            return {"float": float_on_wire(value)}
        if type(value) is int and abs(value) < 2**53:
            return value
        if isinstance(value, np.ndarray):
            return self._array(value, element_type(value.dtype))
        if hasattr(value, "untyped_storage"):
            return self._tensor(value)
        return super().argument(value)

    def _tuple(self, value: Any) -> Any:
        # Only a parameter can be declared a float, and in a tuple JavaScript would take 2.0 for 2.
        items = [
            {"constexpr": self.constant(item)} if type(item) is float and item.is_integer() else self.argument(item)
            for item in value
        ]
        return {"items": items, "fields": getattr(value, "_fields", None)} if hasattr(value, "_fields") else items

    def _tensor(self, tensor: Any) -> Any:
        torch = sys.modules["torch"]
        if tensor.requires_grad and torch.is_grad_enabled():
            raise TypeError("a function of arrays has no gradient; use detach(), or torch.no_grad()")
        self.has_tensors = True
        dtype = element_type(tensor.dtype)
        bits = tensor.detach().view(getattr(torch, f"int{8 * tensor.element_size()}"))
        return self._array(bits.numpy(), dtype)

    def _array(self, given: Any, dtype: str) -> Any:
        dense = given if given.flags.c_contiguous and given.flags.aligned else given.copy()
        address = dense.ctypes.data
        array = Array(dtype, address, address, address + dense.nbytes, dense.nbytes)
        array.wire["shape"] = dense.shape
        if not given.flags.writeable:
            array.wire["readOnly"] = True
        self.arrays.append(array)
        self.views.append((given, dense))
        return array.wire

    def mark_lost_overlaps(self) -> None:
        """A copy does not see what is stored to another argument that it overlaps, nor the other way round."""
        copied = [index for index, (given, dense) in enumerate(self.views) if dense is not given]
        for index in copied:
            for other, (given, _) in enumerate(self.views):
                if other != index and np.shares_memory(given, self.views[index][0]):
                    self.arrays[index].wire["overlapsCopy"] = self.arrays[other].wire["overlapsCopy"] = True


def _ndarray(data: bytearray, dtype: str, shape: list[int]) -> Any:
    """With no axis it is a scalar, as NumPy's own operations give."""
    return np.frombuffer(data, "bool" if dtype == "i1" else language_name(dtype)).reshape(shape)[()]


def _tensor(data: bytearray, dtype: str, shape: list[int]) -> Any:
    torch = sys.modules["torch"]
    kind = getattr(torch, _TORCH_NAMES.get(dtype) or language_name(dtype))
    return torch.frombuffer(data, dtype=kind).view(shape) if math.prod(shape) else torch.empty(shape, dtype=kind)
