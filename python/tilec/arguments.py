"""Puts the arguments of a launch into the form that the compiler takes."""

from __future__ import annotations

import enum
import math
import numbers
import operator
from typing import Any

from .constants import spell, unwrap
from .memory import Array, find_array
from .source import plain_function


class Encoder:
    """Encodes the values of one launch, and collects those that need more than the request can say."""

    __slots__ = ("arrays", "undefined", "wide_integers")

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        #: Constants that need a definition, each with its place in the request, which still lacks its name.
        self.undefined: list[tuple[Any, dict[str, str]]] = []
        #: Any of these may be an address.
        self.wide_integers: list[tuple[int, dict[str, Any]]] = []

    def constant(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind is bool or kind is str or (kind is int and abs(value) < 2**53):
            return value
        wire = {"python": spell(value) or ""}
        if not wire["python"]:
            self.undefined.append((unwrap(value), wire))
        return wire

    def argument(self, value: Any) -> Any:
        kind = type(value)
        if kind is int:
            return {"value": value, "dtype": "i32"} if -(2**31) <= value < 2**31 else self._wide_integer(value)
        if kind is float:
            return {"value": float_on_wire(value), "dtype": "fp32"}
        if value is None or kind is bool or kind is str:
            return value
        if isinstance(value, (tuple, list)):
            return self._tuple(value)
        if isinstance(value, numbers.Real):
            return self.argument(operator.index(value) if isinstance(value, numbers.Integral) else float(value))
        if kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_"):
            return bool(value)
        if array := find_array(value):
            self.arrays.append(array)
            return array.wire
        if hasattr(value, "block_shape") and hasattr(value, "base"):
            return self._descriptor(value)
        if value is unwrap(value) and not (spell(value) or plain_function(value) or isinstance(value, enum.Enum)):
            raise TypeError(f"a kernel cannot take a {kind.__name__}, unless the parameter is a tl.constexpr")
        return {"constexpr": self.constant(value)}

    def _wide_integer(self, value: int) -> Any:
        if not -(2**63) <= value < 2**64:
            raise OverflowError(f"{value} does not fit 64 bits")
        wire = {"value": str(value), "dtype": "i64" if value < 2**63 else "u64"}
        self.wide_integers.append((value, wire))
        return wire

    def _tuple(self, value: Any) -> Any:
        items = [{"value": item, "dtype": "i1"} if type(item) is bool else self.argument(item) for item in value]
        return {"items": items, "fields": value._fields} if hasattr(value, "_fields") else items

    def _descriptor(self, value: Any) -> Any:
        return {
            "base": self.argument(value.base),
            "shape": [int(size) for size in value.shape],
            "strides": [int(stride) for stride in value.strides],
            "blockShape": [int(unwrap(size)) for size in value.block_shape],
            "padding": getattr(value, "padding", "zero"),
        }


_SPECIAL_FLOATS = {math.inf: "Infinity", -math.inf: "-Infinity"}


def float_on_wire(value: float) -> float | str:
    return value if math.isfinite(value) else _SPECIAL_FLOATS.get(value, "NaN")


def identity(value: Any) -> Any:
    """Equal for two constants only if they mean the same, as long as both are alive."""
    value = unwrap(value)
    if isinstance(value, (tuple, list)):
        return type(value), *map(identity, value)
    if isinstance(value, dict):
        return identity(list(value.items()))
    return spell(value) or id(value)
