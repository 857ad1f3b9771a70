"""What every C type can do in Python, and the types of numbers."""

import ctypes
import functools
import math
import numbers
import operator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from . import _memory

Description = dict[str, Any]

# The attribute that leads from a ctypes class of ours to its `Type`.
TYPE = "quad type"

_INTEGERS = {
    (1, True): ctypes.c_int8, (2, True): ctypes.c_int16, (4, True): ctypes.c_int32, (8, True): ctypes.c_int64,
    (1, False): ctypes.c_uint8, (2, False): ctypes.c_uint16, (4, False): ctypes.c_uint32, (8, False): ctypes.c_uint64,
}
_ALIGNERS: dict[int, Any] = {
    1: ctypes.c_uint8, 2: ctypes.c_uint16, 4: ctypes.c_uint32, 8: ctypes.c_uint64, 16: ctypes.c_longdouble,
}


def aligner(align: int) -> tuple[str, Any]:
    """A field of no size, which gives a ctypes structure its alignment."""
    return "(alignment)", _ALIGNERS[min(align, _memory.USUAL_ALIGN)] * 0


def type_of(ctype: Any) -> "Type | None":
    return getattr(ctype, TYPE, None)


class Type:
    """Converts between Python's values and the bytes of a C object."""

    ctype: Any = None
    pointer_ctype: Any = None
    # What a buffer's elements must be, beside having the same size.
    family = ""
    has_value = True

    def __init__(self, description: Description) -> None:
        self.description = description
        self.name: str = description.get("name") or description["kind"]
        self.size: int = description.get("size") or 0
        self.align: int = description.get("align", 1)

    def encode(self, value: Any, kept: list[object]) -> bytes:
        """Adds to `kept` what must live for as long as the bytes are in use."""
        raise self.unsupported()

    def decode(self, data: bytes, owner: object) -> Any:
        """A value that does not depend on `data`. It may point into `owner`."""
        raise self.unsupported()

    def load(self, address: int, base: object) -> Any:
        """The value in the memory of `base`. Unless it is a number, it shares that memory."""
        return self.decode(ctypes.string_at(address, self.size), base)

    def store(self, holder: object, address: int, value: Any) -> None:
        kept: list[object] = []
        _memory.write(holder, address, self.encode(value, kept))
        if kept:
            _memory.keep(holder, address, self.pointer_offsets, kept)

    @functools.cached_property
    def pointer_offsets(self) -> list[int]:
        return [0] if self.family == "pointer" else []

    def unsupported(self) -> TypeError:
        return TypeError(f"Python has no counterpart of the type {self.name}")

    def make_box(self) -> Any:
        fields = [aligner(self.align), ("(bytes)", ctypes.c_ubyte * self.size)]
        return type(self.name, (Box,), {"_fields_": fields, TYPE: self})


class Box(ctypes.Structure):
    """Stands in for a scalar type that ctypes lacks."""

    def __init__(self, value: Any = 0) -> None:
        self.value = value

    @property
    def value(self) -> Any:
        return getattr(self, TYPE).load(ctypes.addressof(self), self)

    @value.setter
    def value(self, value: Any) -> None:
        getattr(self, TYPE).store(self, ctypes.addressof(self), value)


def _unboxed(value: Any) -> Any:
    return value.value if isinstance(value, ctypes._SimpleCData | Box) else value


class Void(Type):
    def encode(self, value: Any, kept: list[object]) -> bytes:
        return b""

    def decode(self, data: bytes, owner: object) -> None:
        return None


class Opaque(Type):
    """A complex number or a vector. It can be carried along, as a member or behind a pointer, but has no value."""

    has_value = False

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self.ctype = self.make_box()


class Integer(Type):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self.is_signed: bool = description["signed"]
        self.bits: int = description.get("bits", 8 * self.size)
        self.family = "signed" if self.is_signed else "unsigned"
        self.ctype = _INTEGERS.get((self.size, self.is_signed)) or self.make_box()

    def checked(self, value: Any, bits: int) -> int:
        """`value` as an integer of this type, or of a bit-field of it with fewer `bits`."""
        number = value if type(value) is int else self._as_integer(_unboxed(value))
        least = -(1 << bits - 1) if self.is_signed else 0
        if not least <= number < least + (1 << bits):
            width = "" if bits == self.bits else f"{bits} bits of "
            raise OverflowError(f"{number} does not fit in {width}{self.name}")
        return number

    def _as_integer(self, value: Any) -> int:
        if self.size == 1 and isinstance(value, bytes) and len(value) == 1:
            return int.from_bytes(value, "little", signed=self.is_signed)
        if self.size == 1 and isinstance(value, str):
            return ord(value)
        return operator.index(value)

    def from_bits(self, number: int, bits: int) -> int:
        """The value of the lowest `bits` of `number`."""
        number &= (1 << bits) - 1
        if self.is_signed and number >> bits - 1:
            number -= 1 << bits
        return number

    def encode(self, value: Any, kept: list[object]) -> bytes:
        return self.checked(value, self.bits).to_bytes(self.size, "little", signed=self.is_signed)

    def decode(self, data: bytes, owner: object) -> int:
        return self.from_bits(int.from_bytes(data, "little"), self.bits)


