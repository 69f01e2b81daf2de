"""What every file reader is told, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError, suggestion
from deap_fs._text import folded, shown

_MAX_TOLD = 3


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `read_table`.

    `expect` maps a column's name to whether it is nominal. Such a column is typed as told, not
    guessed, so that a file of one row can be read against a stored schema. `unused` pairs a
    column whose cells need not make sense, and so are kept as labels, with its role for a message.
    With `expect`, every other column is kept as labels too. `name_columns` names the columns of a
    file without a header, given their number without and with the empty ones at the end.
    """

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | int | str | None = None
    na: Sequence[str] = ()
    sheet: str | int | None = None
    nominal: Sequence[str | int] = ()
    expect: Mapping[str, bool] | None = None
    unused: Sequence[tuple[str, str]] = ()
    name_columns: Callable[[int, int], list[str]] | None = None


@dataclass(frozen=True)
class Reading:
    """A table, sentences on how it was read, and the line of the file that each row began on."""

    frame: pd.DataFrame
    notes: list[str]
    lines: NDArray[np.int64] | None


@dataclass
class Job:
    """One file being read: its name for messages, the options, and what there is to tell."""

    source: str
    options: ReadOptions
    form: list[str] = field(default_factory=list)
    surprises: list[str] = field(default_factory=list)
    _told: Counter[str] = field(default_factory=Counter)

    def tell(self, topic: str, sentence: str) -> None:
        """Record a surprise. Only the first few of a topic are spelled out."""
        self._told[topic] += 1
        if self._told[topic] <= _MAX_TOLD:
            self.surprises.append(sentence)

    def all_surprises(self) -> list[str]:
        return self.surprises + [
            f"There are {count - _MAX_TOLD:,} more {topic}."
            for topic, count in self._told.items()
            if count > _MAX_TOLD
        ]

    def fault(self, line: int, rest: str) -> InputError:
        return InputError(f"Line {line} of {self.source} {rest}")


def find_column(names: Sequence[str], wanted: str | int, role: str, source: str) -> str:
    """Resolve an exact name, else a position from 1, else a name but for case and padding."""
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
    listed = ", ".join(map(shown, names[:8])) + (", ..." if len(names) > 8 else "")
    advice = suggestion(word, names) or f" Its columns are {listed}."
    raise InputError(f"{start} is not a column of {source}.{advice}")
