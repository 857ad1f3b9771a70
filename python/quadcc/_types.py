"""C's types, from the library's description of them to ctypes."""

import ctypes
from typing import Any

Description = dict[str, Any]

_INTEGERS = {
    (1, True): ctypes.c_int8, (2, True): ctypes.c_int16, (4, True): ctypes.c_int32, (8, True): ctypes.c_int64,
    (1, False): ctypes.c_uint8, (2, False): ctypes.c_uint16, (4, False): ctypes.c_uint32, (8, False): ctypes.c_uint64,
}
_FLOATS = {"float": ctypes.c_float, "double": ctypes.c_double, "long double": ctypes.c_longdouble}


class Types:
    """The types of one module, by their indices."""

    def __init__(self, descriptions: list[Description]) -> None:
        self.descriptions = descriptions
        self._made: dict[int, Any] = {}
        self._unfinished: list[int] = []

    def resolve(self, index: int) -> int:
        """The type under its typedefs and qualifiers."""
        while self.descriptions[index]["kind"] == "alias":
            index = self.descriptions[index]["target"]
        return index

    def __getitem__(self, index: int) -> Description:
        return self.descriptions[self.resolve(index)]

    def is_const(self, index: int) -> bool:
        description = self.descriptions[index]
        if description["kind"] in ("alias", "array"):
            return bool(description.get("const")) or self.is_const(description["target"])
        return False

    def ctype(self, index: int) -> Any:
        made = self._make(index)
        while self._unfinished:
            self._finish(self._unfinished.pop())
        return made

    def passed(self, index: int) -> Any:
        """The type of a parameter or result. ctypes passes only plain structs as the ABI says."""
        if not self._is_plain(index):
            raise TypeError("ctypes cannot pass a union, bit-fields or a packed struct by value; pass a pointer")
        return self.ctype(index)

    def _is_plain(self, index: int) -> bool:
        description = self[index]
        if description["kind"] == "array":
            return self._is_plain(description["target"])
        if description["kind"] != "struct":
            return bool(description["kind"] != "union")
        members = description["members"]
        return not hasattr(self.ctype(index), "_pack_") and all(
            "bits" not in member and self._is_plain(member["type"]) for member in members)

    def _make(self, index: int) -> Any:
        """A struct or union gets its members later, so that it can point to itself."""
        index = self.resolve(index)
        if index not in self._made:
            self._made[index] = self._new(index, self.descriptions[index])
        return self._made[index]

    def _new(self, index: int, description: Description) -> Any:
        match description:
            case {"kind": "void"}:
                return None
            case {"kind": "bool"}:
                return ctypes.c_bool
            case {"kind": "integer", "size": size, "signed": signed} if size <= 8:
                return _INTEGERS[size, signed]
            case {"kind": "float", "name": name} if name in _FLOATS:
                return _FLOATS[name]
            case {"kind": "pointer", "target": target} if self[target]["kind"] == "function":
                return self._make(target)
            case {"kind": "pointer", "target": target} if self[target].get("name") == "char":
                return ctypes.c_char_p if self.is_const(target) else ctypes.POINTER(ctypes.c_char)
            case {"kind": "pointer", "target": target}:
                return ctypes.c_void_p if self[target]["kind"] in ("void", "other") else ctypes.POINTER(self._make(target))
            case {"kind": "array", "target": target, "length": length}:
                element = ctypes.c_char if self[target].get("name") == "char" else self._complete(target)
                return element * (length or 0)
            case {"kind": "function", "result": result, "parameters": parameters}:
                return ctypes.CFUNCTYPE(*(self.passed(part) if self[part]["kind"] in ("struct", "union") else self._make(part)
                                          for part in [result, *parameters]))
            case {"kind": "struct" | "union" as kind, "name": name}:
                self._unfinished.append(index)
                return type(name or kind, (ctypes.Union if kind == "union" else ctypes.Structure,), {})
        raise TypeError(f"Python has no counterpart of the type {description.get('name', description['kind'])}")

    def _complete(self, index: int) -> Any:
        made, index = self._make(index), self.resolve(index)
        if index in self._unfinished:
            self._unfinished.remove(index)
            self._finish(index)
        return made

    def _finish(self, index: int) -> None:
        description, record = self.descriptions[index], self._made[index]
        members = description["members"]
        fields: list[Any] = [(member["name"] or f"_{position}", self._complete(member["type"]), *([member["bits"]] if "bits" in member else []))
                  for position, member in enumerate(members)]
        record._anonymous_ = [field[0] for field, member in zip(fields, members) if not member["name"]]
        trial: Any = type("Trial", record.__bases__, {"_fields_": fields})
        starts = [getattr(trial, field[0]) for field in fields]
        # For a bit-field, ctypes keeps the first bit in the low half of `size`.
        offsets = [start.offset * 8 + (start.size & 0xFFFF if len(field) == 3 else 0) for start, field in zip(starts, fields)]
        if description["size"] is None or (
                offsets == [member["offset"] for member in members] and ctypes.sizeof(trial) == description["size"]):
            record._fields_ = fields
            return
        # Otherwise each member is put in its place with padding, and bit-fields are left out.
        placed: list[Any] = []
        end = 0
        for field, member in zip(fields, members):
            if len(field) == 2:
                placed += [(f"_before_{field[0]}", ctypes.c_char * (member["offset"] // 8 - end)), field]
                end = member["offset"] // 8 + ctypes.sizeof(field[1]) if description["kind"] == "struct" else 0
        record._pack_ = 1
        record._fields_ = [*placed, ("_rest", ctypes.c_char * (description["size"] - end))]
