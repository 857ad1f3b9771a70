"""A module's types, made on demand from the library's description of them."""

import ctypes
import functools
import numbers
import threading
import weakref
from typing import Any

from ._aggregates import Array, Member, Record
from ._functions import Callbacks, FunctionPointer, Signature
from ._library import interface, new_compiler
from ._matching import ctype_fits
from ._pointers import Pointer
from ._scalars import Bool, Description, Float, Integer, Opaque, Type, Void, type_of


class Types:
    """The types of one module, by their indices."""

    def __init__(self, descriptions: list[Description], callbacks: Callbacks) -> None:
        self.descriptions = descriptions
        self._callbacks = weakref.ref(callbacks)
        self._made: dict[int, Type] = {}
        self._undefined: list[Record] = []
        self._lock = threading.RLock()

    def __getitem__(self, index: int) -> Type:
        """A function's type is that of a pointer to it."""
        with self._lock:
            made = self._make(index)
            while self._undefined:
                self._define(self._undefined[-1])
            return made

    def _resolve(self, index: int) -> int:
        """The type under its typedefs and qualifiers."""
        while self.descriptions[index]["kind"] == "alias":
            index = self.descriptions[index]["target"]
        return index

    def kind(self, index: int) -> str:
        return str(self.descriptions[self._resolve(index)]["kind"])

    def is_const(self, index: int) -> bool:
        description = self.descriptions[index]
        if description["kind"] in ("alias", "array"):
            return bool(description.get("const")) or self.is_const(description["target"])
        return False

    def _make(self, index: int) -> Type:
        index = self._resolve(index)
        if index not in self._made:
            self._made[index] = self._new(self.descriptions[index])
        return self._made[index]

    def _new(self, description: Description) -> Type:
        match description:
            case {"kind": "void"}:
                return Void(description)
            case {"kind": "bool"}:
                return Bool(description)
            case {"kind": "integer"}:
                return Integer(description)
            case {"kind": "float"}:
                return Float(description)
            case {"kind": "pointer", "target": target} if self.kind(target) == "function":
                return self._make(target)
            case {"kind": "pointer", "target": target}:
                return Pointer(description, self._make(target), self.is_const(target))
            case {"kind": "array", "target": target}:
                return Array(description, self._complete(target))
            case {"kind": "function", "result": result, "parameters": parameters}:
                signature = Signature(description, self._make(result), [self._make(part) for part in parameters])
                return FunctionPointer(_basic("pointer").description, signature, self._callbacks, self._promote)
            case {"kind": "struct" | "union"}:
                record = Record(description, self)
                self._undefined.append(record)
                return record
        return Opaque(description)

    def _complete(self, index: int) -> Type:
        made = self._make(index)
        if isinstance(made, Record) and made in self._undefined:
            self._define(made)
        return made

    def _define(self, record: Record) -> None:
        self._undefined.remove(record)
        record.define([Member(member["name"], self._complete(member["type"]), member["offset"], member.get("bits"))
                       for member in record.description["members"]])

    def _promote(self, value: Any) -> tuple[Type, Any]:
        """The type of an argument in place of `...`, and its value."""
        known = type_of(type(value))
        if known is not None:
            return known, value
        if isinstance(value, ctypes.Structure | ctypes.Union):
            return self._record_like(type(value)), value
        if isinstance(value, ctypes.c_longdouble):
            return _basic("long_double"), value
        if isinstance(value, ctypes.c_uint64):
            return _basic("unsigned_long"), value
        if isinstance(value, ctypes.c_char | ctypes.c_wchar):
            return _basic("long"), ord(value.value)
        if isinstance(value, ctypes._SimpleCData) and not isinstance(value, _SIMPLE_POINTERS):
            value = value.value
        if isinstance(value, numbers.Integral):
            return _basic("long"), value
        if isinstance(value, numbers.Real):
            return _basic("double"), value
        return _basic("pointer"), value

    def _record_like(self, ctype: Any) -> Type:
        """Only Quad knows how a struct is passed, so one that ctypes describes needs its like in the module."""
        for index, description in enumerate(self.descriptions):
            if description["kind"] in ("struct", "union") and ctype_fits(self[index].ctype, ctype):
                return self[index]
        raise TypeError(f"the module has no type like {ctype.__name__}")


_SIMPLE_POINTERS = ctypes.c_void_p | ctypes.c_char_p | ctypes.c_wchar_p

_BASIC_SOURCE = b"long _long; unsigned long _unsigned_long; double _double; long double _long_double; void *_pointer;"


@functools.cache
def _basic_types() -> dict[str, Type]:
    described = interface(new_compiler([]), "<types>", _BASIC_SOURCE)
    types = Types(described["types"], Callbacks())
    return {name[1:]: types[index] for name, index in described["symbols"].items()}


def _basic(name: str) -> Type:
    """A type that a module may need and not have."""
    return _basic_types()[name]
