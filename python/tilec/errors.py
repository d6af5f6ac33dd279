"""What tilec raises."""

from __future__ import annotations


class TilecError(RuntimeError):
    """The base of tilec's errors. Raised as such when Node is missing or has died, or tilec itself is at fault."""


class CompileError(TilecError):
    """A fault in a kernel. The message has the file, the line and a caret."""


class StaticAssertError(CompileError):
    """A `tl.static_assert` failed."""


class LaunchError(TilecError):
    """A launch had a bad argument, went out of bounds or failed an assert."""


class CheckError(LaunchError):
    """A checked launch made a stray access or raced."""
