"""Writes a live kernel out as Python modules for the compiler, with the values that its outer names have now.

Each function gets a module of its own, which bears the name of its real file and keeps its lines:

    import _m1; SCALE = 0.5; relu = _m1.relu       <- its globals and closure, on line 1

    def kernel(x_ptr, BLOCK: tl.constexpr):        <- from its signature, on the line of its `def`
        ...                                        <- its own text
    kernel = triton.jit(kernel)

A class, a module or another object becomes a module too, with the members that a kernel can use.
"""

from __future__ import annotations

import ast
import enum
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from .constants import (
    MOST_CONSTANT_ELEMENTS,
    is_from_triton,
    spell,
    spell_array,
    spell_as_numpy,
    spell_sequence,
    unwrap,
)
from .errors import CompileError
from .functions import ArrayFunction
from .origin import origin_of
from .source import FunctionSource, Uses, plain_function, uses_in

_MISSING: Any = object()
_CONSTRUCTORS = ("__init__", "__post_init__")


class _UnusableError(Exception):
    """The value has no form that a kernel could use."""


def takes_constexpr(parameter: inspect.Parameter, function: FunctionType) -> bool:
    return _spell_annotation(parameter.annotation, function) == "tl.constexpr"


def _is_constexpr(annotation: Any) -> bool:
    return "constexpr" in (annotation if isinstance(annotation, str) else getattr(annotation, "__name__", ""))


