"""Arrays, structs and unions.

Each has a ctypes class of the right size, so that ctypes and NumPy can hold it. But ctypes has layout rules of its own
and truncates integers, so members are read and written here, at the offsets that Quad gives.
"""

import ctypes
import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _memory
from ._matching import IDENTITY, ctype_fits
from ._scalars import TYPE, Box, Description, Integer, Type, aligner

# The attribute that leads from the class of an array or pointer to the `Type` of its elements.
_ELEMENT = "quad element"


class _Elements:
    """Checks what is assigned to the elements of a ctypes array or pointer."""

    def __getitem__(self: Any, index: Any) -> Any:
        found = super().__getitem__(index)  # type: ignore[misc]
        if isinstance(found, list):
            return [item.value if isinstance(item, Box) else item for item in found]
        if isinstance(found, ctypes.Array | ctypes.Structure | ctypes.Union) and _memory.is_const(self):
            _memory.mark_const(found)
        return found.value if isinstance(found, Box) else found

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        element = getattr(self, _ELEMENT)
        if isinstance(self, ctypes._Pointer):
            if not self:
                raise ValueError("the pointer is null")
            element.store(self, _memory.target_address(self) + index * element.size, value)
            return
        positions = range(len(self))[index]
        pairs = list(zip(positions, value, strict=True)) if isinstance(index, slice) else [(positions, value)]
        for position, item in pairs:
            element.store(self, ctypes.addressof(self) + position * element.size, item)


def _element_ctype(element: Type) -> Any:
    return ctypes.c_char if element.name == "char" else element.ctype


def _items(value: Any, name: str) -> list[Any]:
    if isinstance(value, str | bytes | set | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"C wants {name}, not {type(value).__name__}")
    return list(value)


class Array(Type):
    def __init__(self, description: Description, element: Type) -> None:
        super().__init__(description)
        self.target = element
        self.length: int = description["length"] or 0
        self.size = self.length * element.size
        self.is_text = element.name == "char"
        self.ctype = _element_ctype(element) * self.length
        if not self.is_text:
            self.ctype = type(self.ctype.__name__, (_Elements, self.ctype), {_ELEMENT: element})

    def encode(self, value: Any, kept: list[object]) -> bytes:
        if self.is_text and isinstance(value, str):
            value = value.encode(errors="surrogateescape")
        if isinstance(value, bytes | bytearray) and isinstance(self.target, Integer) and self.target.bits == 8:
            data = bytes(value)
        else:
            data = b"".join(self.target.encode(item, kept) for item in _items(value, "an array"))
        if len(data) > self.size:
            raise ValueError(f"too many elements for an array of {self.length}")
        return data.ljust(self.size, b"\0")

    @functools.cached_property
    def pointer_offsets(self) -> list[int]:
        step = self.target.size
        return [offset + position * step for offset in self.target.pointer_offsets for position in range(self.length)]

    def load(self, address: int, base: object) -> Any:
        return _memory.view(self.ctype, address, base)


@dataclass(frozen=True)
class Member:
    """The descriptor of a member in its struct's class."""

    name: str | None
    type: Type
    first_bit: int
    # Only a bit-field has them.
    bits: int | None

    @property
    def offset(self) -> int:
        return self.first_bit // 8

    @property
    def size(self) -> int:
        """How many bytes it touches."""
        if self.bits is None:
            return self.type.size
        return _memory.round_up(self.first_bit % 8 + self.bits, 8) // 8

    def __get__(self, instance: Any, _: object = None) -> Any:
        if instance is None:
            return self
        address = ctypes.addressof(instance) + self.offset
        if self.bits is not None and isinstance(self.type, Integer):
            number = int.from_bytes(ctypes.string_at(address, self.size), "little")
            return self.type.from_bits(number >> self.first_bit % 8, self.bits)
        if isinstance(self.type, Array) and self.type.length == 0:
            return self._open_end(self.type.target, address, instance)
        value = self.type.load(address, instance)
        return value.value if isinstance(self.type, Array) and self.type.is_text else value

    @staticmethod
    def _open_end(element: Type, address: int, instance: Any) -> Any:
        """Only the program knows how long a flexible array member is, so it is a pointer."""
        pointer = ctypes.cast(address, pointer_ctype(element))
        _memory.set_base(pointer, instance)
        return pointer

    def __set__(self, instance: Any, value: Any) -> None:
        address = ctypes.addressof(instance) + self.offset
        if self.bits is None:
            self.type.store(instance, address, value)
        else:
            _memory.write(instance, address, self.encode(value, ctypes.string_at(address, self.size), []))

    def encode(self, value: Any, old: bytes, kept: list[object]) -> bytes:
        """The bytes that it touches. A bit-field shares them with its neighbours, which stay as in `old`."""
        if self.bits is None or not isinstance(self.type, Integer):
            return self.type.encode(value, kept)
        shift = self.first_bit % 8
        mask = (1 << self.bits) - 1 << shift
        number = int.from_bytes(old, "little") & ~mask | self.type.checked(value, self.bits) << shift & mask
        return number.to_bytes(self.size, "little")


