"""tilec's tensor descriptors need no memory, so the allocator is kept and never called."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any


class NullAllocator:
    pass


_allocator: ContextVar[Any] = ContextVar("allocator", default=NullAllocator())  # noqa: B039


def set_allocator(allocator: Any) -> None:
    _allocator.set(allocator)
