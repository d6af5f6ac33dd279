"""Addresses from `data_ptr()`, which a program hands to a kernel as integers or in a table of them.

Here they are found, and the compiler's process puts those of its copies in their place.
"""

from __future__ import annotations

import bisect
import weakref
from typing import Any

from . import bridge
from .arguments import Encoder
from .memory import Array, Region

_ADDRESS_BYTES = 8
#: The storages whose address the program has asked for.
_exposed: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def expose(storage: Any) -> None:
    _exposed[id(storage)] = storage


def find_addresses(encoder: Encoder) -> Addresses | None:
    """Only WebAssembly has one memory for all arrays, and a check runs in the interpreter."""
    if not _exposed or bridge.settings.target not in ("auto", "wasm") or bridge.settings.check:
        return None
    addresses = Addresses(encoder.arrays, encoder.wide_integers)
    return addresses if addresses.targets else None


class Addresses:
    """Those among the arguments of one launch. Any integer that lies in an exposed storage counts as one."""

    def __init__(self, arrays: list[Array], integers: list[tuple[int, dict[str, Any]]]) -> None:
        spans = {(storage.data_ptr(), storage.nbytes()) for storage in list(_exposed.values())}
        self._storages = [Array("u8", start, start, start + size, size) for start, size in sorted(spans) if size]
        self._starts = [storage.start for storage in self._storages]
        self._scalars = [(wire, value, target) for value, wire in integers if (target := self._storage_of(value))]
        self._entries = [
            (table, index * _ADDRESS_BYTES, value, target)
            for table in arrays
            if table.dtype in ("i64", "u64")
            for index, value in enumerate(_elements_of(table))
            if (target := self._storage_of(value))
        ]
        #: The storages that they point into, which the launch has to bring.
        self.targets = list(dict.fromkeys(target for *_, target in [*self._scalars, *self._entries]))

    def _storage_of(self, address: int) -> Array | None:
        index = bisect.bisect_right(self._starts, address) - 1
        return self._storages[index] if index >= 0 and address < self._storages[index].end else None

    def wire(self) -> dict[str, Any]:
        """Once the regions are laid out. It also marks the scalars."""
        for wire, value, target in self._scalars:
            wire["pointsTo"] = _place(target, value - target.address)
        entries = [
            (_place(table, offset), _place(target, value - target.address))
            for table, offset, value, target in self._entries
        ]
        return {"entries": entries, "targets": sorted({target.wire["array"][0] for target in self.targets})}


def _elements_of(table: Array) -> memoryview:
    """Up to the end of its storage, as a kernel may read."""
    length = (table.end - table.address) // _ADDRESS_BYTES * _ADDRESS_BYTES
    return Region(table.address, table.address + length).bytes().cast("Q") if length else memoryview(b"")


def _place(array: Array, offset: int) -> tuple[int, int]:
    region, start, *_ = array.wire["array"]
    return region, start + offset
