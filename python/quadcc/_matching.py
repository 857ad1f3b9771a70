"""Whether memory that Python supplies holds the elements that a C pointer is declared to point to.

What C wants is given as the ctypes class that this package made for it.
"""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

from ._scalars import Box, type_of

# The attribute that has, for a struct or union of ours, a value which is equal only for the same type.
IDENTITY = "quad identity"

# A family of scalars, and a size.
_Scalar = tuple[str, int]
# A scalar in a struct: its offset, what it is, and how many times the arrays around it repeat it.
_Leaf = tuple[int, _Scalar, int]

# By the codes of the module `struct`. NumPy has no pointers, and keeps addresses as unsigned integers.
_FAMILIES = {code: family for family, codes in [
    ("float", "efdg"), ("bool", "?"), ("signed", "cbhilqnuw"), ("unsigned", "BHILQNPzZ")] for code in codes}
# By the codes of NumPy's array interface.
_ARRAY_FAMILIES = {"f": "float", "b": "bool", "i": "signed", "u": "unsigned"}
_BYTE = ("byte", 1)
_ADDRESS = ("unsigned", 8)


def _scalar(family: str, size: int) -> _Scalar:
    return _BYTE if size == 1 and family in ("signed", "unsigned") else (family, size)


def _scalar_in(view: memoryview) -> _Scalar:
    return _scalar(_FAMILIES.get(view.format.lstrip("@=<"), view.format), view.itemsize)


def _scalar_of(ctype: Any) -> _Scalar | None:
    if issubclass(ctype, ctypes._Pointer | ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return _ADDRESS
    if issubclass(ctype, ctypes._SimpleCData):
        return _scalar_in(memoryview(ctype()))
    if issubclass(ctype, Box) and (known := type_of(ctype)):
        return _scalar(known.family or known.name, known.size)
    return None


def is_raw(ctype: Any) -> bool:
    """Whether a pointer to it may point to any object, as one to `void` or to a character may in C."""
    return ctype is None or _scalar_of(ctype) == _BYTE


def _dimensions(ctype: Any) -> tuple[Any, tuple[int, ...]]:
    """The innermost element of an array, and the lengths around it."""
    lengths = []
    while issubclass(ctype, ctypes.Array):
        lengths.append(ctype._length_)
        ctype = ctype._type_
    return ctype, tuple(lengths)


def _rows_fit(wanted: tuple[int, ...], given: tuple[int, ...]) -> bool:
    """A flat array will do for rows of any length, and rows of any length where a length of zero says so."""
    if len(given) <= 1 or not wanted:
        return True
    return len(given) >= len(wanted) and all(
        length in (0, other) for length, other in zip(reversed(wanted), reversed(given)))


def ctype_fits(wanted: Any, given: Any) -> bool:
    """Whether a pointer to `wanted` may point to an object of the ctypes class `given`."""
    if is_raw(wanted):
        return True
    wanted, wanted_lengths = _dimensions(wanted)
    given, given_lengths = _dimensions(given)
    if not _rows_fit(wanted_lengths, given_lengths):
        return False
    if issubclass(wanted, ctypes._Pointer) and issubclass(given, ctypes._Pointer):
        return ctype_fits(wanted._type_, given._type_)
    if issubclass(wanted, ctypes._Pointer) and issubclass(given, ctypes.c_char_p):
        return is_raw(wanted._type_)
    if issubclass(wanted, ctypes.c_char_p) and issubclass(given, ctypes._Pointer):
        return is_raw(given._type_)
    if _scalar_of(wanted) or _scalar_of(given):
        return _scalar_of(wanted) == _scalar_of(given) and not _is_pointer_for_integer(wanted, given)
    if hasattr(given, IDENTITY):
        return bool(getattr(wanted, IDENTITY) == getattr(given, IDENTITY))
    return _record_fits(wanted, ctypes.sizeof(given), set(_leaves(given, has_unions=True)))


def _is_pointer_for_integer(wanted: Any, given: Any) -> bool:
    return wanted is ctypes.c_uint64 and issubclass(given, ctypes._Pointer | ctypes.c_char_p)


def buffer_fits(wanted: Any, view: memoryview) -> bool:
    if is_raw(wanted):
        return view.format != "O"
    exporter: Any = view.obj
    is_from_ctypes = isinstance(exporter, ctypes.Array | ctypes.Structure | ctypes.Union)
    if is_from_ctypes and view.format == memoryview(exporter).format:
        return ctype_fits(wanted, type(exporter))
    wanted, lengths = _dimensions(wanted)
    if not _rows_fit(lengths, view.shape or ()):
        return False
    if scalar := _scalar_of(wanted):
        return scalar == _scalar_in(view)
    if not view.format.startswith("T{") or not hasattr(exporter, "__array_interface__"):
        return False
    leaves: set[_Leaf] = set()
    _add_described_leaves(exporter.__array_interface__["descr"], 0, 1, leaves)
    return _record_fits(wanted, view.itemsize, leaves)


def _record_fits(wanted: Any, size: int, leaves: set[_Leaf]) -> bool:
    """Others may spell a union or bit-fields as they like, but must agree about every other member."""
    return ctypes.sizeof(wanted) == size and leaves.issuperset(_leaves(wanted, has_unions=False))


def _leaves(ctype: Any, *, has_unions: bool, offset: int = 0, count: int = 1) -> Iterator[_Leaf]:
    ctype, lengths = _dimensions(ctype)
    count *= math.prod(lengths)
    if count == 0:
        return
    if scalar := _scalar_of(ctype):
        yield offset, scalar, count
    elif has_unions or not issubclass(ctype, ctypes.Union):
        for ancestor in ctype.__mro__:
            for name, member, *_ in vars(ancestor).get("_fields_", ()):
                if not name.startswith("(padding"):
                    start = offset + getattr(ancestor, name).offset
                    yield from _leaves(member, has_unions=has_unions, offset=start, count=count)


def _add_described_leaves(fields: list[Any], offset: int, count: int, leaves: set[_Leaf]) -> int:
    """Reads the `descr` of NumPy's array interface, which lists padding too, and gives the size of the whole."""
    start = offset
    for _, form, *shape in fields:
        length = math.prod(shape[0]) if shape else 1
        if isinstance(form, list):
            offset += length * _add_described_leaves(form, offset, count * length, leaves)
            continue
        text = form if isinstance(form, str) else form[0]
        order, code, size = text[0], text[1], int(text[2:].partition("[")[0] or 8)
        if code == "S":
            leaves.add((offset, _BYTE, count * length * size))
        elif code == "U":
            size *= 4
        elif order != ">":
            leaves.add((offset, _scalar(_ARRAY_FAMILIES.get(code, code), size), count * length))
        offset += length * size
    return offset - start
