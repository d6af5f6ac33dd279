"""The values that host code makes for kernels: types and constants."""

from __future__ import annotations

import enum
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from tilec.dtypes import language_name, signature_name
from tilec.standin.names import names_of

#: Each with the bits of its mantissa, and its exponent's bias.
_FLOATS = {
    "fp8e4nv": (3, 7),
    "fp8e4b8": (3, 8),
    "fp8e4b15": (3, 15),
    "fp8e5": (2, 15),
    "fp8e5b16": (2, 16),
    "fp16": (10, 15),
    "bf16": (7, 127),
    "fp32": (23, 127),
    "fp64": (52, 1023),
}
_SIGNED = [f"int{bits}" for bits in (8, 16, 32, 64)]
_UNSIGNED = ["int1", *(f"u{name}" for name in _SIGNED)]
#: What `dtype.is_KIND()` is true of.
_KINDS: dict[str, Sequence[str]] = {
    **{name: [name] for name in [*_FLOATS, *_SIGNED, *_UNSIGNED, "void"]},
    "floating": list(_FLOATS),
    "standard_floating": [name for name in _FLOATS if "8" not in name],
    "fp8": [name for name in _FLOATS if "8" in name],
    "int": _SIGNED + _UNSIGNED,
    "int_signed": _SIGNED,
    "int_unsigned": _UNSIGNED,
    "bool": ["int1"],
    "ptr": [],
    "block": [],
}


class dtype:
    SIGNEDNESS = enum.Enum("SIGNEDNESS", "SIGNED UNSIGNED", start=0)
    SINT_TYPES, UINT_TYPES, FP_TYPES = _SIGNED, _UNSIGNED, list(_FLOATS)

    def __init__(self, name: str) -> None:
        self.name = name
        self.scalar = self
        bits = re.search(r"\d+", name)
        self.primitive_bitwidth = int(bits[0]) if bits else 0
        self.itemsize = self.primitive_bitwidth // 8
        if name in _FLOATS:
            self.fp_mantissa_width, self.exponent_bias = _FLOATS[name]
        elif name in _KINDS["int"]:
            self.int_bitwidth = self.primitive_bitwidth
            self.int_signedness = self.SIGNEDNESS(int(name in _UNSIGNED))

    def __getattr__(self, name: str) -> Callable[[], bool]:
        if not name.startswith("is_") or name[3:] not in _KINDS:
            raise AttributeError(f"a dtype has no attribute '{name}'")
        return lambda: self.name in _KINDS[name[3:]]

    def get_int_max_value(self) -> int:
        return 2 ** (self.int_bitwidth - (self.name in _SIGNED)) - 1

    def get_int_min_value(self) -> int:
        return -(2 ** (self.int_bitwidth - 1)) if self.name in _SIGNED else 0

    def codegen_name(self) -> str:
        signature = signature_name(self.name)
        return language_name(signature) if signature else self.name

    def __eq__(self, other: object) -> bool:
        other = _unwrap_if_constexpr(other)
        return isinstance(other, dtype) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"triton.language.{self.codegen_name()}"


class pointer_type(dtype):
    def __init__(self, element_ty: dtype, address_space: int = 1, const: bool = False) -> None:
        super().__init__(f"{'const_' * const}pointer<{element_ty}>")
        self.element_ty = element_ty

    def is_ptr(self) -> bool:
        return True


class block_type(dtype):
    def __init__(self, element_ty: dtype, shape: Sequence[int]) -> None:
        super().__init__(f"<{tuple(shape)}, {element_ty}>")
        self.element_ty = self.scalar = element_ty
        self.shape = tuple(shape)

    def is_block(self) -> bool:
        return True


class constexpr:
    """As an annotation it marks a parameter. An instance acts as the value in it."""

    def __init__(self, value: Any) -> None:
        self.value = _unwrap_if_constexpr(value)

    def __class_getitem__(cls, _kind: Any) -> type:
        return cls

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"


def _unwrap_if_constexpr(value: Any) -> Any:
    return value.value if isinstance(value, constexpr) else value


def _add_operators() -> None:
    def lift(operation: Callable[..., Any], wrap: Callable[[Any], Any] = constexpr) -> Callable[..., Any]:
        return lambda *operands: wrap(operation(*map(_unwrap_if_constexpr, operands)))

    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"):
        operation = getattr(operator, f"__{name}__")
        setattr(constexpr, f"__{name}__", lift(operation))
        setattr(constexpr, f"__r{name}__", lift(lambda right, left, operation=operation: operation(left, right)))
    for name in ("neg", "pos", "invert", "abs", "eq", "ne", "lt", "le", "gt", "ge", "getitem"):
        setattr(constexpr, f"__{name}__", lift(getattr(operator, name)))
    for convert in (bool, int, float, iter, len, operator.index):
        setattr(constexpr, f"__{convert.__name__}__", lift(convert, lambda plain: plain))


_add_operators()


class tensor:
    """For annotations."""


class const:
    """For annotations."""


class tensor_descriptor:
    """For annotations."""


class PROPAGATE_NAN(enum.Enum):
    NONE = 0
    ALL = 0xFFFF


def _aggregate(written: type) -> type:
    """The compiler takes any class as a record."""
    return written


def builtin(function: Any) -> Any:
    """A library may define some, and then use none on this target."""
    return function


extern = builtin
PropagateNan = PROPAGATE_NAN
aggregate = _aggregate
_TYPES = {kind.codegen_name(): kind for kind in map(dtype, [*_FLOATS, *_SIGNED, *_UNSIGNED, "void"])}
globals().update(_TYPES)
pi32_t = pointer_type(_TYPES["int32"])
TRITON_MAX_TENSOR_NUMEL = 2**20

__all__ = [
    *("dtype", "pointer_type", "block_type", "pi32_t", "constexpr", "tensor", "const", "tensor_descriptor"),
    *("PropagateNan", "TRITON_MAX_TENSOR_NUMEL", *_TYPES),
]
__getattr__ = names_of(__name__)
