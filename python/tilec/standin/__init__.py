"""Supplies the package `triton` where none is installed. It has what host code uses; kernels are only ever read."""

from __future__ import annotations

import importlib.machinery
import os
import re
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

VERSION = "3.6.0"
_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "packages")
#: The modules that hold nothing but names for kernels.
_LANGUAGE_MODULES = re.compile(r"triton\.language\.(math|standard|random|extra(\.cuda|\.hip)?(\.libdevice)?)")


def offer() -> None:
    sys.meta_path.insert(0, _Finder())


def is_stand_in(triton: ModuleType) -> bool:
    return str(triton.__file__).startswith(_FOLDER)


class _Finder:
    def find_spec(
        self, name: str, _path: Sequence[str] | None = None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name == "triton":
            return None if self._is_installed() else importlib.machinery.PathFinder.find_spec(name, [_FOLDER])
        if _LANGUAGE_MODULES.fullmatch(name) and is_stand_in(sys.modules["triton"]):
            return ModuleSpec(name, cast(Any, self), is_package=True)
        return None

    def _is_installed(self) -> bool:
        """A folder that is merely called `triton`, such as one of tests, has no origin."""
        specs = (finder.find_spec("triton", None) for finder in sys.meta_path if not _is_ours(finder))
        return any(spec and spec.origin for spec in specs)

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        from .names import names_of

        module.__getattr__ = names_of(module.__name__)

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """For `importlib.metadata.version("triton")`."""
        import importlib.metadata

        class Distribution(importlib.metadata.Distribution):
            def read_text(self, filename: str) -> str | None:
                return f"Metadata-Version: 2.1\nName: triton\nVersion: {VERSION}\n" if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Any:
                return os.path.join(_FOLDER, path)

        if context.name == "triton" and not self._is_installed():
            yield Distribution()


def _is_ours(finder: object) -> bool:
    return type(finder).__module__.startswith("tilec.")
