"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, free of the GIL, and keep the machine code on disk where possible.

    Kernels are serial and strict about floats: `parallel` would make a sum depend on the number
    of threads, and `fastmath` would blind `isnan`.
    """
    njit: Any = numba.njit
    try:
        return njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        return njit(nogil=True, error_model="numpy")(function)
