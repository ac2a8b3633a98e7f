"""Compiles PTX to cubins for the H100, in process."""

from ._clients import enable
from ._compiler import CompileError, Cubin, Function, compile

__all__ = ["CompileError", "Cubin", "Function", "compile", "enable"]
__version__ = "0.1.0"
