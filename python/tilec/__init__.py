"""Runs Triton kernels on tilec, with no GPU and with or without the package `triton`."""

from __future__ import annotations

from .errors import CheckError, CompileError, LaunchError, TilecError
from .functions import forall, jit
from .host import enable

__all__ = ["CheckError", "CompileError", "LaunchError", "TilecError", "enable", "forall", "jit"]