class Bool(Integer):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self.family = "bool"
        self.ctype = ctypes.c_bool

    def _as_integer(self, value: Any) -> int:
        return int(value) if isinstance(value, numbers.Integral) else int(bool(value))

    def from_bits(self, number: int, bits: int) -> bool:
        return bool(super().from_bits(number, bits))


@dataclass(frozen=True)
class _Format:
    """A binary format of IEEE 754."""

    exponent_bits: int
    precision: int
    # The x87's format stores the leading bit, which the others leave out.
    stored_bits: int

    @property
    def _bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def _special_exponent(self) -> int:
        return (1 << self.exponent_bits) - 1

    def to_bits(self, value: Any) -> int:
        """Rounds once, to the nearest, so an integer or a fraction keeps the digits that a Python float would lose."""
        leading = 1 << self.precision - 1
        exponent, significand = self._special_exponent, leading
        if isinstance(value, numbers.Integral):
            value = int(value)
        elif not hasattr(value, "as_integer_ratio"):
            value = ctypes.c_double(value).value
        try:
            magnitude = abs(Fraction(*value.as_integer_ratio()))
        except ValueError:
            significand |= leading >> 1
            is_negative = math.copysign(1, value) < 0
        except OverflowError:
            is_negative = value < 0
        else:
            exponent, significand = self._round(magnitude)
            is_negative = value < 0 if magnitude else math.copysign(1, value) < 0
        head = int(is_negative) << self.exponent_bits | exponent
        return head << self.stored_bits | significand & (1 << self.stored_bits) - 1

    def _round(self, magnitude: Fraction) -> tuple[int, int]:
        leading = 1 << self.precision - 1
        power = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        if magnitude < Fraction(2) ** power:
            power -= 1
        power = max(power, 1 - self._bias)
        significand = round(magnitude / Fraction(2) ** power * leading)
        if significand == 2 * leading:
            power, significand = power + 1, leading
        if significand < leading:
            return 0, significand
        if power > self._bias:
            return self._special_exponent, leading
        return power + self._bias, significand

    def from_bits(self, bits: int) -> float:
        leading = 1 << self.precision - 1
        fraction = bits & leading - 1
        exponent = bits >> self.stored_bits & self._special_exponent
        sign = -1.0 if bits >> self.stored_bits + self.exponent_bits & 1 else 1.0
        if exponent == self._special_exponent:
            return math.copysign(math.nan if fraction else math.inf, sign)
        significand = fraction + leading if exponent else fraction
        try:
            return sign * float(Fraction(significand, leading) * Fraction(2) ** (max(exponent, 1) - self._bias))
        except OverflowError:
            return sign * math.inf


class Float(Type):
    family = "float"

    # By the type's name in the IR: its ctypes class, and its format unless ctypes does the rounding.
    _KINDS: ClassVar[dict[str, tuple[Any, _Format | None]]] = {
        "f16": (None, _Format(exponent_bits=5, precision=11, stored_bits=10)),
        "f32": (ctypes.c_float, None),
        "f64": (ctypes.c_double, None),
        "f80": (ctypes.c_longdouble, _Format(exponent_bits=15, precision=64, stored_bits=64)),
        "f128": (None, _Format(exponent_bits=15, precision=113, stored_bits=112)),
    }

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        ctype, self._format = self._KINDS[description["as_result"]]
        self.ctype = ctype or self.make_box()
        if description["as_result"] == "f128":
            self.family = "quadruple"

    def encode(self, value: Any, kept: list[object]) -> bytes:
        if isinstance(value, self.ctype):
            return _memory.contents(value)
        if self._format:
            return self._format.to_bits(_unboxed(value)).to_bytes(self.size, "little")
        return bytes(self.ctype(_unboxed(value)))

    def decode(self, data: bytes, owner: object) -> float:
        if self._format:
            return self._format.from_bits(int.from_bytes(data, "little"))
        number: float = self.ctype.from_buffer_copy(data).value
        return number