class Snapshot:
    def __init__(self, kernel: Any, constants: Sequence[Any] = ()) -> None:
        """`constants` are arguments that need a definition. The kernel's module binds them to `constant_names`."""
        self._files: dict[str, dict[str, str]] = {}
        #: The module of each function and class, by its id, and the object itself, which keeps the id taken.
        self._defined: dict[Any, tuple[Any, Any]] = {}
        self._watches: list[tuple[Callable[[], Any], Any]] = []
        self._left_out: dict[str, str] = {}
        self._constants = constants
        self._is_of_arrays = isinstance(kernel, ArrayFunction)
        #: The globals and closure of each function, the kernel first.
        self._outer: dict[FunctionType, dict[str, Any]] = {}

        module, name = self._define_function(kernel)
        imports: list[str] = []
        try:
            texts = [self._express(constant, {}, imports) for constant in constants]
        except _UnusableError as error:
            raise TypeError(f"an argument of {name} holds {error}, which a kernel cannot use") from None
        #: Stands for everything that the compiler is told.
        self.digest = hashlib.sha256(json.dumps([self._files, texts]).encode()).hexdigest()[:16]
        # Compiled code is found by the text of the constexprs, so the text has to change with the value.
        self.constant_names = [
            f"{_label(constant)}_{index}_{self.digest[:8]}" for index, constant in enumerate(constants)
        ]
        self._files[module]["source"] += _joined(imports, zip(self.constant_names, texts))
        (root, outer), *_ = self._outer.items()
        origin = origin_of(root, outer, self._outer, dict(zip(self.constant_names, constants)))
        #: It may turn an integer into a pointer.
        self.makes_pointers = any(re.search("pointer_type|pi32_t", file["source"]) for file in self._files.values())
        self.definition = {
            "module": module,
            "name": name,
            "files": self._files,
            "origin": origin,
            "makesPointers": self.makes_pointers,
        }

    def is_current(self) -> bool:
        return all(read() is value for read, value in self._watches)

    def notes(self, error: str) -> list[str]:
        """Why names that the compiler misses were not sent."""
        return [f"  note: '{name}' is {what}" for name, what in self._left_out.items() if f"'{name}'" in error]

    def _watch(self, read: Callable[[], Any]) -> Any:
        value = read()
        self._watches.append((read, value))
        return value

    def _bind(self, values: Mapping[str, Any], uses: Uses, imports: list[str]) -> list[tuple[str, str]]:
        """Leaves out what cannot be written, which matters only if the code that reads it is compiled."""
        bindings: list[tuple[str, str]] = []
        for name, value in values.items():
            try:
                bindings.append((name, self._express(value, uses.get(name, {}), imports)))
            except _UnusableError as error:
                self._left_out[name] = f"{error}, which a kernel cannot use"
        return [(name, text) for name, text in bindings if text != name]

    def _express(self, value: Any, uses: Uses, imports: list[str]) -> str:
        """An expression for the value. Adds the modules that it names to `imports`."""
        value = unwrap(value)
        if text := (self._is_of_arrays and spell_as_numpy(value)) or spell(value):
            return text
        if self._is_of_arrays and type(value).__name__ == "ndarray":
            return self._express_array(value)
        express = partial(self._express, uses={}, imports=imports)
        if isinstance(value, enum.Enum):
            return f"{express(type(value))}.{value.name}"
        if isinstance(value, (tuple, list)):
            items = [express(item) for item in value]
            is_named = hasattr(value, "_fields")
            return f"{express(type(value))}({', '.join(items)})" if is_named else spell_sequence(value, items)
        if isinstance(value, dict):
            return f"{{{', '.join(f'{express(key)}: {express(item)}' for key, item in value.items())}}}"
        if isinstance(value, type):
            module, name = self._define_class(value)
        elif plain_function(value):
            try:
                module, name = self._define_function(value)
            except CompileError:
                raise _UnusableError("a function with no `def` to read") from None
        else:
            module, name = self._define_namespace(value, uses), ""
        imports.append(module)
        return f"{module}.{name}" if name else module

    def _express_array(self, array: Any) -> str:
        text = spell_array(array)
        if text is None:
            raise _UnusableError(f"a global array that is not of at most {MOST_CONSTANT_ELEMENTS} numbers")
        contents = array.tobytes()
        self._watch(lambda: array.tobytes() == contents)
        return text

    def _add_module(self, file_name: str = "") -> str:
        module = f"_m{len(self._files)}"
        self._files[module] = {"fileName": file_name or f"<{module}>", "source": ""}
        return module

    def _define_function(self, value: Any, decorator: str = "") -> tuple[str, str]:
        function = plain_function(value)
        assert function
        wrappers: list[Any] = []
        while value is not function and value.fn is not function:
            wrappers.append(value)
            value = value.fn
        if id(value) in self._defined:
            return self._defined[id(value)][0]
        is_jit = value is not function and not is_from_triton(value, "ConstexprFunction")
        self._watch(partial(getattr, value, "src", None))
        source = FunctionSource(function, value)
        function = inspect.unwrap(function)
        outer = self._outer[function] = self._outer_values(function, source.uses)

        name = function.__code__.co_name
        if plain_function(outer.get(name)) is plain_function(value):
            del outer[name]
        while name in outer:
            name += "_"
        module = self._add_module(source.shown_file)
        self._defined[id(value)] = ((module, name), value)

        imports: list[str] = []
        bindings = self._bind(outer, source.uses, imports)
        definition = f"{decorator}def {name}({self._parameters(function, imports)}):{source.body}\n"
        header = _joined(imports, bindings)
        gap = source.line - 1 - decorator.count("\n")
        text = header + "\n" * (gap - 1) + definition if gap > 0 else definition + header
        if isinstance(value, ArrayFunction):
            text += f"import tilec; {name} = tilec.jit({name})\n"
        elif is_jit:
            generic = list(getattr(value, "do_not_specialize", None) or ())
            text += f"{name} = triton.jit({name}, do_not_specialize={generic})\n"
        if self._is_of_arrays:
            text += self._decorations(name, function, source, wrappers)
        self._files[module]["source"] = text
        return module, name

    def _decorations(self, name: str, function: FunctionType, source: FunctionSource, wrappers: list[Any]) -> str:
        """A function of arrays launches a kernel with no Python in between, to run its heuristics or its autotuner."""
        lines: list[str] = []
        heuristics = iter(source.heuristics)
        for wrapper in reversed(wrappers):
            imports: list[str] = []
            if hasattr(wrapper, "configs"):
                config = wrapper.configs[0]
                first = f"triton.Config({self._express(config.kwargs, {}, imports)}, num_warps={config.num_warps})"
                lines += [_joined(imports, ()), f"{name} = triton.autotune([{first}], key=[])({name})\n"]
            elif decorator := next(heuristics, None):
                uses = uses_in(decorator)
                bindings = self._bind(self._outer_values(function, uses), uses, imports)
                lines += [_joined(imports, bindings), f"{name} = {ast.unparse(decorator)}({name})\n"]
        return "".join(lines)

    def _outer_values(self, function: FunctionType, names: Iterable[str]) -> dict[str, Any]:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        values = {
            name: self._watch(
                partial(_contents, cells[name]) if name in cells else partial(function.__globals__.get, name, _MISSING)
            )
            for name in names
        }
        return {name: value for name, value in values.items() if value is not _MISSING}

    def _parameters(self, function: FunctionType, imports: list[str]) -> str:
        texts: list[str] = []
        for parameter in inspect.signature(function).parameters.values():
            stars = "*" * (parameter.kind is parameter.VAR_POSITIONAL) + "**" * (
                parameter.kind is parameter.VAR_KEYWORD
            )
            if parameter.kind is parameter.KEYWORD_ONLY and not any(text.startswith("*") for text in texts):
                texts.append("*")
            annotation = _spell_annotation(parameter.annotation, function)
            text = stars + parameter.name + (f": {annotation}" if annotation else "")
            if parameter.default is not parameter.empty:
                # A default that cannot be written becomes a name that is not defined.
                default = dict(self._bind({parameter.name: parameter.default}, {}, imports))
                text += f"={default.get(parameter.name, parameter.name)}"
            texts.append(text)
        return ", ".join(texts)

    def _define_class(self, given: type) -> tuple[str, str]:
        if id(given) in self._defined:
            return self._defined[id(given)][0]
        module, name = self._add_module(), given.__name__
        self._defined[id(given)] = ((module, name), given)
        written = _as_written(given)
        imports: list[str] = []
        base, members = "", {}
        if issubclass(written, enum.Enum):
            base = "enum.IntEnum" if issubclass(written, (int, str)) else "enum.Enum"
            members = {key: member.value for key, member in written.__members__.items()}
        else:
            for owner in reversed(written.__mro__):
                if owner.__module__ != "builtins" and not owner.__module__.startswith("triton."):
                    members.update(vars(owner))
        fields = _fields_of(written)
        members.update(
            dict.fromkeys(getattr(written, "_fields", ()), _MISSING), **getattr(written, "_field_defaults", {})
        )
        texts = dict(self._members(members, imports))
        lines = [f"{key}: {kind}" + (f" = {texts.pop(key)}" if key in texts else "") for key, kind in fields.items()]
        lines += [f"{key} = {text}" for key, text in texts.items()]
        body = "".join(f"    {line}\n" for line in [*lines, "pass"])
        self._files[module]["source"] = f"{_joined([*imports, 'enum'], ())}class {name}({base}):\n{body}"
        return module, name

    def _members(self, members: Mapping[str, Any], imports: list[str]) -> Iterable[tuple[str, str]]:
        for key, member in members.items():
            if member is _MISSING or (key.startswith("__") and key not in _CONSTRUCTORS):
                continue
            is_wrapped = isinstance(member, (staticmethod, classmethod, property))
            inner = getattr(member, "__func__", None) or getattr(member, "fget", None) if is_wrapped else member
            if not plain_function(inner):
                yield from self._bind({key: inner}, {}, imports)
                continue
            try:
                module, name = self._define_function(inner, f"@{type(member).__name__}\n" * is_wrapped)
            except CompileError:
                # Such as the constructor of a dataclass, which the compiler makes from the fields.
                continue
            imports.append(module)
            yield key, f"{module}.{name}"

    def _define_namespace(self, value: Any, uses: Uses) -> str:
        names = list(uses)
        if not names and not isinstance(value, ModuleType):
            names = [name for name in getattr(value, "__dict__", ()) if not name.startswith("_")]
        if hasattr(value, "data_ptr") or hasattr(value, "__array_interface__") or not names:
            raise _UnusableError(f"a {type(value).__name__}")
        key = id(value), tuple(names), repr(uses)
        if key in self._defined:
            return self._defined[key][0]
        module = self._add_module()
        self._defined[key] = (module, value)
        values = {name: self._watch(partial(getattr, value, name, _MISSING)) for name in names}
        imports: list[str] = []
        bindings = self._bind({name: item for name, item in values.items() if item is not _MISSING}, uses, imports)
        self._files[module]["source"] = _joined(imports, bindings)
        return module


