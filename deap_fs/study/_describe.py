"""Spelling a user's estimator, scorer or search the same way in every interpreter."""

import re
import zlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np


def describe(thing: Any) -> str:
    """Unlike `repr`, this is never cut short and holds no address, so a checkpoint can keep it."""
    if isinstance(thing, str):
        return thing
    if isinstance(thing, np.ndarray | np.generic):
        return describe(thing.tolist())
    if isinstance(thing, Mapping):
        return ", ".join(f"{key}={describe(thing[key])}" for key in sorted(thing, key=str))
    if isinstance(thing, list | tuple):
        return f"[{', '.join(map(describe, thing))}]"
    if isinstance(thing, partial):
        return f"{describe(thing.func)}({describe(thing.args)}, {describe(thing.keywords)})"
    if hasattr(thing, "get_params") and not isinstance(thing, type):
        return f"{type(thing).__name__}({describe(thing.get_params(deep=False))})"
    if hasattr(thing, "__code__"):
        # A function of the user's own can be edited and keep its name; a library's may be upgraded.
        if thing.__module__ != "__main__" and "<" not in thing.__qualname__:
            return f"{thing.__module__}.{thing.__qualname__}"
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        plain = [cell for cell in cells if isinstance(cell, int | float | str)]
        code = thing.__code__
        body = describe(
            [code.co_code.hex(), code.co_consts, code.co_names, thing.__defaults__, plain]
        )
        return f"{thing.__name__}#{zlib.crc32(body.encode()):08x}"
    return re.sub(r" at 0x[0-9a-fA-F]+(, file .*, line \d+)?", "", repr(thing))
