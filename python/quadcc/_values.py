"""Python's values as C's, and back."""

import ctypes
import operator
import threading
from collections.abc import Callable
from typing import Any

from ._types import Description, Types

_FORMATS = {"float": "fdg", "bool": "?", "signed": "bhilqn", "unsigned": "BHILQN"}

# What callbacks have raised during this thread's call into C. An exception cannot pass through C's frames.
_raised = threading.local()


def raise_pending() -> None:
    if error := vars(_raised).pop("error", None):
        raise error


class Values:
    def __init__(self, types: Types) -> None:
        self.types = types
        # C may keep a callback's address, so each lasts as long as its module.
        self._callbacks: dict[tuple[int, object], Any] = {}

    def to_c(self, value: Any, index: int) -> Any:
        """An object of the ctypes type for `index`."""
        description, ctype = self.types[index], self.types.ctype(index)
        match description["kind"]:
            case _ if isinstance(value, ctype):
                return value
            case "integer":
                number = ord(value) if description["size"] == 1 and isinstance(value, str | bytes) else operator.index(value)
                if ctype(number).value != number:
                    raise OverflowError(f"{number} does not fit in {description['name']}")
                return ctype(number)
            case "struct" | "union":
                return ctype(**value) if isinstance(value, dict) else ctype(*value)
            case "pointer" if value is None:
                return ctype()
            case "pointer" if self.types[description["target"]]["kind"] == "function":
                return self.callback(value, description["target"])
            case "pointer":
                return ctypes.cast(self._memory(value, description["target"]), ctype)
        return ctype(value)

    def _memory(self, value: Any, target: int) -> Any:
        """Something that ctypes can take the address of. What cannot be written to is copied."""
        element = self.types[target]
        is_bytes = element["kind"] == "void" or (element["kind"] == "integer" and element["size"] == 1)
        if isinstance(value, ctypes._Pointer | ctypes.c_void_p | ctypes.c_char_p) or (isinstance(value, int) and element["kind"] == "void"):
            return value
        if isinstance(value, str | bytes) and is_bytes:
            return ctypes.create_string_buffer(value.encode(errors="surrogateescape") if isinstance(value, str) else value)
        view = memoryview(value)
        if not view.c_contiguous:
            raise TypeError("C needs a contiguous buffer")
        if not is_bytes:
            self._check_elements(value, view, target)
        array = ctypes.c_char * view.nbytes
        if not view.readonly:
            return array.from_buffer(view)
        if not self.types.is_const(target):
            raise TypeError("the buffer is read-only, but the pointer is not to const")
        return array.from_buffer_copy(view)

    def _check_elements(self, value: Any, view: memoryview, target: int) -> None:
        while self.types[target]["kind"] == "array":
            target = self.types[target]["target"]
        element, ctype = self.types[target], self.types.ctype(target)
        if element["kind"] in ("struct", "union", "pointer"):
            fits = isinstance(value, ctype) or view.itemsize == ctypes.sizeof(ctype)
        else:
            family = element["kind"] if element["kind"] != "integer" else "signed" if element["signed"] else "unsigned"
            fits = view.itemsize == ctypes.sizeof(ctype) and view.format.lstrip("@=<") in _FORMATS[family]
        if not fits:
            raise TypeError(f"C wants elements of type {element.get('name') or element['kind']}, not of format {view.format!r}")

    def from_c(self, value: Any, index: int) -> Any:
        """ctypes has already made numbers Python's."""
        is_text = isinstance(value, bytes) and self.types[index]["kind"] == "pointer"
        return value.decode(errors="surrogateescape") if is_text else value

    def callback(self, function: Callable[..., Any], index: int) -> Any:
        signature: Description = self.types[index]
        if not callable(function):
            raise TypeError(f"C wants a function, not {type(function).__name__}")

        def call(*arguments: Any) -> Any:
            try:
                result = function(*map(self.from_c, arguments, signature["parameters"]))
                return None if self.types[signature["result"]]["kind"] == "void" else self.to_c(result, signature["result"]).value
            except BaseException as error:  # noqa: BLE001 (it is raised again when C returns)
                vars(_raised).setdefault("error", error)
                return 0

        if (index, function) not in self._callbacks:
            self._callbacks[index, function] = self.types.ctype(index)(call)
        return self._callbacks[index, function]


def variable_argument(value: Any) -> Any:
    """What goes in place of `...`, where no type is declared."""
    match value:
        case int():
            return ctypes.c_long(value)
        case float():
            return ctypes.c_double(value)
        case str():
            return value.encode()
    return value
