"""ctypes objects as plain memory: making them, and keeping alive what they point to."""

import ctypes
from collections.abc import Iterable
from typing import Any

# Keys in an object's dictionary. With their spaces, they cannot be the names of members.
_BASE, _KEPT, _OWNER, _CONST = "quad base", "quad kept", "quad owner", "quad const"

# What Python's allocator guarantees, and the most that any instruction of Quad's needs.
USUAL_ALIGN = 16


def round_up(number: int, unit: int) -> int:
    return number + -number % unit


def allocate(ctype: Any, align: int) -> Any:
    """A zeroed object, without calling its `__init__`."""
    storage = ctypes.create_string_buffer(ctypes.sizeof(ctype) + align)
    return type(ctype).from_buffer(ctype, storage, -ctypes.addressof(storage) % align)


def contents(instance: Any) -> bytes:
    return ctypes.string_at(ctypes.addressof(instance), ctypes.sizeof(instance))


def target_address(pointer: Any) -> int:
    return int.from_bytes(contents(pointer), "little")


def view(ctype: Any, address: int, base: object) -> Any:
    """The object at `address`, which is in the memory of `base`."""
    instance = type(ctype).from_address(ctype, address)
    set_base(instance, base)
    if is_const(base) and isinstance(instance, ctypes.Array | ctypes.Structure | ctypes.Union):
        mark_const(instance)
    return instance


def set_base(instance: object, base: object) -> None:
    vars(instance)[_BASE] = base


def set_owner(instance: object, owner: object) -> None:
    """`instance` has memory of its own, but may point into that of `owner`."""
    vars(instance)[_OWNER] = owner


def mark_const(instance: object) -> None:
    vars(instance)[_CONST] = True


def is_const(instance: object) -> bool:
    return _CONST in getattr(instance, "__dict__", ())


def _root(instance: Any) -> Any:
    while True:
        base = vars(instance).get(_BASE, getattr(instance, "_b_base_", None))
        if base is None:
            return instance
        instance = base


def owner(instance: object) -> object:
    """The object whose life `instance` depends on in the end."""
    root = _root(instance)
    return owner(vars(root)[_OWNER]) if vars(root).get(_OWNER) is not None else root


def targets(instance: Any, pointer_offsets: Iterable[int]) -> list[object]:
    """What a copy of `instance` has to keep alive."""
    root = _root(instance)
    kept = vars(root).get(_KEPT, {})
    found = {id(root): root}
    for offset in pointer_offsets:
        for target in kept.get(ctypes.addressof(instance) + offset, ()):
            found[id(target)] = target
    return list(found.values())


def write(holder: object, address: int, data: bytes) -> None:
    """Writes to memory that `holder` reaches."""
    if is_const(holder):
        raise TypeError("the object is const")
    ctypes.memmove(address, data, len(data))


def keep(holder: object, address: int, pointer_offsets: Iterable[int], kept: list[object]) -> None:
    """Keeps `kept` alive until the pointers in the object at `address` are assigned again."""
    table = vars(_root(holder)).setdefault(_KEPT, {})
    for offset in pointer_offsets:
        table[address + offset] = kept
