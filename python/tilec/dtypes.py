"""The element types of PyTorch, NumPy and Triton, by the names of Triton's signatures."""

from __future__ import annotations

import functools
import re
from typing import Any

_IRREGULAR = {
    "bool": "i1",
    "float8_e4m3fn": "fp8e4nv",
    "float8_e5m2": "fp8e5",
    "float8_e4m3fnuz": "fp8e4b8",
    "float8_e5m2fnuz": "fp8e5b16",
}
_PREFIXES = {"float": "fp", "bfloat": "bf", "int": "i", "uint": "u", "fp": "fp", "bf": "bf"}
_SPELLED_OUT = {"fp": "float", "bf": "bfloat", "i": "int", "u": "uint"}


@functools.cache
def _from_text(text: str) -> str | None:
    name = text.removeprefix("torch.")
    regular = re.fullmatch(r"(float|bfloat|int|uint|fp|bf)(1|8|16|32|64|8e\d[a-z0-9]*)", name)
    return _PREFIXES[regular[1]] + regular[2] if regular else _IRREGULAR.get(name)


def signature_name(dtype: Any) -> str | None:
    """`fp16` for `torch.float16`, `np.dtype("float16")` and `tl.float16`. None for a type that Triton lacks."""
    return _from_text(str(dtype))


def language_name(signature: str) -> str:
    """`float16` for `fp16`."""
    return re.sub(r"^(fp|bf|i|u)", lambda prefix: _SPELLED_OUT[prefix[0]], signature)