def _joined(imports: Iterable[str], bindings: Iterable[tuple[str, str]]) -> str:
    """One line that imports the modules and binds the names."""
    statements = [f"import {module}" for module in dict.fromkeys(imports)]
    return "; ".join(statements + [f"{name} = {text}" for name, text in bindings]) + "\n"


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _label(value: Any) -> str:
    name = getattr(plain_function(value) or type(value), "__name__", "")
    return name if name.isidentifier() else "constant"


def _spell_annotation(annotation: Any, function: FunctionType) -> str | None:
    if isinstance(annotation, str):
        # It may be postponed, or be a type as a signature names it.
        root, *path = annotation.split(".")
        found = function.__globals__.get(root, _MISSING)
        for name in path:
            found = getattr(found, name, _MISSING)
        annotation = annotation if found is _MISSING else found
    return "tl.constexpr" if _is_constexpr(annotation) else spell(annotation)


def _as_written(given: type) -> type:
    """Triton's `aggregate` puts a class of its own in place of the user's, and keeps that in a closure."""
    if not getattr(given, "__triton_aggregate__", False) or not isinstance(given.__new__, FunctionType):
        return given
    return inspect.getclosurevars(given.__new__).nonlocals.get("cls", given)


def _fields_of(written: type) -> dict[str, str]:
    annotations: dict[str, Any] = dict.fromkeys(getattr(written, "_fields", ()))
    for owner in reversed(written.__mro__):
        annotations.update(getattr(owner, "__annotations__", {}))
    return {name: "tl.constexpr" if _is_constexpr(kind) else "object" for name, kind in annotations.items()}
