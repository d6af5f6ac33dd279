"""Python's prompt, `-c` and `-`, keeping the text of what they run: before 3.13, Python itself does not."""

from __future__ import annotations

import code
import contextlib
import importlib
import linecache
import sys
from types import ModuleType
from typing import Any


def _remember(text: str, name: str) -> None:
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)


class _Console(code.InteractiveConsole):
    statements = 0

    def runsource(self, source: str, filename: str = "", symbol: str = "single") -> bool:
        name = f"<input-{self.statements}>"
        _remember(f"{source}\n", name)
        needs_more = super().runsource(source, name, symbol)
        self.statements += not needs_more
        return needs_more


def main(words: list[str]) -> None:
    """`words` are Python's own: `-c TEXT ARG...`, `- ARG...`, `-i` or none."""
    module: Any = ModuleType("__main__")
    sys.modules["__main__"] = module
    sys.path[0] = ""
    first, *rest = words or [""]
    if first == "-i" or (first != "-c" and sys.stdin.isatty()):
        with contextlib.suppress(ImportError):
            # It gives the prompt its history and its editing keys.
            importlib.import_module("readline")
        sys.argv = [""]
        _Console(vars(module)).interact(f"Python {sys.version}, with tilec", "")
        return
    text, name = (rest.pop(0), "<command>") if first == "-c" else (sys.stdin.read(), "<input>")
    sys.argv = [first, *rest]
    _remember(text, name)
    exec(compile(text, name, "exec", dont_inherit=True), vars(module))


if __name__ == "__main__":
    main(sys.argv[1:])
