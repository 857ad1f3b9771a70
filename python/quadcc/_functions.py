"""Calls from Python to C and from C to Python, and pointers to functions."""

import ctypes
import functools
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from . import _memory, _stubs
from ._pointers import FUNCTION_POINTER
from ._scalars import TYPE, Description, Integer, Type, Void, type_of
from ._stubs import Frame, Slot

# Each batch of stubs takes pages of its own, so batches double up to this size.
_LARGEST_BATCH = 256

# What callbacks have raised during this thread's call into C. An exception cannot pass through C's frames.
_raised = threading.local()


def raise_pending() -> None:
    error = vars(_raised).pop("error", None)
    if error is not None:
        raise error


def _slot(type_: Type, role: str) -> Slot:
    if isinstance(type_, Void):
        return Slot("void", 0, 1)
    if role not in type_.description:
        raise TypeError(f"{type_.name} is incomplete")
    return Slot(type_.description[role], type_.size, type_.align)


def _encode_widened(type_: Type, value: Any, kept: list[object]) -> bytes:
    """An integer narrower than `int` is passed as one."""
    data = type_.encode(value, kept)
    if isinstance(type_, Integer) and type_.size < 4:
        return data.ljust(4, b"\xff" if type_.is_signed and data[-1] >> 7 else b"\0")
    return data


class Signature(Type):
    """The type of a function."""

    def __init__(self, description: Description, result: Type, parameters: list[Type]) -> None:
        super().__init__(description)
        self.result = result
        self.parameters = parameters
        self.is_variadic: bool = description["variadic"]

    def _frame_for(self, arguments: Sequence[Type]) -> Frame:
        slots = tuple(_slot(argument, "as_argument") for argument in arguments)
        return Frame(_slot(self.result, "as_result"), slots, len(self.parameters) if self.is_variadic else None)

    @functools.cached_property
    def frame(self) -> Frame:
        return self._frame_for(self.parameters)

    @functools.cached_property
    def _caller(self) -> Callable[[int, Any], None]:
        return _stubs.caller(self.frame)

    def call(self, name: str, address: int, arguments: Sequence[Any], owner: object,
             promote: Callable[[Any], tuple[Type, Any]]) -> Any:
        """`promote` gives an argument in place of `...` a type."""
        count = len(self.parameters)
        if len(arguments) < count or (len(arguments) > count and not self.is_variadic):
            raise TypeError(f"{name} takes {count} arguments, but is given {len(arguments)}")
        if not self.result.has_value:
            raise self.result.unsupported()
        typed = list(zip(self.parameters, arguments))
        if len(arguments) == count:
            frame, caller = self.frame, self._caller
        else:
            typed += map(promote, arguments[count:])
            frame = self._frame_for([type_ for type_, _ in typed])
            caller = _stubs.caller(frame)

        kept: list[object] = []
        memory = _memory.allocate(ctypes.c_char * frame.offsets[-1], frame.align)
        for (type_, value), offset in zip(typed, frame.offsets):
            data = _encode_widened(type_, value, kept)
            memory[offset:offset + len(data)] = data
        # If this call comes from a callback, what an earlier one raised waits for the outer call.
        outer_error = vars(_raised).pop("error", None)
        try:
            caller(address, memory)
            raise_pending()
        finally:
            if outer_error is not None:
                _raised.error = outer_error
        return self.result.decode(memory[:self.result.size], owner)


class _Entries:
    """The C functions of one signature that lead to Python's."""

    def __init__(self, signature: Signature, owner: Callable[[], object]) -> None:
        for type_ in (signature.result, *signature.parameters):
            if not type_.has_value:
                raise type_.unsupported()
        self._signature = signature
        self._owner = owner
        self._receiver = _stubs.Receiver(self._receive)
        self._modules: list[object] = []
        self._addresses: list[int] = []
        self._functions: list[Callable[..., Any]] = []
        self._numbers: dict[object, int] = {}
        # What the results point to, which C may go on using.
        self._results: dict[bytes, list[object]] = {}

    def address_of(self, function: Callable[..., Any]) -> int:
        key = function if type(function).__hash__ is not None else id(function)
        if key not in self._numbers:
            count = len(self._functions)
            if count == len(self._addresses):
                numbers = range(count, count + min(count + 1, _LARGEST_BATCH))
                receiver = _memory.target_address(self._receiver)
                module, addresses = _stubs.callees(self._signature.frame, receiver, numbers)
                self._modules.append(module)
                self._addresses += addresses
            self._functions.append(function)
            self._numbers[key] = count
        return self._addresses[self._numbers[key]]

    def _receive(self, number: int, frame: int) -> None:
        signature = self._signature
        try:
            arguments = [type_.decode(ctypes.string_at(frame + offset, type_.size), self._owner())
                         for type_, offset in zip(signature.parameters, signature.frame.offsets)]
            kept: list[object] = []
            data = _encode_widened(signature.result, self._functions[number](*arguments), kept)
            if kept:
                self._results[data] = kept
        except BaseException as error:  # noqa: BLE001 (it is raised again when C returns)
            vars(_raised).setdefault("error", error)
            data = bytes(signature.frame.offsets[0])
        ctypes.memmove(frame, data, len(data))


