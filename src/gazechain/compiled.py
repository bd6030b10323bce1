"""The Numba settings of every inner loop.

A compiled function may call only compiled functions of its own module: Numba's cache
does not notice when a function in another file changes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use, keep the result on disk, and let threads run it side by side."""
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, jit())


def vectorised(function: Function) -> Function:
    """Compile with leave to reorder sums, so that the processor adds many terms at once.

    The function must meet no NaN or infinity.
    """
    return compiled(function, fastmath=True)