def pointer_ctype(target: Type) -> Any:
    """The class of a pointer to an object."""
    plain = ctypes.POINTER(_element_ctype(target))
    if target.name == "char":
        return plain
    if target.pointer_ctype is None:
        target.pointer_ctype = type(plain.__name__, (_Elements, plain), {"_type_": target.ctype, _ELEMENT: target})
    return target.pointer_ctype


class _Members:
    """What the class of a struct or union adds to that of ctypes."""

    def __new__(cls, /, *_: Any, **__: Any) -> Any:
        return getattr(cls, TYPE).allocate(cls)

    def __init__(self: Any, /, *items: Any, **named: Any) -> None:
        kept: list[object] = []
        record = getattr(self, TYPE)
        _memory.write(self, ctypes.addressof(self), record.encode_members(items, named, kept))
        if kept:
            _memory.keep(self, ctypes.addressof(self), record.pointer_offsets, kept)

    def __setattr__(self, name: str, value: Any) -> None:
        record = getattr(self, TYPE)
        if type(self) is record.ctype and name not in record.holders and not name.startswith("_"):
            raise AttributeError(f"{record.name} has no member '{name}'")
        super().__setattr__(name, value)


class Record(Type):
    """A struct or union. It gets its members later, so that it can point to itself."""

    def __init__(self, description: Description, module: object) -> None:
        super().__init__(description)
        self.is_union = description["kind"] == "union"
        self.is_complete = description["size"] is not None
        self.tag: str | None = description["name"]
        self.name = f"{description['kind']} {self.tag or '(unnamed)'}"
        self.module = module
        self.members: list[Member] = []
        # For each name, the member that has it or, if that is anonymous, contains it.
        self.holders: dict[str, Member] = {}
        self._base: Any = ctypes.Union if self.is_union else ctypes.Structure
        namespace = {TYPE: self, IDENTITY: _Identity(self)}
        self.ctype = type(self.tag or description["kind"], (_Members, self._base), namespace)

    def define(self, members: list[Member]) -> None:
        self.members = members
        if not self.is_complete:
            return
        self._lay_out_for_ctypes()
        for holder in members:
            for member in _named_members(holder):
                assert member.name is not None
                self.holders[member.name] = holder
                setattr(self.ctype, member.name, member)

    def _lay_out_for_ctypes(self) -> None:
        """Tells ctypes about the members that it can put where they are. The rest is padding to it."""
        align = math.gcd(self.align, _memory.USUAL_ALIGN, self.size)
        fields: list[tuple[str, Any]] = []
        end, reached_align = 0, 1
        for position, member in enumerate(self.members):
            natural_align = ctypes.alignment(member.type.ctype)
            member_align = min(natural_align, align)
            if member.bits is not None or member.offset % member_align:
                continue
            if natural_align > align:
                self.ctype._pack_, self.ctype._layout_ = align, "ms"
            if not self.is_union and _memory.round_up(end, member_align) != member.offset:
                fields.append((f"(padding {position})", ctypes.c_ubyte * (member.offset - end)))
            fields.append((member.name or f"(anonymous {position})", member.type.ctype))
            end = max(end, member.offset + member.size)
            reached_align = max(reached_align, member_align)
        if _memory.round_up(end, align) != self.size:
            fields.append(("(padding)", ctypes.c_ubyte * (self.size if self.is_union else self.size - end)))
        if reached_align < align:
            fields.insert(0, aligner(align))
        self.ctype._fields_ = fields

    @functools.cached_property
    def pointer_offsets(self) -> list[int]:
        return [member.offset + offset for member in self.members for offset in member.type.pointer_offsets]

    def allocate(self, ctype: Any) -> Any:
        if not self.is_complete:
            raise TypeError(f"{self.name} is incomplete")
        if self.align > _memory.USUAL_ALIGN:
            return _memory.allocate(ctype, self.align)
        return self._base.__new__(ctype)

    def encode(self, value: Any, kept: list[object]) -> bytes:
        if not self.is_complete:
            raise TypeError(f"{self.name} is incomplete")
        if isinstance(value, Mapping):
            return self.encode_members((), value, kept)
        if not isinstance(value, ctypes.Structure | ctypes.Union):
            return self.encode_members(_items(value, self.name), {}, kept)
        if not ctype_fits(self.ctype, type(value)):
            raise TypeError(f"C wants {self.name}, not {type(value).__name__}")
        kept.extend(_memory.targets(value, self.pointer_offsets))
        return ctypes.string_at(ctypes.addressof(value), self.size)

    def encode_members(self, items: Iterable[Any], named: Mapping[str, Any], kept: list[object]) -> bytes:
        """As in C, the items go to the members in order, and what is left out is zero."""
        items = list(items)
        if len(items) > len(self.members):
            raise TypeError(f"too many values for {self.name}")
        values = dict(zip(self.members, items))
        in_order = set(values)
        for name, value in named.items():
            holder = self.holders.get(name)
            if holder is None:
                raise TypeError(f"{self.name} has no member {name!r}")
            if holder in in_order:
                raise TypeError(f"the member '{name}' is given twice")
            if holder.name is None:
                values.setdefault(holder, {})[name] = value
            else:
                values[holder] = value
        if self.is_union and len(values) > 1:
            raise TypeError(f"{self.name} holds one member at a time")
        data = bytearray(self.size)
        for member, value in values.items():
            place = slice(member.offset, member.offset + member.size)
            data[place] = member.encode(value, bytes(data[place]), kept)
        return bytes(data)

    def decode(self, data: bytes, owner: object) -> Any:
        instance = self.allocate(self.ctype)
        ctypes.memmove(ctypes.addressof(instance), data, self.size)
        _memory.set_owner(instance, owner)
        return instance

    def load(self, address: int, base: object) -> Any:
        return _memory.view(self.ctype, address, base)


