"""The one Numba setting that every inner loop uses.

``fastmath`` stays off, because it lets a result's last digits differ between a fresh
compilation and a cached one.
"""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar, cast
from zlib import crc32

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable)


def _stamp_of_imports(function: Callable) -> str:
    """A checksum of the other files whose compiled functions this one's module imports by name."""
    checksum = 0
    for value in function.__globals__.values():
        if is_jitted(value) and value.__module__ != function.__module__:
            source = Path(inspect.getfile(value.py_func)).read_bytes()
            checksum = crc32(source + value.py_func.__qualname__.encode(), checksum)
    return f"_{checksum:x}" if checksum else ""


def compiled(function: Function, *, inline: bool = False) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side."""
    # Numba's cache watches only the function's own file. It files the result under this name,
    # so an edit to an imported function now leads to a new compilation too.
    function.__qualname__ += _stamp_of_imports(function)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    jit = partial(numba.njit, function, forceinline=inline, **options)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, jit())


def inlined(function: Function) -> Function:
    """Compile a function into each of its callers, for a call that is made millions of times."""
    return compiled(function, inline=True)
