"""The text of a function, and the outer names that it reads."""

from __future__ import annotations

import ast
import inspect
import os
import textwrap
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .errors import CompileError

#: The attributes that are read from a name, and from those in turn: `a.b.c` gives `{"a": {"b": {"c": {}}}}`.
Uses = dict[str, "Uses"]
_WRAPPERS = ("triton.", "tilec.functions")


def plain_function(value: Any) -> FunctionType | None:
    """The function under `@triton.jit` and any decorators above it, or under `@tilec.jit`."""
    while not isinstance(value, FunctionType):
        if isinstance(value, type) or not any(kind.__module__.startswith(_WRAPPERS) for kind in type(value).__mro__):
            return None
        value = getattr(value, "fn", None)
    return value


class FunctionSource:
    def __init__(self, function: FunctionType, jit: Any = None) -> None:
        """A jit function has the text as it was at its definition, and a copy that a program may have edited."""
        self.file = function.__code__.co_filename
        lines, first_line = (jit.raw_src, jit.starting_line_number) if hasattr(jit, "raw_src") else lines_of(function)
        if not lines:
            raise CompileError(
                f"Python has not kept the text of {function.__name__}, which was defined in {self.file}\n"
                "  help: define it in a file, in a notebook, or at the prompt that `tilec python` gives"
            )
        edited = getattr(jit, "src", None)
        node = _parse(lines)
        #: The line of the `def`.
        self.line = first_line + node.lineno - 1
        written = "".join(lines[node.lineno - 1 :])
        if edited is not None and edited.split() != written.split():
            lines = edited.splitlines(keepends=True)
            node = _parse(lines)
        #: What follows the colon of the `def`, with each statement on the line and in the column that it has now.
        self.body = _body_of(node, lines)
        self.uses = uses_in(node)
        #: The decorators that make heuristics, the innermost first. Their lambdas have no text of their own.
        self.heuristics = [each for each in node.decorator_list[::-1] if "heuristics(" in ast.unparse(each)]

    @property
    def shown_file(self) -> str:
        """Short, where it is under the current folder."""
        return self.file.removeprefix(os.path.join(os.getcwd(), ""))


def lines_of(function: FunctionType) -> tuple[list[str], int]:
    """With the number of the first. There are none if Python has not kept them."""
    try:
        return inspect.getsourcelines(function)
    except OSError:
        return [], 0


def _parse(lines: list[str]) -> ast.FunctionDef:
    # Unlike dedenting, this keeps the columns, and copes with a string or a comment that is less indented.
    is_indented = lines[0][:1].isspace()
    try:
        node = ast.parse("if 1:\n" * is_indented + "".join(lines)).body[0]
    except SyntaxError:
        node = None
    if isinstance(node, ast.If):
        node = ast.increment_lineno(node.body[0], -1)
    if not isinstance(node, ast.FunctionDef):
        raise CompileError(f"a kernel can use only functions that a `def` defines, not: {textwrap.dedent(lines[0])}")
    return node


def _body_of(node: ast.FunctionDef, lines: list[str]) -> str:
    first = node.body[0]
    line = min(part.lineno for part in [first, *getattr(first, "decorator_list", ())])
    before = lines[line - 1].encode()[: first.col_offset].decode()
    text = "".join(lines[line - 1 :]).rstrip()
    return " " + text[len(before) :] if before.strip() else "\n" * (line - node.lineno) + text


def uses_in(node: ast.AST) -> Uses:
    statements = node.body if isinstance(node, ast.FunctionDef) else [node]
    parts = [part for statement in statements for part in ast.walk(statement)]
    own = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    own.update(part.id for part in parts if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load))
    uses: Uses = {}
    for path in _paths(parts):
        level = uses if path[0] not in own else {}
        for name in path:
            level = level.setdefault(name, {})
    return uses


def _paths(parts: list[ast.AST]) -> Iterator[list[str]]:
    for part in parts:
        path: list[str] = []
        while isinstance(part, ast.Attribute):
            path.insert(0, part.attr)
            part = part.value
        if isinstance(part, ast.Name):
            yield [part.id, *path]
