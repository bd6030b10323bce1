"""The one Numba setting that every inner loop uses.

A compiled function may call only compiled functions of its own module: Numba's cache
does not notice when a function in another file changes. ``fastmath`` stays off, because it
lets a result's last digits differ between a fresh compilation and a cached one.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side."""
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, jit())
