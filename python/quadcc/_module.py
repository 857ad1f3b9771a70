"""Compiled modules and their functions."""

import ctypes
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._library import CompileWarning, Handle, attempt, library
from ._types import Types
from ._values import Values, raise_pending, variable_argument


class Function:
    """A C function. It keeps its module alive."""

    def __init__(self, name: str, address: int, index: int, values: Values, owner: Handle) -> None:
        self.__name__ = name
        self.address = address
        self._signature = values.types[index]
        self._function = values.types.ctype(index)(address)
        self._values = values
        self._owner = owner

    def __call__(self, *arguments: Any) -> Any:
        parameters = self._signature["parameters"]
        if len(arguments) < len(parameters) or (len(arguments) > len(parameters) and not self._signature["variadic"]):
            raise TypeError(f"{self.__name__} takes {len(parameters)} arguments, but is given {len(arguments)}")
        fixed = list(map(self._values.to_c, arguments, parameters))
        result = self._function(*fixed, *map(variable_argument, arguments[len(parameters):]))
        raise_pending()
        if isinstance(result, ctypes._Pointer | ctypes.Structure):
            # It may point into the module.
            vars(result)["_owner"] = self._owner
        return self._values.from_c(result, self._signature["result"])


class Module:
    """Its attributes are the functions and variables that are not static, and the typedefs that those use.

    A struct is `module["struct point"]`.
    """

    def __init__(self, owner: Handle, symbols: dict[str, int], values: Values) -> None:
        vars(self)["_parts"] = (owner, symbols, values)

    def _find(self, name: str) -> tuple[int, int] | None:
        """A symbol's address and type."""
        owner, symbols, _ = self._parts
        address = library().quad_symbol(owner.address, name.encode()) if name in symbols else None
        return (address, symbols[name]) if address else None

    def __getitem__(self, name: str) -> Any:
        owner, _, values = self._parts
        if found := self._find(name):
            address, index = found
            if values.types[index]["kind"] == "function":
                return vars(self).setdefault(name, Function(name, address, index, values, owner))
            variable = values.types.ctype(index).from_address(address)
            variable._owner = owner
            return values.from_c(variable.value, index) if isinstance(variable, ctypes._SimpleCData) else variable
        for index, description in enumerate(values.types.descriptions):
            prefix = {"alias": "", "struct": "struct ", "union": "union "}.get(description["kind"])
            if prefix is not None and f"{prefix}{description.get('name')}" == name:
                return values.types.ctype(index)
        raise KeyError(name)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the module defines no '{name}', or it is static") from None

    def __setattr__(self, name: str, value: Any) -> None:
        values, found = self._parts[2], self._find(name)
        if not found or values.types[found[1]]["kind"] in ("function", "array") or values.types.is_const(found[1]):
            raise AttributeError(f"'{name}' is not a variable that can be assigned")
        # A pointer's target has to last.
        converted = vars(self)[f"_kept_{name}"] = values.to_c(value, found[1])
        ctypes.memmove(found[0], ctypes.byref(converted), ctypes.sizeof(converted))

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
    arguments = [flag.encode() for flag in ["-O2", "-lm", *flags]]
    address, _ = attempt("quad_compiler_new", (ctypes.c_char_p * (len(arguments) + 1))(*arguments))
    compiler = Handle(address, "quad_compiler_free")

    address, _ = attempt("quad_interface", compiler.address, name.encode(), text)
    interface = json.loads(ctypes.string_at(address))
    library().quad_string_free(address)
    values = Values(Types(interface["types"]))
    for symbol, function in (functions or {}).items():
        if symbol in interface["symbols"]:
            callback = values.callback(function, interface["symbols"][symbol])
            library().quad_define(compiler.address, symbol.encode(), ctypes.cast(callback, ctypes.c_void_p))

    address, diagnostics = attempt("quad_compile", compiler.address, name.encode(), text)
    # Destructors may call back, so the callbacks must outlast the code.
    module = Module(Handle(address, "quad_module_free", keeps=values), interface["symbols"], values)
    raise_pending()
    for diagnostic in diagnostics:
        warnings.warn(diagnostic.text.rstrip(), CompileWarning, stacklevel=2)
    return module
