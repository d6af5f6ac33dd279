"""Host code may call these too."""

from __future__ import annotations

from tilec.driver import TARGET, GPUTarget
from tilec.standin.names import names_of


def current_target() -> GPUTarget:
    return TARGET


def is_cuda() -> bool:
    return True


def cuda_capability_geq(major: int, minor: int = 0) -> bool:
    return TARGET.arch >= 10 * major + minor


def is_hip() -> bool:
    return False


__getattr__ = names_of(__name__)
