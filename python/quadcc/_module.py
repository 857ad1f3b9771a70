"""Compiled modules."""

import ctypes
import os
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _memory
from ._functions import Callbacks, Function, FunctionPointer, raise_pending
from ._library import CompileWarning, Handle, attempt, interface, library, new_compiler
from ._pointers import Pointer
from ._types import Types


class Module:
    """Its attributes are the functions and variables that are not static, and the typedefs that those use.

    A struct is `module["struct point"]`.
    """

    def __init__(self, owner: Handle, symbols: dict[str, int], types: Types) -> None:
        vars(self)["_parts"] = (owner, symbols, types)

    def _find(self, name: str) -> tuple[int, int] | None:
        """A symbol's address and type."""
        owner, symbols, _ = self._parts
        address = library().quad_symbol(owner.address, name.encode()) if name in symbols else None
        return (address, symbols[name]) if address else None

    def __getitem__(self, name: str) -> Any:
        owner, _, types = self._parts
        if found := self._find(name):
            address, index = found
            if types.kind(index) == "function":
                return vars(self).setdefault(name, Function(name, address, types[index], owner))
            value = types[index].load(address, owner)
            if types.is_const(index) and isinstance(value, ctypes.Array | ctypes.Structure | ctypes.Union):
                _memory.mark_const(value)
            return Pointer.as_text(value)
        for index, description in enumerate(types.descriptions):
            prefix = {"alias": "", "struct": "struct ", "union": "union "}.get(description["kind"])
            if prefix is not None and f"{prefix}{description.get('name')}" == name:
                return types[index].ctype
        raise KeyError(name)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the module defines no '{name}', or it is static") from None

    def __setattr__(self, name: str, value: Any) -> None:
        owner, _, types = self._parts
        found = self._find(name)
        if not found or types.kind(found[1]) in ("function", "array") or types.is_const(found[1]):
            raise AttributeError(f"'{name}' is not a variable that can be assigned")
        address, index = found
        types[index].store(owner, address, value)

    def __dir__(self) -> list[str]:
        return [name for name in self._parts[1] if self._find(name)]


def compile(source: str | bytes, *, flags: Iterable[str] = (), name: str = "<source>",
            functions: Mapping[str, Callable[..., Any]] | None = None) -> Module:
    """Compiles C at -O2 and loads it.

    `flags` are gcc's. `functions` supplies those that the source declares and does not define.
    Errors raise CompileError, and warnings are issued as CompileWarning.
    """
    text = source.encode() if isinstance(source, str) else source
    if b"\0" in text or isinstance(flags, str):
        raise ValueError("flags must be a list" if isinstance(flags, str) else "the source holds a null byte")
    compiler = new_compiler(["-O2", "-lm", *flags])
    described = interface(compiler, name, text)
    symbols = described["symbols"]
    callbacks = Callbacks()
    types = Types(described["types"], callbacks)
    for symbol, function in (functions or {}).items():
        if symbol not in symbols:
            continue
        pointer = types[symbols[symbol]]
        if types.kind(symbols[symbol]) != "function" or not isinstance(pointer, FunctionPointer):
            raise TypeError(f"'{symbol}' is not declared as a function")
        library().quad_define(compiler.address, symbol.encode(), callbacks.address_of(function, pointer.signature))

    address, diagnostics = attempt("quad_compile", compiler.address, os.fsencode(name), text)
    # Destructors may call back, so the callbacks must outlast the code.
    owner = Handle(address, "quad_module_free", keeps=callbacks)
    callbacks.owner = weakref.ref(owner)
    module = Module(owner, symbols, types)
    raise_pending()
    for diagnostic in diagnostics:
        warnings.warn(diagnostic.text.rstrip(), CompileWarning, stacklevel=2)
    return module
