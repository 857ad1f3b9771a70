"""Pointers to objects."""

import ctypes
from typing import Any

from . import _memory
from ._aggregates import pointer_ctype
from ._matching import buffer_fits, ctype_fits, is_raw
from ._scalars import Description, Opaque, Type, Void

# What `ctypes.byref` gives.
REFERENCE: Any = type(ctypes.byref(ctypes.c_int()))
# The base of all that ctypes has memory for.
CTYPES_OBJECT: Any = ctypes.Array.__mro__[1]
FUNCTION_POINTER: Any = ctypes.CFUNCTYPE(None).__mro__[1]


class Pointer(Type):
    family = "pointer"

    def __init__(self, description: Description, target: Type, is_to_const: bool) -> None:
        super().__init__(description)
        self.target = target
        self.is_to_const = is_to_const
        self.is_text = is_to_const and target.name == "char"
        if self.is_text:
            self.ctype = ctypes.c_char_p
        elif isinstance(target, Void | Opaque):
            self.ctype = ctypes.c_void_p
        else:
            self.ctype = pointer_ctype(target)

    def encode(self, value: Any, kept: list[object]) -> bytes:
        if value is None:
            return bytes(self.size)
        if isinstance(value, int) and isinstance(self.target, Void):
            if not 0 <= value < 1 << 8 * self.size:
                raise OverflowError(f"{value} is not an address")
            return value.to_bytes(self.size, "little")
        if isinstance(value, str | bytes) and is_raw(self.target.ctype):
            text = value.encode(errors="surrogateescape") if isinstance(value, str) else value
            value = ctypes.create_string_buffer(text)
        if isinstance(value, CTYPES_OBJECT | REFERENCE):
            address = self._address_of_ctypes(value)
        else:
            value = self._borrow(memoryview(value))
            address = ctypes.addressof(value)
        # The instructions for less than this do not mind.
        if self.target.align >= _memory.USUAL_ALIGN and address % _memory.USUAL_ALIGN:
            raise TypeError(f"the memory is not aligned as {self.target.name} must be")
        kept += _memory.targets(value, [0]) if isinstance(value, ctypes._Pointer) else [value]
        return address.to_bytes(self.size, "little")

    def _address_of_ctypes(self, value: Any) -> int:
        if isinstance(value, ctypes.c_void_p):
            return _memory.target_address(value)
        if isinstance(value, REFERENCE):
            address, given = ctypes.cast(value, ctypes.c_void_p).value or 0, type(value._obj)
        elif isinstance(value, ctypes._Pointer):
            address, given = _memory.target_address(value), value._type_
        elif isinstance(value, ctypes.c_char_p):
            address, given = _memory.target_address(value), ctypes.c_char
        elif isinstance(value, ctypes.c_wchar_p):
            address, given = _memory.target_address(value), ctypes.c_wchar
        elif isinstance(value, FUNCTION_POINTER) and isinstance(self.target, Void):
            return _memory.target_address(value)
        else:
            address, given = ctypes.addressof(value), type(value)
        if not ctype_fits(self.target.ctype, given):
            raise TypeError(f"C wants a pointer to {self.target.name}, not to {given.__name__}")
        if _memory.is_const(value) and not self.is_to_const:
            raise TypeError("the object is const, but the pointer is not to const")
        return address

    def _borrow(self, view: memoryview) -> Any:
        """The buffer as a ctypes array. What cannot be written to is copied."""
        if not view.c_contiguous:
            raise TypeError("C needs a contiguous buffer")
        if not buffer_fits(self.target.ctype, view):
            raise TypeError(f"C wants elements of type {self.target.name}, "
                            f"not of format {view.format!r} and shape {view.shape}")
        array = ctypes.c_char * view.nbytes
        if not view.readonly:
            return array.from_buffer(view)
        if not self.is_to_const:
            raise TypeError("the buffer is read-only, but the pointer is not to const")
        return array.from_buffer_copy(view)

    def decode(self, data: bytes, owner: object) -> Any:
        pointer = self.ctype.from_buffer_copy(data)
        if isinstance(pointer, ctypes._SimpleCData):
            return self.as_text(pointer.value)
        _memory.set_base(pointer, owner)
        return pointer

    def load(self, address: int, base: object) -> Any:
        pointer = _memory.view(self.ctype, address, base)
        return pointer.value if isinstance(pointer, ctypes._SimpleCData) else pointer

    @staticmethod
    def as_text(value: Any) -> Any:
        return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value
