"""Writes the Python values that need no definition as expressions for the compiler to evaluate."""

from __future__ import annotations

import enum
import math
import numbers
import operator
import re
import sys
from types import ModuleType
from typing import Any

from .dtypes import language_name, signature_name

#: The modules that the compiler has its own version of. Their functions are sent by name.
_BUILT_IN = re.compile(
    r"triton$|triton\.language|torch\._inductor\.runtime\.triton_helpers$"
    r"|(numpy|scipy)(\.[a-z]\w*)*$|(torch|tilec|math|builtins|_?operator|_?functools|itertools|typing)$"
)
#: Each element of a constant array becomes code.
MOST_CONSTANT_ELEMENTS = 1024


def is_from_triton(value: Any, *class_names: str) -> bool:
    """Real Triton and the stand-in have classes of the same names."""
    return type(value).__name__ in class_names and type(value).__module__.startswith("triton.")


def unwrap(value: Any) -> Any:
    while is_from_triton(value, "constexpr"):
        value = value.value
    return value


def spell(value: Any) -> str | None:
    """None for a value that has to be defined first, such as the user's function or class."""
    value = unwrap(value)
    if value is None or value is Ellipsis or isinstance(value, bool):
        return repr(value)
    if isinstance(value, enum.Enum):
        return None
    if isinstance(value, str):
        return ascii(str(value))
    if isinstance(value, numbers.Integral):
        return str(operator.index(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)) if math.isfinite(value) else f"float('{float(value)}')"
    if isinstance(value, (tuple, list)) and not hasattr(value, "_fields"):
        items = [spell(item) for item in value]
        return None if None in items else spell_sequence(value, items)
    return _spell_type(value) or _spell_member(value)


def spell_array(array: Any) -> str | None:
    """A small NumPy array, such as a filter or a table, as a constant of a function of arrays."""
    if not signature_name(array.dtype) or array.size > MOST_CONSTANT_ELEMENTS:
        return None
    numpy = _spell_module("numpy")
    elements = f"{numpy}.array({spell(array.ravel().tolist())}, {array.dtype.name!r})"
    return f"{numpy}._read_only({elements}.reshape({array.shape}))"


def spell_as_numpy(value: Any) -> str | None:
    """NumPy's scalars and dtypes, which to a kernel are Python's numbers and Triton's types."""
    if type(value).__module__ not in ("numpy", "numpy.dtypes"):
        return None
    dtype = getattr(value, "dtype", value)
    if not signature_name(dtype) or getattr(value, "ndim", 0) or type(value).__name__ == "ndarray":
        return None
    numpy = _spell_module("numpy")
    return f"{numpy}.dtype({dtype.name!r})" if dtype is value else f"{numpy}.{dtype.name}({spell(value.item())})"


def spell_sequence(value: Any, items: list[Any]) -> str:
    return f"[{', '.join(items)}]" if isinstance(value, list) else f"({', '.join(items)}{',' * (len(items) == 1)})"


def _spell_type(value: Any) -> str | None:
    if is_from_triton(value, "pointer_type"):
        return f"tl.pointer_type({spell(value.element_ty)})"
    if is_from_triton(value, "block_type"):
        return f"tl.block_type({spell(value.element_ty)}, {spell(list(value.shape))})"
    if is_from_triton(value, "PROPAGATE_NAN"):
        return f"tl.PropagateNan.{value.name}"
    kind = type(value)
    if kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_"):
        return repr(bool(value))
    name = signature_name(value) if kind.__name__ == "dtype" or kind.__module__ == "numpy.dtypes" else None
    return name and f"tl.{language_name(name)}"


def _spell_member(value: Any) -> str | None:
    if isinstance(value, ModuleType):
        return _spell_module(value.__name__)
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if type(value).__name__ == "ufunc":
        module = "numpy" if getattr(sys.modules["numpy"], str(name), None) is value else "scipy.special"
    elif module == "tilec.functions":
        module = "tilec"
    if not (isinstance(module, str) and isinstance(name, str)):
        return None
    owner = _spell_module(module)
    return name if module == "builtins" else owner and f"{owner}.{name}"


def _spell_module(name: str) -> str | None:
    if not _BUILT_IN.match(name):
        return None
    # These need no import.
    if name.split(".")[0] in ("triton", "math"):
        return re.sub(r"^triton\.language(\.core|\.standard|\.random)?\b", "tl", name)
    return f"__import__({name.lstrip('_')!r}, fromlist=['*'])"
