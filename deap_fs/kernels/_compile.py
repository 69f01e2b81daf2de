"""How this package compiles a function."""

import functools
import hashlib
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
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
        found = None
        try:
            with self._guard_against_spurious_io_errors():
                found = self._load_overload(sig, target_context)
        except (EOFError, pickle.UnpicklingError):  # A file was cut off: compile again.
            self.flush()
        if found is None:
            _tell(is_kept=True)
        return found


@functools.cache
def _tell(is_kept: bool) -> None:
    when = "This happens once" if is_kept else "Set NUMBA_CACHE_DIR to a folder to keep the result"
    logging.getLogger("deap_fs").warning("Compiling the models for this machine. %s.", when)


def kernel(function: Function, makes_arrays: bool = True) -> Function:
    """Compile on first use, free of the GIL, and keep the machine code on disk where possible.

    Kernels are serial and strict about floats: `parallel` would make a sum depend on the number
    of threads, and `fastmath` would blind `isnan`.
    """
    options: dict[str, Any] = _OPTIONS | {"nogil": True, "_nrt": makes_arrays}
    compiled: Any = numba.njit(**options)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        _tell(is_kept=False)
    return compiled


def in_place_kernel(function: Function) -> Function:
    """A kernel that makes no array counts no references, and so compiles sooner."""
    return kernel(function, makes_arrays=False)


def subkernel(function: Function) -> Function:
    """Compile only into the kernels that call it, which is quicker.

    It counts no references, so it may neither make an array nor return one, not even a view.
    """
    return register_jitable(_nrt=False, **_OPTIONS)(function)
