"""Triton's settings. Programs read and set them, and tilec has no use for any."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any


class _Group:
    """A setting that has not been set is None."""

    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)

    def __getattr__(self, name: str) -> None:
        if name.startswith("_"):
            raise AttributeError(name)

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        finally:
            self.__dict__ = before


cache = _Group(dir=os.environ.get("TRITON_CACHE_DIR") or os.path.expanduser("~/.triton/cache"))
amd, autotuning, build, compilation, language, nvidia, proton, runtime = (_Group() for _ in range(8))
