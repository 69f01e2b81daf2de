"""Spelling a user's estimator, scorer or search the same way in every interpreter."""

import re
import zlib
from collections.abc import Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd


def describe(thing: Any) -> str:
    """Unlike `repr`, this is never cut short and holds no address, so a checkpoint can keep it."""
    if isinstance(thing, str):
        return thing
    if isinstance(thing, np.ndarray | np.generic):
        return describe(thing.tolist())
    if isinstance(thing, pd.Series | pd.DataFrame):
        return describe(thing.to_dict())
    if isinstance(thing, set | frozenset):
        return describe(sorted(map(describe, thing)))
    if isinstance(thing, Mapping):
        return ", ".join(f"{key}={describe(thing[key])}" for key in sorted(thing, key=str))
    if isinstance(thing, list | tuple):
        return f"[{', '.join(map(describe, thing))}]"
    if isinstance(thing, partial):
        return f"{describe(thing.func)}({describe(thing.args)}, {describe(thing.keywords)})"
    if hasattr(thing, "get_params") and not isinstance(thing, type):
        return f"{type(thing).__name__}({describe(thing.get_params(deep=False))})"
    if hasattr(thing, "_score_func"):  # The repr of a scorer gives only its function's name.
        return f"{_plain_repr(thing)} of {describe(thing._score_func)}"
    if isinstance(thing, MethodType):
        return describe(thing.__func__)
    if isinstance(thing, FunctionType):
        return _function(thing)
    if isinstance(thing, CodeType):
        instructions, *rest = code_parts(thing)
        return describe([bytes.hex(instructions), *rest])
    return _plain_repr(thing)


def code_parts(code: CodeType) -> tuple[Any, ...]:
    """Give what a function does, without its name, file and line numbers."""
    return code.co_code, code.co_consts, code.co_names


def _function(function: FunctionType) -> str:
    """A function of a script can be edited and keep its name; a library's may be upgraded."""
    if function.__module__ != "__main__" and "<" not in function.__qualname__:
        return f"{function.__module__}.{function.__qualname__}"
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    plain = [cell for cell in cells if isinstance(cell, int | float | str)]
    body = describe([function.__code__, function.__defaults__, function.__kwdefaults__, plain])
    return f"{function.__name__}#{zlib.crc32(body.encode(errors='backslashreplace')):08x}"


def _plain_repr(thing: Any) -> str:
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))
