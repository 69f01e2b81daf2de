"""Digests of the user's own objects, down to the values that their functions can read.

Equal objects have equal digests in every process, which their pickles do not.
"""

import contextlib
import copyreg
import dis
import hashlib
import random
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator, Mapping, MappingView
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.learners import code_parts
from deap_fs.tables import as_pandas, is_sparse

CODE = "its code"
"""The last step of the path of a function's own instructions."""

_MAX_STEPS = 6
_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_CONTAINERS = (list, tuple, dict, MappingProxyType, set, frozenset)
_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__doc__", "__slotnames__", "__firstlineno__"}

Steps = tuple[str, ...]


def fingerprints(objects: Mapping[str, Any]) -> dict[str, str]:
    """Give a digest for each value within the objects, by a path such as "scoring > costs"."""
    walk = _Walk()
    for name, thing in objects.items():
        walk.visit(thing, (name,))
    return {" > ".join(path): state.hexdigest()[:16] for path, state in walk.states.items()}


class _Walk:
    def __init__(self) -> None:
        self.states: dict[Steps, Any] = defaultdict(hashlib.sha256)
        # Each object is held, so that no other can take its id.
        self._seen: dict[int, tuple[Any, Steps]] = {}

    def visit(self, thing: Any, path: Steps) -> None:
        if type(thing) in _SCALARS:
            self._write(path, thing)
        elif isinstance(thing, np.ndarray | np.generic) and not np.ma.isMaskedArray(thing):
            self._array(np.asarray(thing), path)
        elif isinstance(thing, type | FunctionType | ModuleType) and _is_installed(thing):
            self._write(path, getattr(thing, "__qualname__", thing.__name__))
        elif id(thing) in self._seen:
            self._write(path, self._seen[id(thing)][1])
        elif type(thing) in _CONTAINERS:
            self._seen[id(thing)] = thing, path
            self._container(thing, path)
            del self._seen[id(thing)]
        else:
            self._seen[id(thing)] = thing, path
            self.visit(type(thing), path)
            for name, part in _parts(thing).items():
                self.visit(part, (*path, name)[:_MAX_STEPS] if name else path)

    def _write(self, path: Steps, value: Any) -> None:
        self.states[path].update(ascii(value).encode() + b"\0")

    def _array(self, array: Any, path: Steps) -> None:
        self._write(path, array.shape)
        if array.dtype.names:  # The padding between fields holds anything.
            self.visit({name: array[name] for name in array.dtype.names}, path)
        elif array.dtype.kind in "OT":
            self.visit(array.tolist(), path)
        else:
            self._write(path, array.dtype.str)
            self.states[path].update(array.tobytes())

    def _container(self, thing: Any, path: Steps) -> None:
        self._write(path, (type(thing).__name__, len(thing)))
        if isinstance(thing, Mapping):
            thing = [part for key in sorted(thing, key=self._rank) for part in (key, thing[key])]
        for element in (
            sorted(thing, key=self._rank) if isinstance(thing, set | frozenset) else thing
        ):
            self.visit(element, path)

    def _rank(self, key: Any) -> str:
        """The order of a set, and of a dict made from one, differs from process to process."""
        if type(key) in _SCALARS:
            return ascii(key)
        walk = _Walk()
        walk._seen = dict(self._seen)
        walk.visit(key, ())
        return "".join(state.hexdigest() for state in walk.states.values())


def _parts(thing: Any) -> dict[str, Any]:
    """Take an object apart. What is under the name "" is not worth a step of the path."""
    if isinstance(thing, FunctionType):
        return _of_function(thing)
    if isinstance(thing, CodeType):
        return {"": code_parts(thing)}
    if isinstance(thing, ModuleType):  # `_of_function` takes what is used of it.
        return {"": thing.__name__}
    if isinstance(thing, type):
        own = {k: v for k, v in vars(thing).items() if k not in _CLASS_BOOKKEEPING}
        own = {k: v for k, v in own.items() if not k.startswith(("_abc_", "__annotat"))}
        return {"": (thing.__qualname__, thing.__bases__), **own}
    if isinstance(thing, partial):
        return {"": thing.func, "arguments": thing.args, **dict(sorted(thing.keywords.items()))}
    if hasattr(type(thing), "__self__") and _draws_globally(thing):
        return {"": thing.__name__}
    if isinstance(thing, MethodType):
        return {"": (thing.__func__, thing.__self__)}
    if isinstance(thing, property | cached_property):
        return {"": thing.fget if isinstance(thing, property) else thing.func}
    attributes = getattr(thing, "__dict__", {})
    if "__wrapped__" in attributes or isinstance(thing, staticmethod | classmethod):
        # The rest of a library's wrapper is a cache, or compiled code.
        return {"": thing.__wrapped__, **({} if _is_installed(type(thing)) else attributes)}
    return _of_data(thing, attributes)


