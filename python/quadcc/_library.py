"""libquad's functions, with their failures as exceptions."""

import ctypes
import functools
import json
import os
import weakref
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. One that is about no place has the line 0."""

    is_error: bool
    file: str
    line: int
    column: int
    message: str
    text: str


class CompileError(Exception):
    """The source or the flags are wrong."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "".join(diagnostic.text for diagnostic in self.diagnostics).rstrip()


class CompileWarning(UserWarning):
    """The category of the compiler's warnings."""


class _Diagnostic(ctypes.Structure):
    _fields_ = (("is_error", c_int), ("line", c_uint), ("column", c_uint),
                ("file", c_char_p), ("message", c_char_p), ("text", c_char_p))


_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "quad_compiler_new": (c_void_p, POINTER(c_char_p), c_void_p),
    "quad_compiler_free": (None, c_void_p),
    "quad_define": (None, c_void_p, c_char_p, c_void_p),
    "quad_compile": (c_void_p, c_void_p, c_char_p, c_char_p, c_void_p),
    "quad_symbol": (c_void_p, c_void_p, c_char_p),
    "quad_module_free": (None, c_void_p),
    "quad_interface": (c_void_p, c_void_p, c_char_p, c_char_p, c_void_p),
    "quad_string_free": (None, c_void_p),
    "quad_diagnostic_at": (POINTER(_Diagnostic), c_void_p, c_size_t),
    "quad_diagnostics_free": (None, c_void_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    """The one in this package, or the one that QUAD_LIBRARY names."""
    loaded = ctypes.CDLL(os.environ.get("QUAD_LIBRARY") or str(next(Path(__file__).parent.glob("libquad.*"))))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def attempt(name: str, *arguments: object) -> tuple[int, list[Diagnostic]]:
    """Calls a function that can fail, and gives its result and its warnings."""
    handle = c_void_p()
    result: int | None = getattr(library(), name)(*arguments, ctypes.byref(handle))
    diagnostics: list[Diagnostic] = []
    while pointer := library().quad_diagnostic_at(handle, len(diagnostics)):
        found = pointer.contents
        diagnostics.append(Diagnostic(bool(found.is_error), os.fsdecode(found.file), found.line, found.column,
                                      found.message.decode(errors="replace"), found.text.decode(errors="replace")))
    library().quad_diagnostics_free(handle)
    if result is None:
        raise CompileError(diagnostics)
    return result, diagnostics


class Handle:
    """An object of the library, which is freed with this one."""

    def __init__(self, address: int, free: str, keeps: object = None) -> None:
        """`keeps` stays alive until after that."""
        self.address = address
        function = getattr(library(), free)
        self._finalizer = weakref.finalize(self, lambda _: function(address), keeps)

    def keep_at_exit(self) -> None:
        self._finalizer.atexit = False


def new_compiler(flags: Iterable[str]) -> Handle:
    arguments = [os.fsencode(flag) for flag in flags]
    address, _ = attempt("quad_compiler_new", (c_char_p * (len(arguments) + 1))(*arguments))
    return Handle(address, "quad_compiler_free")


def interface(compiler: Handle, name: str, source: bytes) -> dict[str, Any]:
    address, _ = attempt("quad_interface", compiler.address, os.fsencode(name), source)
    described: dict[str, Any] = json.loads(ctypes.string_at(address))
    library().quad_string_free(address)
    return described
