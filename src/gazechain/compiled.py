"""The one Numba setting that every inner loop uses.

A compiled function may call only compiled functions of its own module: Numba's cache
does not notice when a function in another file changes.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side."""
    return cast(
        Function, numba.njit(function, cache=True, nogil=True, error_model="numpy")
    )