def _of_data(thing: Any, attributes: Mapping[str, Any]) -> dict[str, Any]:
    if is_sparse(thing):
        matrix = thing.tocsr().sorted_indices()
        return {
            "": (matrix.shape, matrix.data, matrix.indices.astype(int), np.int64(matrix.indptr))
        }
    with contextlib.suppress(ValueError):  # A lazy frame.
        thing = as_pandas(thing)
    if isinstance(thing, pd.DataFrame):
        return {"": (thing.index, thing.columns, [c.to_numpy() for _, c in thing.items()])}
    if isinstance(thing, pd.Series | pd.Index):
        return {"": (getattr(thing, "index", None), thing.to_numpy())}
    if isinstance(thing, set | frozenset):
        return {"": set(thing), **attributes}
    if isinstance(thing, MappingView):
        return {"": list(thing)}  # type: ignore[call-overload]
    own = {} if _is_installed(type(thing)) else dict(attributes)
    try:
        reduce = copyreg.dispatch_table.get(type(thing))
        recipe: Any = reduce(thing) if reduce else thing.__reduce_ex__(2)
    except Exception:  # Such as a lock or an open file.
        return own
    if isinstance(recipe, str):
        return {"": recipe}
    maker, arguments, state, elements, entries = (*recipe, None, None, None)[:5]
    rest = maker, arguments, list(elements or ()), dict(entries or ())
    if isinstance(state, dict) and all(isinstance(name, str) for name in state):
        named = {name: state[name] for name in sorted(state) if name != "_sklearn_version"}
        return {"": rest, **named, **own}
    return {"": (rest, state), **own}


def _of_function(function: FunctionType) -> dict[str, Any]:
    code, defaults = function.__code__, function.__defaults__ or ()
    values = dict(zip(code.co_varnames[: code.co_argcount][::-1], defaults[::-1], strict=False))
    values |= {**vars(function), **(function.__kwdefaults__ or {})}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It has no value yet.
            values[name] = cell.cell_contents
    if _in_library(function.__globals__.get("__name__")):
        return {"": code.co_qualname, **values}
    steps = [step for inner in _codes(code) for step in dis.get_instructions(inner)]
    read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    values |= {name: function.__globals__[name] for name in read & function.__globals__.keys()}
    used = {name for inner in _codes(code) for name in inner.co_names}
    modules = {name: value for name, value in values.items() if isinstance(value, ModuleType)}
    for name, module in modules.items():
        values |= _of_module(name, module, used)
    return {CODE: code, **dict(sorted(values.items()))}


def _of_module(name: str, module: ModuleType, used: set[str]) -> dict[str, Any]:
    """Give what a function may read from one of the user's modules, as in `settings.COSTS`."""
    values: dict[str, Any] = {}
    for attribute in () if _is_installed(module) else used & vars(module).keys():
        value = values[f"{name}.{attribute}"] = vars(module)[attribute]
        if isinstance(value, ModuleType):
            values |= _of_module(f"{name}.{attribute}", value, used - {attribute})
    return values


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _is_installed(thing: Any) -> bool:
    """A library's function or class is known by its name, so that the library can be upgraded."""
    if isinstance(thing, ModuleType):
        return _in_library(thing.__name__)
    if "<" in thing.__qualname__ or not _in_library(thing.__module__):
        return False
    # A wrapper takes the name of the function that it wraps.
    return (
        isinstance(thing, type)
        or thing.__code__.co_qualname == thing.__qualname__
        or getattr(sys.modules.get(thing.__module__), thing.__name__, None) is thing
    )


def _draws_globally(method: Any) -> bool:
    """`from random import choice` gives a method of a generator that every process seeds anew."""
    name = getattr(method, "__name__", "")
    return any(getattr(module, name, None) is method for module in (random, np.random))


def _in_library(module: str | None) -> bool:
    if not isinstance(module, str) or module == "__main__":
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file:
        return module.partition(".")[0] in sys.stdlib_module_names
    return (
        module.partition(".")[0] == "deap_fs"
        or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
        or file.startswith(sysconfig.get_path("stdlib"))
    )
