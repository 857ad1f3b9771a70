"""Small functions in Quad's IR, which move arguments between the calling convention and a frame in memory.

So ctypes only ever passes pointers, and knows nothing of how C passes anything else. For `double f(int)`, the stub
that calls is this:

    function @stub(ptr %function, ptr %frame) {
    start:
        %place0: ptr = offset %frame, 16, 1
        %value0: i32 = load %place0
        %result: f64 = call %function(i32 %value0)
        store %frame, %result
        return
    }
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ._library import Handle, attempt, library, new_compiler
from ._memory import USUAL_ALIGN, round_up


@dataclass(frozen=True)
class Slot:
    """An argument or a result."""

    # Its type in the IR, or its layout if it is passed by its address.
    passing: str
    size: int
    align: int

    @property
    def is_aggregate(self) -> bool:
        return self.passing.startswith("{")


@dataclass(frozen=True)
class Frame:
    """The result is at its start, and the arguments follow."""

    result: Slot
    arguments: tuple[Slot, ...]
    # For a variadic function, how many of the arguments are declared.
    fixed_count: int | None

    @functools.cached_property
    def align(self) -> int:
        return max(USUAL_ALIGN, *(slot.align for slot in (self.result, *self.arguments)))

    @functools.cached_property
    def offsets(self) -> list[int]:
        """Of each argument, and then of the end."""
        offsets, end = [], 0
        for slot in (self.result, *self.arguments):
            end += round_up(max(slot.size, 1), self.align)
            offsets.append(end)
        return offsets

    def list_of(self, result: str, values: Sequence[str]) -> str:
        """A list of arguments or parameters. `result` is the address for a result that needs one."""
        items = [f"{slot.passing} {value}" for slot, value in zip(self.arguments, values)]
        if self.fixed_count is not None:
            items.insert(self.fixed_count, "...")
        if self.result.is_aggregate:
            items.insert(0, f"result {self.result.passing} {result}")
        return ", ".join(items)

    @property
    def has_scalar_result(self) -> bool:
        return not self.result.is_aggregate and self.result.passing != "void"


@functools.cache
def _compiler() -> Handle:
    compiler = new_compiler(["-x", "ir"])
    compiler.keep_at_exit()
    return compiler


def _load(lines: list[str]) -> Handle:
    text = "\n".join(["quad-ir 1", *lines, ""])
    address, _ = attempt("quad_compile", _compiler().address, b"<stubs>", text.encode())
    module = Handle(address, "quad_module_free")
    # A destructor may still call back.
    module.keep_at_exit()
    return module


def _symbol(module: Handle, name: str) -> int:
    address: int = library().quad_symbol(module.address, name.encode())
    return address


@functools.lru_cache(maxsize=1024)
def caller(frame: Frame) -> Callable[[int, Any], None]:
    """A function that takes the address of a C function and a frame, and calls the one with the other."""
    lines = ["function @stub(ptr %function, ptr %frame) {", "start:"]
    values = []
    for number, (slot, offset) in enumerate(zip(frame.arguments, frame.offsets)):
        lines.append(f"%place{number}: ptr = offset %frame, {offset}, 1")
        if slot.is_aggregate:
            values.append(f"%place{number}")
        else:
            lines.append(f"%value{number}: {slot.passing} = load %place{number}")
            values.append(f"%value{number}")
    call = f"call %function({frame.list_of('%frame', values)})"
    if frame.has_scalar_result:
        lines += [f"%result: {frame.result.passing} = {call}", "store %frame, %result"]
    else:
        lines.append(call)
    module = _load([*lines, "return", "}"])
    stub = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(_symbol(module, "stub"))
    vars(stub)["module"] = module
    return stub


# It is given the number of a stub, and the address of its frame.
Receiver = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_void_p)


def callees(frame: Frame, receiver: int, numbers: range) -> tuple[Handle, list[int]]:
    """A C function for each number, which hands its arguments to the `Receiver` at the address `receiver`."""
    lines = []
    for number in numbers:
        lines += _callee(frame, receiver, number)
    module = _load(lines)
    return module, [_symbol(module, f"stub{number}") for number in numbers]


def _callee(frame: Frame, receiver: int, number: int) -> list[str]:
    values = [f"%value{position}" for position in range(len(frame.arguments))]
    arrow = f" -> {frame.result.passing}" if frame.has_scalar_result else ""
    lines = [
        f"function @stub{number}({frame.list_of('%target', values)}){arrow} {{",
        f"slot $frame size {frame.offsets[-1]} align {USUAL_ALIGN}",
        "start:",
    ]
    for slot, offset, value in zip(frame.arguments, frame.offsets, values):
        lines.append(f"%at{offset}: ptr = offset $frame, {offset}, 1")
        lines.append(f"copy %at{offset}, {value}, {slot.size}" if slot.is_aggregate else f"store %at{offset}, {value}")
    lines.append(f"call ptr {receiver}(i64 {number}, ptr $frame)")
    if frame.has_scalar_result:
        return [*lines, f"%result: {frame.result.passing} = load $frame", "return %result", "}"]
    if frame.result.is_aggregate:
        return [*lines, "return $frame", "}"]
    return [*lines, "return", "}"]
