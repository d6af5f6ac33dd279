"""Finds the memory behind a launch's arrays.

A kernel gets pointers, and may reach all of the storage that one points into. Arrays whose storages overlap
are sent as one region, which keeps their offsets and their aliasing.
"""

from __future__ import annotations

import ctypes
import math
import sys
from typing import Any

from .dtypes import signature_name

#: A region starts at a multiple of this, so that a pointer is as aligned on the device as it is here.
_ALIGNMENT = 16
#: Slicing one view of all addresses is many times as fast as making a view for each array. It starts at address 1.
_ADDRESSES = memoryview((ctypes.c_char * (sys.maxsize - 1)).from_address(1)).cast("B")


class Array:
    """An array argument: its first element's address, and the addresses of its storage."""

    __slots__ = ("address", "dtype", "end", "slack", "start", "wire")

    def __init__(self, dtype: str, address: int = 0, start: int = 0, end: int = 0, own_bytes: int = 0) -> None:
        self.dtype = dtype
        self.address = address
        self.start = start
        self.end = end
        #: How much larger the storage is than the array.
        self.slack = end - start - own_bytes
        #: What stands for it in the request. `lay_out` completes it.
        self.wire: dict[str, Any] = {"isPart": True} if self.slack > 0 else {}

    def narrow(self, start: int, end: int) -> None:
        """Keeps of the storage only these bytes, counted from the array's address, and the address itself."""
        self.start = max(self.start, self.address + min(start, 0))
        # Through a cast, a kernel may reach part of an element.
        self.end = min(self.end, self.address + max(end + -end % _ALIGNMENT, 0))


class Region:
    __slots__ = ("end", "start")

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end

    def bytes(self) -> memoryview:
        return _ADDRESSES[self.start - 1 : self.end - 1]

    def wire(self) -> tuple[int, int]:
        return self.start % _ALIGNMENT, self.end - self.start


def lay_out(arrays: list[Array]) -> list[Region]:
    regions: list[Region] = []
    for array in sorted(arrays, key=lambda array: array.start):
        if regions and array.start < regions[-1].end:
            regions[-1].end = max(regions[-1].end, array.end)
        else:
            regions.append(Region(array.start, array.end))
        start = regions[-1].start
        array.wire["array"] = (len(regions) - 1, array.address - start, array.end - start, array.dtype)
    return regions


def lay_out_apart(arrays: list[Array]) -> list[tuple[int, int]]:
    """Gives each array an empty region of its own, for a request that is about types alone."""
    for index, array in enumerate(arrays):
        array.wire["array"] = (index, 0, 0, array.dtype)
    return [(0, 0)] * len(arrays)


def find_array(value: Any) -> Array | None:
    """Raises a TypeError for an array that no kernel can take."""
    if hasattr(value, "is_cpu"):
        return _of_tensor(value)
    if hasattr(value, "__array_interface__"):
        return _of_ndarray(value)
    if not (hasattr(value, "data_ptr") and hasattr(value, "dtype")):
        return None
    # A wrapper, such as `triton.reinterpret` gives, holds the array that it points into. One for a warm-up holds none.
    dtype, address = element_type(value.dtype), value.data_ptr()
    if address == 0:
        return Array(dtype)
    for held in getattr(value, "__dict__", {}).values():
        base = find_array(held) if hasattr(held, "dtype") else None
        if base and base.start <= address < base.end:
            base.dtype, base.address = dtype, address
            return base
    raise TypeError(f"this {type(value).__name__} holds no tensor that its data_ptr() points into")


_element_types: dict[Any, str] = {}


def element_type(dtype: Any) -> str:
    name = _element_types.get(dtype) or signature_name(dtype)
    if name is None:
        raise TypeError(f"Triton has no element type for {dtype}")
    _element_types[dtype] = name
    return name


def _of_tensor(tensor: Any) -> Array:
    if not tensor.is_cpu:
        raise TypeError(f"the tensor is on '{tensor.untyped_storage().device}', and tilec needs it on 'cuda' or 'cpu'")
    storage = tensor.untyped_storage()
    start = storage.data_ptr()
    if start == 0 and tensor.numel() > 0:
        raise TypeError(f"this {type(tensor).__name__} has no memory of its own")
    dtype = element_type(tensor.dtype)
    # An empty tensor has no address, even as a view of one that has.
    if not (own_bytes := tensor.nbytes):
        return Array(dtype)
    address = start + tensor.storage_offset() * tensor.element_size()
    return Array(dtype, address, start, start + storage.nbytes(), own_bytes)


def _of_ndarray(view: Any) -> Array:
    address, is_read_only = view.__array_interface__["data"]
    start, end = _extent(view)
    owner = view
    while (owner := getattr(owner, "base", None)) is not None:
        if hasattr(owner, "__array_interface__"):
            first, last = _extent(owner)
            start, end = min(start, first), max(end, last)
    array = Array(element_type(view.dtype), address, start, end, view.nbytes)
    if is_read_only:
        array.wire["readOnly"] = True
    return array


def _extent(array: Any) -> tuple[int, int]:
    interface = array.__array_interface__
    address, shape, item_bytes = interface["data"][0], interface["shape"], int(interface["typestr"][2:] or 0)
    if 0 in shape:
        return address, address
    if interface.get("strides") is None:
        return address, address + math.prod(shape) * item_bytes
    spans = [(size - 1) * stride for size, stride in zip(shape, interface["strides"])]
    return address + sum(min(span, 0) for span in spans), address + sum(max(span, 0) for span in spans) + item_bytes
