"""Compile C in memory, and call it. Signatures come from the source.

>>> compile("double twice(double x) { return 2 * x; }").twice(1.25)
2.5
"""

from ._functions import Function
from ._library import CompileError, CompileWarning, Diagnostic
from ._module import Module, compile

__all__ = ["CompileError", "CompileWarning", "Diagnostic", "Function", "Module", "compile"]