class Callbacks:
    """Python's functions as C's. C may keep their addresses, so each lasts as long as its module."""

    def __init__(self) -> None:
        # Gives the module, which the pointers that a callback is handed may lead into.
        self.owner: Callable[[], object] = lambda: None
        self._entries: dict[Signature, _Entries] = {}
        self._foreign: dict[int, object] = {}
        self._lock = threading.RLock()

    def keep(self, function: object, address: int) -> None:
        """The module's own functions last anyway, and would keep it alive for ever."""
        module = function._owner if isinstance(function, Function) else _memory.owner(function)
        if module is None or module is not self.owner():
            self._foreign.setdefault(address, function)

    def address_of(self, function: Callable[..., Any], signature: Signature) -> int:
        if not callable(function):
            raise TypeError(f"C wants a function, not {type(function).__name__}")
        with self._lock:
            if signature not in self._entries:
                self._entries[signature] = _Entries(signature, lambda: self.owner())
            return self._entries[signature].address_of(function)


class Function:
    """A C function. It keeps its module alive."""

    def __init__(self, name: str, address: int, pointer: "FunctionPointer", owner: object) -> None:
        self.__name__ = name
        self.address = address
        self._pointer = pointer
        self._owner = owner

    def __call__(self, *arguments: Any) -> Any:
        pointer = self._pointer
        return pointer.signature.call(self.__name__, self.address, arguments, self._owner, pointer.promote)


class _Callable:
    """What the class of a pointer to a function adds to that of ctypes."""

    def __new__(cls, function: Any = None, /) -> Any:
        if isinstance(function, int):
            return FUNCTION_POINTER.__new__(cls, function)
        pointer = FUNCTION_POINTER.__new__(cls)
        getattr(cls, TYPE).store(pointer, ctypes.addressof(pointer), function)
        return pointer

    def __call__(self, *arguments: Any) -> Any:
        if not self:
            raise ValueError("the pointer is null")
        pointer = getattr(self, TYPE)
        return pointer.signature.call("the function", _memory.target_address(self), arguments, self, pointer.promote)


class FunctionPointer(Type):
    family = "pointer"

    def __init__(self, description: Description, signature: Signature, callbacks: "weakref.ref[Callbacks]",
                 promote: Callable[[Any], tuple[Type, Any]]) -> None:
        """ctypes never frees some classes, so they must not lead to the callbacks except weakly."""
        super().__init__(description)
        self.signature = signature
        self.promote = promote
        self._callbacks = callbacks
        result = signature.result.ctype
        parameters = [parameter.ctype for parameter in signature.parameters]
        self._plain = ctypes.CFUNCTYPE(result, *parameters)
        namespace = {"_flags_": self._plain._flags_, "_restype_": result, "_argtypes_": tuple(parameters), TYPE: self}
        self.ctype = type("function", (_Callable, self._plain), namespace)

    def encode(self, value: Any, kept: list[object]) -> bytes:
        if value is None or (isinstance(value, FUNCTION_POINTER) and not value):
            return bytes(self.size)
        callbacks = self._callbacks() or Callbacks()
        if isinstance(value, Function) and self._is_like(value._pointer):
            address = value.address
        elif type(value) is self._plain or self._is_like(type_of(type(value))):
            address = _memory.target_address(value)
        else:
            address = callbacks.address_of(value, self.signature)
        if isinstance(value, Function | FUNCTION_POINTER):
            callbacks.keep(value, address)
        kept += [value, callbacks]
        return address.to_bytes(self.size, "little")

    def _is_like(self, other: Type | None) -> bool:
        """Whether C can call the other directly. If not, the call goes through Python, which converts and checks."""
        if not isinstance(other, FunctionPointer):
            return False
        return other._plain is self._plain and other.signature.frame == self.signature.frame

    def decode(self, data: bytes, owner: object) -> Any:
        pointer = self.ctype(int.from_bytes(data, "little"))
        _memory.set_owner(pointer, owner)
        return pointer

    def load(self, address: int, base: object) -> Any:
        return _memory.view(self.ctype, address, base)
