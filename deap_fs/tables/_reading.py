"""What every file reader is told, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs.tables._errors import InputError, suggestion


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `read_table`.

    `expect` maps a column's name to whether it is nominal. Such a column is typed as told, not
    guessed, so that a file of one row can be read against a stored schema.
    """

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | int | str | None = None
    na: Sequence[str] = ()
    sheet: str | int | None = None
    nominal: Sequence[str | int] = ()
    expect: Mapping[str, bool] | None = None


@dataclass(frozen=True)
class Reading:
    """A table, sentences on how it was read, and the line of the file that each row began on."""

    frame: pd.DataFrame
    notes: list[str]
    lines: NDArray[np.int64] | None


def folded(name: str) -> str:
    return name.strip().casefold()


def find_column(names: Sequence[str], wanted: str | int, role: str, source: str) -> str:
    """Resolve a user's word: an exact name, a position from 1, or a name but for case and padding."""
    names = list(names)
    if wanted in names:
        return str(wanted)
    word = str(wanted).strip()
    is_position = word.isdecimal() and len(word) < 10
    if is_position and 1 <= int(word) <= len(names):
        return names[int(word) - 1]
    alike = [name for name in names if folded(name) == folded(word)]
    if len(alike) == 1:
        return alike[0]
    start = f"{role[:1].upper()}{role[1:]} {wanted!r}"
    if alike:
        raise InputError(
            f"{start} could be {alike[0]!r} or {alike[1]!r} in {source}; spell it exactly."
        )
    if is_position:
        raise InputError(
            f"{start} is not a column of {source}, which has columns 1 to {len(names)}."
        )
    listed = ", ".join(map(repr, names[:8])) + (", ..." if len(names) > 8 else "")
    advice = suggestion(word, names) or f" Its columns are {listed}."
    raise InputError(f"{start} is not a column of {source}.{advice}")
