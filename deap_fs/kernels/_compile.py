"""The one way in which this package compiles a function."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_STAMP = hashlib.sha256(_SOURCES).hexdigest()


class _Cache(FunctionCache):
    """A cache that notices edits to other kernel files; Numba's checks only the kernel's own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        vars(self._cache_file)["_source_stamp"] = _STAMP

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that it needs to compile, which takes a few tenths of a
        # second. Machine code needs only the runtime, and the modules that its pickle names.
        rtsys.initialize(target_context)
        try:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(sig, target_context)
        except (EOFError, pickle.UnpicklingError):  # A file was cut off: compile again.
            return self.flush()


def kernel(function: Function) -> Function:
    """Compile on first use, free of the GIL, and keep the machine code on disk where possible.

    Kernels are serial and strict about floats: `parallel` would make a sum depend on the number
    of threads, and `fastmath` would blind `isnan`.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # Neither the install nor the home folder is writable.
        compiled._cache = _Cache(function)
    return compiled