def _named_members(member: Member) -> Iterable[Member]:
    """The member itself, or those of an anonymous struct or union, which belong to the one around it."""
    if member.name is not None:
        yield member
    elif isinstance(member.type, Record):
        for part in member.type.members:
            for inner in _named_members(part):
                yield Member(inner.name, inner.type, member.first_bit + inner.first_bit, inner.bits)


class _Identity:
    """Compares records as C17 6.2.7 does those of two translation units."""

    def __init__(self, record: Record) -> None:
        self.record = record

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Identity):
            return NotImplemented
        left, right = self.record, other.record
        if left is right:
            return True
        if left.name != right.name:
            return False
        # In one module, a record is described a second time only for a typedef that aligns it anew.
        if left.module is right.module and left.tag is None and left.align == right.align:
            return False
        if not (left.is_complete and right.is_complete):
            return True
        return left.size == right.size and list(map(_outline, left.members)) == list(map(_outline, right.members))


def _outline(member: Member) -> object:
    """It stops at pointers, which may lead round in a circle."""
    inner = member.type
    while isinstance(inner, Array):
        inner = inner.target
    parts = [_outline(part) for part in inner.members] if isinstance(inner, Record) else inner.family
    return member.name, member.first_bit, member.bits, member.size, inner.size, parts
